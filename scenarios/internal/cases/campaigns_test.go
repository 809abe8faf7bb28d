package cases

import (
	"fmt"
	"testing"
)

// In these fleets each pool has one node. By clockwork, replacing it takes 9 minutes: 1 to provision,
// 5 to boot, 2 to drain and 1 to terminate. Polls add some seconds to each.
const (
	roll = 9 * 60
	hour = 3600

	fourPools = `cluster = [{ name = "c", pool = [{ name = "p", count = 4, replicas = 1 }] }]`
	rings     = `cluster = [
		{ name = "a", labels = { ring = "canary" }, pool = [{ name = "p", replicas = 1 }, { name = "q", replicas = 1, labels = { ring = "prod" } }] },
		{ name = "b", labels = { ring = "prod" }, pool = [{ name = "p", count = 2, replicas = 1 }] }]`

	canaries = `name = "canaries", where = { labels = { ring = "canary" } }, set = { config = "b" }`
	prod     = `after = "canaries", where = { labels = { ring = "prod" } }, set = { config = "b" }`
)

func edit(keys string) string { return `{ at = "1h", set = { config = "b" }, ` + keys + ` }` }

func slowDrain(pools, by string) string {
	return fmt.Sprintf(`{ kind = "machine", phase = "drain", effect = "slow", by = %q, pools = %q, for = "forever" }`, by, pools)
}

func TestFinishAndPeakWithoutACampaign(t *testing.T) {
	checkCases(t, []simCase{
		{name: "no change", fleet: fourPools, want: figures{"finish_seconds": 0, "peak_rolling_pools": 0}},
		{name: "at once", fleet: fourPools, changes: editConfig, want: figures{"peak_rolling_pools": 4}, about: figures{"finish_seconds": roll}},
		{
			name: "staggered", fleet: fourPools, changes: edit(`batch = 2, stagger = "10h"`),
			want: figures{"peak_rolling_pools": 2}, about: figures{"finish_seconds": 10*hour + roll, "c/p-1 finish_seconds": roll},
		},
		{
			name: "a paused pool never finishes", fleet: azurePool(`paused = true`), changes: editConfig, variant: `preset = "recommended"`,
			want: figures{"blocked": 1, "peak_rolling_pools": 0, "finish_seconds": 25 * hour}, // an hour of duration, and a day to settle
		},
	})
}

func TestCampaignsPaceUnits(t *testing.T) {
	checkCases(t, []simCase{
		{
			name: "two places", fleet: fourPools, changes: edit(`concurrency = 2`),
			want: figures{"peak_rolling_pools": 2}, about: figures{"c/p-2 finish_seconds": roll, "c/p-3 finish_seconds": 2 * roll},
		},
		{name: "a percentage rounds up", fleet: fourPools, changes: edit(`concurrency = "51%"`), want: figures{"peak_rolling_pools": 3}},
		{
			name: "a slow pool keeps only its own place", fleet: fourPools, changes: edit(`concurrency = 2`), faults: slowDrain("c/p-1", "1h"),
			about: figures{"c/p-3 finish_seconds": 2 * roll, "finish_seconds": hour + roll},
		},
		{
			name: "but holds up the next batch", fleet: fourPools, changes: edit(`batch = 2, deadline = "6h"`), faults: slowDrain("c/p-1", "1h"),
			want: figures{"failed_pools": 0}, about: figures{"c/p-3 finish_seconds": hour + 2*roll},
		},
		{
			name: "with a stagger, batches go by the clock", fleet: fourPools, changes: edit(`batch = 2, deadline = "6h", stagger = "30m"`),
			faults: slowDrain("c/p-1", "1h"), about: figures{"c/p-3 finish_seconds": hour/2 + roll},
		},
		{
			name: "per cluster", fleet: rings, changes: edit(`per = "cluster", concurrency = 1`),
			want: figures{"peak_rolling_pools": 2}, about: figures{"a/q finish_seconds": roll, "b/p-1 finish_seconds": 2 * roll},
		},
		{
			name: "stages, whatever their order in the file", fleet: `duration = "1m"` + "\n" + rings, changes: `{ wait = "48h", ` + prod + ` }, { ` + canaries + ` }`,
			want: figures{"peak_rolling_pools": 3}, about: figures{"a/p finish_seconds": roll, "a/q finish_seconds": 48*hour + 2*roll},
		},
		{
			name: "a change that asks for nothing new is soon done", fleet: rings,
			changes: `{ name = "canaries", replicas = 1 }, { ` + prod + ` }`, about: figures{"finish_seconds": roll},
		},
		{
			name: "the next waits for an operator that is down", fleet: fourPools, changes: edit(`concurrency = 1`),
			faults: `{ kind = "restart", process = "hypershift-operator", at = "59m", down = "20m" }`, want: figures{"peak_rolling_pools": 1},
		},
		{name: "restarts", fleet: fourPools, changes: `{ restart = true, concurrency = 2 }`, want: figures{"peak_rolling_pools": 2}, about: figures{"finish_seconds": 2 * roll}},
	})
}

func TestCampaignsFailAndHalt(t *testing.T) {
	checkCases(t, []simCase{
		{
			name: "a failed unit gives up its place", fleet: fourPools, changes: edit(`concurrency = 1, deadline = "30m"`), faults: slowDrain("c/p-1", "5h"),
			want: figures{"failed_pools": 1, "unstarted_pools": 0, "peak_rolling_pools": 2}, about: figures{"c/p-2 finish_seconds": hour/2 + roll},
		},
		{
			name: "one more than max_failures halts", fleet: fourPools, changes: edit(`concurrency = 1, deadline = "5m", max_failures = 1`),
			want: figures{"failed_pools": 2, "unstarted_pools": 2, "rollouts": 2, "c/p-3 unstarted_pools": 1},
		},
		{
			name: "failures of one instant all count first", fleet: fourPools, changes: edit(`concurrency = 2, deadline = "5m", max_failures = 1`),
			want: figures{"failed_pools": 2, "unstarted_pools": 2},
		},
		{
			name: "a halt reaches later stages", fleet: rings, changes: `{ deadline = "5m", max_failures = 0, ` + canaries + ` }, { ` + prod + ` }`,
			want: figures{"failed_pools": 1, "unstarted_pools": 3, "rollouts": 1},
		},
		{
			name: "a failure within the limit does not", fleet: rings, changes: `{ deadline = "5m", ` + canaries + ` }, { ` + prod + ` }`,
			want: figures{"failed_pools": 1, "unstarted_pools": 0}, about: figures{"finish_seconds": 300 + roll},
		},
		{
			name: "only a cluster's late pools have failed", fleet: rings, changes: edit(`per = "cluster", concurrency = 1, deadline = "1h", max_failures = 0`),
			faults: slowDrain("a/p", "2h"), want: figures{"failed_pools": 1, "unstarted_pools": 2},
		},
		{
			name: "a deadline beyond the settling time", fleet: azurePool(`paused = true`), changes: edit(`deadline = "100h"`),
			variant: `preset = "recommended"`, want: figures{"failed_pools": 1, "blocked": 1},
		},
	})
}

func TestCampaignsKeepToWindows(t *testing.T) {
	const saturday = (5*24 + 22 - 1) * hour // from the change, on Monday at 01:00
	checkCases(t, []simCase{
		{
			name: "two fit in each", fleet: fourPools, changes: edit(`concurrency = 1, window = { cron = "0 22 * * 6", for = "10m" }`),
			about: figures{"c/p-2 finish_seconds": saturday + 2*roll, "c/p-3 finish_seconds": saturday + 7*24*hour + roll},
		},
		{
			name: "open since before the start", fleet: "start = 2027-01-10T01:00:00+01:00\n" + fourPools,
			changes: edit(`window = { cron = "0 22 * * 6", for = "8h" }`), about: figures{"finish_seconds": roll},
		},
		{
			name: "closed at its very end", fleet: fourPools, changes: edit(`window = { cron = "@daily", for = "1h" }`),
			about: figures{"finish_seconds": 23*hour + roll},
		},
	})
}

func TestCampaignsOfOtherPools(t *testing.T) {
	const (
		plain    = `cluster = [{ name = "c", count = 2, manager = "cluster-api", pool = [{ name = "p", replicas = 1 }] }]`
		topology = `cluster = [{ name = "c", count = 2, manager = "cluster-api", topology = true, pool = [{ name = "p", replicas = 1 }] }]`
		windows  = `windows = [{ name = "w", count = 2, machine_sets = [{ name = "a", replicas = 1 }] }]`
		hosted   = `cluster = [{ name = "c", count = 2, pool = [{ name = "p", replicas = 1 }] }]`
		inPlace  = `cluster = [{ name = "c", count = 2, pool = [{ name = "p", replicas = 1, upgrade = "in-place" }] }]`
	)
	one := figures{"peak_rolling_pools": 1, "rollouts": 2, "failed_pools": 0}
	paced := func(keys string) string { return `{ concurrency = 1, deadline = "3h", ` + keys + ` }` }
	checkCases(t, []simCase{
		{name: "plain", fleet: plain, changes: paced(`set = { config = "b" }`), want: one, about: figures{"finish_seconds": 2 * roll}},
		{
			// A control plane replaces three machines before its pool's one.
			name: "topology", fleet: topology, changes: paced(`control_plane = "1.34.0"`), want: one, about: figures{"finish_seconds": 8 * roll},
		},
		{name: "in place", fleet: inPlace, changes: paced(`set = { config = "b" }`), want: one},
		{name: "a cluster's input", fleet: hosted, changes: paced(`set = { ssh_key = "b" }`), want: one},
		{name: "control plane and pools", fleet: hosted, changes: paced(`per = "cluster", control_plane = "4.21.0", release = "4.21.0"`), want: one},
		{name: "WMCO", fleet: windows, changes: paced(`wmco = "v2"`), want: one},
		{name: "a Windows key", fleet: windows, changes: paced(`set = { windows_key = "b" }`), want: one},
		{name: "Windows user data", fleet: windows, changes: paced(`set = { windows_user_data = "b" }`), want: one},
		{
			name: "created pools", fleet: hosted, changes: paced(`create = { name = "new", replicas = 1 }`),
			want: figures{"failed_pools": 0}, about: figures{"finish_seconds": 2 * 6 * 60},
		},
		{name: "deleted pools", fleet: hosted, changes: paced(`delete = true`), want: figures{"failed_pools": 0}},
	})
}
