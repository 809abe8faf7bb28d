package cases

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim"
)

var bystanders = flag.Int("bystanders", 12, "how many sets of unrelated faults each mistake meets")

// A mistake is a wrong policy, and what shows it up in the pool c/p or the Windows set w/p.
type mistake struct {
	violation record.Metric
	policy    string // over the upstream preset
	pool      string // more keys of c/p, or "windows"
	changes   string // from 2h on
	// needs lists the processes that have a part in the error, or in its coming to light.
	// The operator always has one, but with handsOver only until 2h5m.
	needs     []spec.Process
	handsOver bool
}

func mistakes() []mistake {
	const (
		edit    = `{ at = "2h", pools = "c/p", set = { config = "b" } }`
		inPlace = `upgrade = "in-place"`
		kubelet = `inputs = { kubelet_config = "a" }`
		newKey  = `{ at = "2h", clusters = "w", set = { windows_key = "b" } }`
	)
	var (
		planning  = []spec.Process{spec.CAPI}
		replacing = []spec.Process{spec.CAPI, spec.IgnitionServer}
		updating  = []spec.Process{spec.HCCO, spec.IgnitionServer}
		// Pending work in such a pool may be waiting for Cluster API as well.
		finishing = []spec.Process{spec.HCCO, spec.IgnitionServer, spec.CAPI}
		mirroring = []spec.Process{spec.HCCO}
		wmco      = []spec.Process{spec.WMCO}
		windows   = []spec.Process{spec.WMCO, spec.MachineAPI}
	)
	return []mistake{
		{record.SpuriousRollouts, `rollout = "full-hash"`, ``, `{ at = "2h", pools = "c/p", set = { haproxy_image_annotation = "b" } }`, replacing, true},
		{record.SpuriousRollouts, `rollout = "mangles-config"`, inPlace, edit, updating, true},

		{record.MissedRollouts, `rollout = { use = "full-hash", ignore = ["config"] }`, ``, edit, nil, false},
		{record.MissedRollouts, `in_place = "hasty"`, inPlace, edit, updating, true},
		{record.MissedRollouts, `windows = "idle"`, "windows", `{ at = "2h", clusters = "w", set = { windows_user_data = "b" } }`, wmco, false},

		{record.OrphanedSecrets, `secrets = "hoard"`, ``, edit, replacing, false},
		{record.OrphanedSecrets, `secrets = "keep-by-platform"`, ``, edit, replacing, false}, // the cluster is KubeVirt

		{record.MissingSecrets, `secrets = "delete-eagerly"`, ``, edit, replacing, true},
		{record.MissingSecrets, `rollout = "writes-no-secrets"`, inPlace, edit, nil, false},

		{record.OrphanedConfigMaps, `mirror = "keep-mirrored"`, kubelet, `{ at = "2h", pools = "c/p", delete = true }`, mirroring, false},
		{record.OrphanedConfigMaps, `mirror = "keep-while-pool-exists"`, kubelet, `{ at = "2h", pools = "c/p", unset = ["kubelet_config"] }`, mirroring, false},

		{record.ConfigGaps, `mirror = "idle"`, kubelet, `{ at = "2h", pools = "c/p", set = { kubelet_config = "b" } }`, mirroring, false},
		{record.ConfigGaps, `mirror = "wasteful"`, kubelet, `{ at = "2h", pools = "c/other", set = { kubelet_config = "z" } }`, mirroring, true},

		{record.ParallelUpgradeViolations, `planner = "one-more-down"`, `max_unavailable = 1`, edit, planning, true},
		{record.ParallelUpgradeViolations, `planner = "all-down"`, ``, edit, planning, true},
		{record.ParallelUpgradeViolations, `in_place = "eager"`, inPlace, edit, updating, true},
		{record.ParallelUpgradeViolations, `windows = "no-limit"`, "windows", newKey, wmco, false},

		{record.SurgeViolations, `planner = "one-more-up"`, ``, edit, planning, true},
		{record.SurgeViolations, `planner = "all-up"`, `max_unavailable = 1`, edit, planning, true},

		{record.PrematureCompletions, `completion = "always"`, ``, edit, planning, true},
		{record.PrematureCompletions, `in_place = "hasty"`, inPlace, edit, updating, false},

		{record.FailedBoots, `rollout = "writes-no-secrets"`, ``, edit, planning, false},
		{record.FailedBoots, `rollout = "split-hash"`, ``, `{ at = "14h", pools = "c/p", replicas = 4 }`, replacing, false},

		{record.Stuck, `planner = "no-room"`, ``, edit, planning, false},
		{record.Stuck, `completion = "only-at-the-start"`, ``, edit, replacing, false},
		{record.Stuck, `in_place = "idle"`, inPlace, edit, finishing, false},
		{record.Stuck, `windows = "no-way"`, "windows", newKey, windows, false},
	}
}

func (m mistake) subject() string {
	if m.pool == "windows" {
		return "w/p"
	}
	return "c/p"
}

// bystander returns a fault that does not bear on the mistake.
func (m mistake) bystander(r *sim.Stream) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	needed, own, elsewhere := slices.Clone(m.needs), "c", "d"
	if m.pool == "windows" {
		own, elsewhere = "w", pick("x", "c")
	} else {
		needed = append(needed, spec.Operator)
	}
	idle := slices.DeleteFunc(spec.Processes(), func(p spec.Process) bool { return slices.Contains(needed, p) })
	at, length := pick("0s", "1h", "1h59m", "2h", "2h1s", "2h10m"), pick("1m", "1h", "10h", "forever")
	when := fmt.Sprintf(`at = %q, for = %q`, at, length)
	harm := pick(`kind = "restart"`, `kind = "restart", after_writes = 1, count = 3`, `kind = "api-error"`,
		`kind = "api-error", error = "timeout", rate = 0.5`, `kind = "cache-lag", lag = "1h"`)
	switch r.IntN(7) {
	case 0, 1: // on a process that has no part in it
		process := idle[r.IntN(len(idle))]
		if process != spec.HCCO && (own == "c") != (process == spec.WMCO || process == spec.MachineAPI) {
			at = pick("1h59m", "2h", "2h10m") // it had a part in the scale-up before
		}
		return fmt.Sprintf(`%s, process = %q, at = %q, for = %q`, harm, process, at, length)
	case 2: // on one that has, but over and done with
		return fmt.Sprintf(`%s, process = %q, at = "10m", for = "20m"`, harm, needed[r.IntN(len(needed))])
	case 3: // on one that has played its part
		if m.handsOver {
			return fmt.Sprintf(`%s, process = %q, at = "2h5m", for = "forever"`, harm, spec.Operator)
		}
		fallthrough
	case 4: // on another cluster
		harm = pick(`kind = "api-outage"`, `kind = "api-error"`, `kind = "cache-lag", lag = "1h"`, `kind = "node-down"`)
		return fmt.Sprintf(`%s, clusters = %q, %s`, harm, elsewhere, when)
	case 5: // on another pool of its cluster
		if own == "c" {
			harm = pick(`kind = "node-down"`, `kind = "machine", phase = "boot", effect = "hang"`,
				`kind = "api-error", resource = "nodepool"`, `kind = "api-error", resource = "machinedeployment"`)
			return fmt.Sprintf(`%s, pools = "c/other", %s`, harm, when)
		}
	}
	return fmt.Sprintf(`kind = "cache-lag", lag = "1ns", clusters = %q, %s`, own, when) // it hides nothing
}

// source has machines join shortly before the mistake, and edits another pool meanwhile, so that faults have something to strike.
func (m mistake) source(faults []string) string {
	pool := m.pool
	if pool == "windows" {
		pool = ""
	}
	changes := []string{m.changes, `{ at = "1h20m", pools = "c/p", replicas = 3 }`, `{ at = "1h20m", pools = "w/p", replicas = 3 }`}
	for minute := 115; minute < 165; minute += 7 {
		changes = append(changes, fmt.Sprintf(`{ at = "%dm", pools = "*/other", set = { node_labels = %[1]d } }`, minute))
	}
	return fmt.Sprintf(`
settle = "13h"
windows = [{ name = "w", machine_sets = [{ name = "p", replicas = 1 }] }, { name = "x", byoh = 1 }]
change = [%s]
fault = [{ %s }]
variant = [{ name = "wrong", policies = { %s } }, { name = "right", preset = "recommended" }]
[[cluster]]
name = "d"
pool = [{ name = "other", replicas = 1 }]
[[cluster]]
name = "c"
platform = "kubevirt"
pool = [
  { name = "other", replicas = 1, upgrade = "on-delete", inputs = { kubelet_config = "a" } },
  { name = "p", replicas = 1, %s },
]`, strings.Join(changes, ", "), strings.Join(faults, " }, { "), m.policy, pool)
}

func TestEveryViolationHasTwoMistakes(t *testing.T) {
	count := map[record.Metric]int{}
	for _, m := range mistakes() {
		count[m.violation]++
	}
	for _, metric := range record.Metrics() {
		if metric.IsViolation() && metric != record.InvariantViolations {
			assert.GreaterOrEqual(t, count[metric], 2, metric.String())
		}
	}
}

func TestUnrelatedFaultsExcuseNoMistakeAndBlameNoRightPolicy(t *testing.T) {
	registry := withWrongPolicies()
	var runs, struck int
	for _, m := range mistakes() {
		name := m.violation.String() + " by " + m.policy
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(*bystanders) {
				r := sim.Seed(seed).Key(name).Stream()
				faults := make([]string, 1+r.IntN(4))
				for i := range faults {
					faults[i] = m.bystander(&r)
				}
				source := m.source(faults)
				s, err := scenarios.Parse("mistake.toml", []byte(source), scenarios.LoadOptions{Registry: registry})
				require.NoError(t, err, source)
				run := func(v *scenarios.Variant) (record.Values, []record.Finding) {
					o, err := v.Model.Run(t.Context(), model.Options{Seed: seed, Policies: v.Policies})
					require.NoError(t, err)
					runs, struck = runs+1, struck+min(1, slices.Max(o.Strikes))
					pool := o.Pools[slices.IndexFunc(o.Pools, func(p record.Pool) bool { return p.Name == m.subject() })]
					return pool.Metrics, slices.DeleteFunc(o.Findings, func(f record.Finding) bool { return f.Pool != pool.Name })
				}
				wrong, findings := run(&s.Variants[0])
				require.Positive(t, wrong[m.violation], "excused in seed %d under %q: %v", seed, faults, findings)
				right, findings := run(&s.Variants[1])
				require.Zero(t, right[record.Violations], "blamed in seed %d under %q: %v", seed, faults, findings)
			}
		})
	}
	if runs > 100 {
		assert.Greater(t, struck, runs/2, "most runs should meet a fault that strikes")
	}
}
