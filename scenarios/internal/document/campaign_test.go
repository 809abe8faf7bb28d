package document

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// stageA leaves its further keys to begin on line 9, and stageB takes three lines more.
const (
	stageA = fleet + "[[change]]\nname = \"a\"\nset = { config = \"a\" }\n"
	stageB = "\n[[change]]\nname = \"b\"\nset = { config = \"b\" }\n"
)

func TestBadCampaigns(t *testing.T) {
	window := func(cron string) string { return stageA + `window = { cron = "` + cron + `", for = "1h" }` }
	for _, c := range []struct{ source, want string }{
		{stageA + `after = "a"`, `s.toml:9: change.after: a cycle, in which none can begin: "a" is after "a"`},
		{stageA + `after = "b"` + stageB + `after = "a"`, `s.toml:13: change.after: a cycle, in which none can begin: "a" is after "b" is after "a"`},
		{stageA + `after = []`, `s.toml:9: change.after: the list is empty`},
		{stageA + `after = "z"`, `s.toml:9: change.after: no change is named "z"; the names include "a"`},
		{stageA + `after = ["b", "b"]` + stageB, `s.toml:9: change.after: "b" is there twice`},
		{stageA + "[[change]]\nname = \"a\"", `s.toml:10: change.name: two changes are named "a"`},
		{stageA + `after = "b"` + stageB + "every = \"1h\"\ntimes = 2", `s.toml:9: change.after: the change "b" repeats`},
		{stageA + "times = 2\nevery = \"1h\"\nconcurrency = 1", `s.toml:9: change.times: a change of a campaign cannot repeat`},
		{stageA + `wait = "1h"`, `s.toml:9: change.wait: it needs after`},
		{stageA + `at = "9y"` + stageB + "wait = \"9y\"\nafter = \"a\"", `s.toml:13: change.wait: the change would come after the limit of ten years`},
		{stageA + `concurrency = 0`, `s.toml:9: change.concurrency: must be more than zero`},
		{stageA + `concurrency = "0%"`, `s.toml:9: change.concurrency: must be more than zero`},
		{stageA + `concurrency = "101%"`, `s.toml:9: change.concurrency: 101% is more than 100%`},
		{stageA + `max_failures = -1`, `s.toml:9: change.max_failures: -1 is negative`},
		{stageA + `deadline = 0`, `s.toml:9: change.deadline: must be more than zero`},
		{stageA + `per = "clusters"`, `did you mean "cluster"?`},
		{window("0 0 30 2 *"), `s.toml:9: change.window.cron: the window never opens`},
		{window("0 25 * * *"), `s.toml:9: change.window.cron: "0 25 * * *" is no cron schedule`},
		{window(""), `s.toml:9: change.window.cron: "" is no cron schedule`},
		{window("TZ=UTC"), `takes no time zone`},
		{window("@every 1h"), `names no time of day`},
		{stageA + `window = { cron = "@daily" }`, `s.toml:9: change.window: the key "for" is missing`},
		{stageA + `window = { cron = "@daily", for = 0 }`, `s.toml:9: change.window.for: must be more than zero`},
		{stageA + `where = { labels = { ring = "none" } }`, `s.toml:9: change.where: the condition matches no`},
		{stageA + `where = { labels = "ring" }`, `s.toml:9: change.where.labels: want a table`},
		{stageA + "create = { name = \"n\", count = 2, replicas = 1 }\nconcurrency = 1", `s.toml:9: change.create.count: a change of a campaign creates one pool`},
		{fleet + `labels = { example.com = "a" }`, `a key with dots needs quotes`},
		{`start = "Monday"`, `s.toml:1: start: want a date and time`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := load(c.source, "", Flags{})
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestWarningsOfCampaigns(t *testing.T) {
	const asks = stageB + `where = { config = "a" }` + "\n"
	for source, want := range map[string]string{
		stageA + `max_failures = 0`:                         "without deadline, no unit ever fails",
		stageA + "batch = 1\ndeadline = \"1h\"":             "",
		stageA + `concurrency = 1` + asks + `at = "1h"`:     "a campaign changes what this asks about",
		stageA + `concurrency = 1` + asks + `after = ["a"]`: "",
	} {
		if warnings := mustLoad(t, source, "").Warnings; want == "" {
			assert.Empty(t, warnings, source)
		} else if assert.Len(t, warnings, 1, source) {
			assert.Contains(t, warnings[0], want)
		}
	}
}

func TestOverridesReachACampaign(t *testing.T) {
	w := mustLoad(t, "start = 2027-03-01\n"+fleet+`labels = { "example.com/role" = "" }`+stageB+`window = { cron = "@daily", for = "1h" }`, "",
		"change.b.concurrency=10%", "change.b.window.cron=0 22 * * 6", "change.b.deadline=6h", "change.b.max_failures=0", "pool.labels.ring=a").World
	assert.Equal(t, time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC), w.Start)
	assert.Equal(t, spec.Labels{}.With("example.com/role", "").With("ring", "a"), w.Clusters[0].Pools[0].Labels)
	assert.Equal(t, spec.Campaign{
		Concurrency: api.Amount{N: 10, Percent: true}, Deadline: 6 * time.Hour, MaxFailures: &api.Amount{},
		Window: &spec.Window{Cron: "0 22 * * 6", For: time.Hour},
	}, w.Changes[0].Campaign)
}
