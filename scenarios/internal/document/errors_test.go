package document

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestErrorsNameLineKeyAndCause(t *testing.T) {
	const (
		change  = fleet + "[[change]]\n"                // its keys begin on line 7
		fault   = fleet + "[[fault]]\n"                 // the same
		variant = fleet + "[[variant]]\nname = \"v\"\n" // on line 8
	)
	for _, c := range []struct{ source, want string }{
		{"", "s.toml: the scenario has no fleet"},
		{"nonsense = 1\nformat = 2", "s.toml:2: format: the file has format 2, and this version of rollsim reads format 1"},
		{"duration = 1h", `s.toml:1: strings must be quoted; text needs quotes, as in duration = "1h"`},
		{"name = “x”", "use straight quotes"},
		{"apiVersion: v1\nkind: List", `s.toml:1: this looks like YAML`},
		{"a = " + strings.Repeat("[", 1e6), "s.toml:1: arrays and inline tables are nested more than the maximum"},
		{"a = " + strings.Repeat("[", 33) + strings.Repeat("]", 33), "s.toml:1: nested deeper than the limit"},
		{strings.Repeat("a.", 1e6) + "a = 1", "s.toml:1: nested deeper than the limit"},
		{"seeds = 0", "s.toml:1: seeds: must be more than zero"},
		{"seeds = 9223372036854775807", "more than the limit of 1000000"},
		{`duration = "11y"`, "more than the limit of ten years"},
		{`assume = ["cached-read-fail"]`, `did you mean "cached-reads-fail"?`},
		{"[timing]\nboot = 5", `s.toml:2: timing.boot: 5 needs a unit, as in "5s", "5m" or "5h"`},
		{"[timing]\nboot = \"4..10m\"", "4 needs a unit"},
		{"[timing]\nboot = \"4m-10m\"", "a range with two dots"},
		{"[timing]\nboot = \"9m..4m\"", "ends before it begins"},
		{"[timing]\nboot = { median = \"5m\" }", `the key "p99" is missing`},
		{"[timing]\nboot = { median = \"5m\", p99 = \"1m\" }", "p99 is less than the median"},
		{"[explore]\nchanges = [\n\"edit\",\n\"sclae\"]", `s.toml:4: explore.changes: unknown change kind "sclae"; did you mean "scale"?`},
		{"[[cluster]]\nname = \"c\"\nrelease = 4.20", `s.toml:3: cluster.release: without quotes, 4.20 is a number; write "4.20"`},
		{"[[cluster]]\nname = \"c\"\nplatform = \"kubvirt\"", `did you mean "kubevirt"?`},
		{"[[cluster]]\nname = \"a/b\"", "which selectors use"},
		{"[[cluster]]\ncount = 2", `s.toml:1: cluster: the key "name" is missing`},
		{"[[cluster]]\nname = \"c\"\ncount = -1", "s.toml:3: cluster.count: -1 is negative"},
		{"[[cluster]]\nname = \"c\"\n[[cluster.pool]]\nname = \"p\"", `s.toml:3: cluster.pool: pool "p" needs replicas`},
		{"[[windows]]\nname = \"w\"", "needs machine_sets or byoh"},
		{fleet + fleet, `s.toml:7: cluster.name: two clusters are named "c"`},
		{fleet + "[[cluster.pool]]\nname = \"p\"\nreplicas = 1", `s.toml:7: cluster.pool.name: two pools`},
		{fleet + "max_surg = 1", `s.toml:6: cluster.pool.max_surg: unknown key "max_surg"; did you mean "max_surge"?`},
		{fleet + "maxUnavailable = 1", `did you mean "max_unavailable"?`},
		{fleet + "seeds = 1", "must come before the first [header]"},
		{fleet + "[[pool]]", "a pool's header is [[cluster.pool]]"},
		{fleet + "autoscale = { min = 4, max = 9 }\ncount = 0", "s.toml:5: cluster.pool.replicas: 3 is outside"},
		{change + `create = { name = "n", count = 0, replicas = 1, autoscale = { min = 8, max = 9 } }`, "s.toml:7: change.create.replicas: "},
		{fleet + "[[windows]]\nname = \"w\"\ncount = 0", "s.toml:6: windows: Windows cluster \"w\" needs machine_sets or byoh"},
		{fleet + `max_surge = "abc"`, `want a whole number, or a percentage such as "25%"; got "abc"`},
		{fleet + `max_unavailable = "101%"`, "more than 100%"},
		{fleet + `max_unhealthy = "101%"`, "more than 100%"},
		{fleet + `max_unhealthy = -1`, "s.toml:6: cluster.pool.max_unhealthy: -1 is negative"},
		{fleet + `unready_timeout = "-1m"`, "s.toml:6: cluster.pool.unready_timeout: "},
		{change + "paused = true\nevery = \"1h\"", "s.toml:8: change.every: it needs times"},
		{change + "paused = true\ntimes = 2", "s.toml:8: change.times: it needs every"},
		{change + "paused = true\ntimes = 0", "s.toml:8: change.times: must be more than zero"},
		{change + "paused = true\nevery = 0\ntimes = 2", "s.toml:8: change.every: must be more than zero"},
		{change + "paused = true\ntimes = 12\nevery = \"1y\"", "s.toml:8: change.times: the last of 12 times would come"},
		{change + "paused = true\ntimes = 200000\nevery = \"1s\"", "200000 changes are more than the limit of 100000"},
		{fleet + "paused = 1", "want true or false; got an integer, 1"},
		{fleet + "count = 1.5", "want a whole number"},
		{fleet + "count = nan", "want a whole number"},
		{fleet + "autoscale = { min = 4, max = 9 }", "s.toml:5: cluster.pool.replicas: 3 is outside autoscale's range"},
		{fleet + "autoscale = { min = 4, max = 2 }", "min, 4, is more than max, 2"},
		{fleet + `inputs = { confg = "a" }`, `s.toml:6: cluster.pool.inputs.confg: unknown input "confg"; did you mean "config"?`},
		{fleet + `inputs = { ssh_key = "a" }`, "it belongs in the inputs of a [[cluster]]"},
		{fleet + `inputs = { config = "\u0000" }`, "NUL"},
		{fleet + `inputs = { config = [1] }`, "want a string, a boolean or an integer"},
		{fleet + "release = \"4.19\"\ninputs.release = \"4.18\"", "contradicts"},
		{fleet + `timing = { cache_lag = "1s" }`, "only the top-level [timing]"},
		{fleet + "count = 100001", "100001 pools are more than the limit of 100000"},
		{"[[cluster]]\nname = \"c\"\ncount = 1000\n[[cluster.pool]]\nname = \"p\"\nreplicas = 1001", "1001000 machines are more than the limit of 1000000"},
		{fleet + "count = 2\n[[change]]\nreplicas = 600000", "s.toml:7: change: 1200000 machines are more than the limit"},
		{fleet + "count = 99\n[[change]]\npaused = true\nbatch = 1\nstagger = \"1y\"", "the last of 99 waves"},
		{fleet + "[[input]]\nname = \"platform\"", "reserved"},
		{fleet + "[[input]]\nname = \"x\"\nhashes = [\"ful\"]", `did you mean "full"?`},
		{fleet + "[[input]]\nname = \"release\"\nscope = \"cluster\"", "cannot be changed"},
		{fleet + "inputs.x = 1\n[[input]]\nname = \"x\"\nscope = \"windows\"", "s.toml:9: input.scope: WMCO reads only"},
		{change + `create = { name = "n", replicas = 1, autoscale = { min = 8, max = 9 } }`, "s.toml:7: change.create.replicas: "},
		{change + `at = "-1h"`, "is negative"},
		{change + `pools = "p"`, `pools are selected as CLUSTER/POOL, as in "*/p"`},
		{change + `clusters = "[a"`, "is not a glob"},
		{change + `inputs = { config = "a" }`, `did you mean "set"?`},
		{change + `unset = ["release"]`, "a pool always has a release"},
		{change + "set = { config = \"a\" }\nunset = [\"config\"]", "both set and unset"},
		{change + `set = { release = "new" }`, `s.toml:7: change.set.release: "new" is not a release`},
		{change + `where = { platfor = "aws" }`, `did you mean "platform"?`},
		{change + `where = { release = "~4" }`, "is not a release or a range"},
		{change + `variants = ["ours"]`, `s.toml:7: change.variants: unknown variant "ours"`},
		{change + "replicas = 1\nautoscale = { min = 1, max = 2 }", "use demand"},
		{fault + `kind = "api-eror"`, `did you mean "api-error"?`},
		{fault + "kind = \"api-outage\"\napplied = false", `s.toml:8: fault.applied: a fault of kind "api-outage" does not take this key`},
		{fault + `kind = "cache-lag"`, `s.toml:6: fault: a fault of kind "cache-lag" needs the key "lag"`},
		{fault + "kind = \"machine\"\nphase = \"boot\"", `needs the key "effect"`},
		{fault + "kind = \"machine\"\nphase = \"boot\"\neffect = \"slow\"", `needs the key "by"`},
		{fault + `kind = "capacity"`, `needs the key "max_machines"`},
		{fault + `kind = "delete"`, `needs the key "resource"`},
		{fault + "kind = \"node-down\"\nrate = 20", "want a number from 0 to 1"},
		{fault + "kind = \"machine\"\nphase = \"boot\"\neffect = \"fail\"\nwith = { cofig = 1 }", `s.toml:10: fault.with.cofig: unknown input`},
		{variant + "[[variant]]\nname = \"v\"", `s.toml:9: variant.name: two variants are named "v"`},
		{variant + `policies = { rollout = "split-hsah" }`, `s.toml:8: variant.policies.rollout: unknown rollout policy "split-hsah"; did you mean "split-hash"?`},
		{variant + `policies = { rolout = "x" }`, `did you mean "rollout"?`},
		{variant + `policies.planner = { use = "classic", ignore = [] }`, `unknown planner parameter "ignore"`},
		{variant + `policies.rollout = { use = "full-hash", ignore = ["haproxy"] }`, `unknown input "haproxy"; did you mean`},
		{variant + `operator.v1.policies.planner = "classic"`, "operator does not decide planner; under operator, choose from rollout, secrets, completion, mirror"},
		{variant + `wmco.v1.policies.mirror = "keep-mirrored"`, "choose from windows"},
		{variant + `release."4.20".policies.rollout = "full-hash"`, "choose from planner, mirror, in_place"},
		{variant + `release.new.preset = "upstream"`, "is not a release or a range"},
		{variant + "expect = { violation = 0 }", `unknown metric "violation"; did you mean "violations"?`},
		{variant + "expect = { stuck = { min = 2, max = 1 } }", "min is more than max"},
		{variant + "expect = { stuck = { min = 1, share = 0 } }", "could never fail"},
		{variant + `expect.pools."d/*" = { stuck = 0 }`, `s.toml:8: variant.expect.pools."d/*".stuck: "d/*" matches no pool`},
		{variant + `override = { "pool.replicas" = -1 }`, `s.toml:8: variant.override."pool.replicas": -1 is negative`},
		{variant + `override = { "pool.max_surge" = -1 }`, `s.toml:8: variant.override."pool.max_surge": `},
		{variant + `override = { "pool.surge" = 1 }`, `did you mean "max_surge"?`},
		{variant + `override = { max_surge = 1 }`, `did you mean "pool.max_surge"?`},
		{variant + `override = { "fault.f.rate" = 1 }`, `unknown fault "f"`},
		{variant + "override = { seeds = 1 }\n[[change]]\nset.x9z = 1", "s.toml:10: change.set.x9z: unknown input"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := load(c.source, "", Flags{})
			require.Error(t, err)
			assert.Contains(t, err.Error(), c.want)
			assert.True(t, strings.HasPrefix(err.Error(), "s.toml:"), err)
		})
	}
}

func TestZeroLimitsAreFineWithoutRollingReplacement(t *testing.T) {
	for _, keys := range []string{"max_surge = 0\nupgrade = \"in-place\"", "max_surge = 0\nupgrade = \"on-delete\"", `max_surge = "0%"`} {
		mustLoad(t, fleet+keys, "")
	}
}
