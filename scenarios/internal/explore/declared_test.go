package explore

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

const everyPool = `
windows = [{ name = "win", byoh = 1, machine_sets = [{ name = "a", replicas = 2 }] }]
[[cluster]]
name = "c"
pool = [{ name = "fixed", replicas = 2 }, { name = "scaled", autoscale = { min = 1, max = 3 } }]
[[cluster]]
name = "plain"
manager = "cluster-api"
topology = true
pool = [{ name = "md", replicas = 2 }]
`

// unsearched are the keys that the search leaves alone. A new key needs values
// to try, code in the generator, or a place here.
var unsearched = []string{
	"change.name", "change.variants", "change.where", "change.batch", "change.stagger",
	"change.autoscale", "change.upgrade", "change.drain_timeout", "change.auto_repair", "change.startup_timeout",
	"change.every", "change.times", "change.unready_timeout", "change.max_unhealthy",
	"change.after", "change.wait", "change.per", "change.concurrency", "change.deadline", "change.max_failures", "change.window", "change.staged",
	"fault.variants", "fault.where", "fault.controller", "fault.with", "fault.final",
}

func noteKeys[T any](seen map[string]bool, prefix string, tables []T) {
	for _, key := range spec.Keys(reflect.TypeFor[T]()) {
		seen[prefix+key.Name] = seen[prefix+key.Name] || slices.ContainsFunc(tables, func(table T) bool {
			return !document.Field(&table, key).IsZero()
		})
	}
}

func TestEveryDeclaredKeyAndKindIsSearched(t *testing.T) {
	d, err := document.Parse("s.toml", []byte(everyPool))
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, doc := range spec.FaultKinds() {
		d.Explore.Faults = append(d.Explore.Faults, doc.Kind)
		seen["the fault "+string(doc.Kind)] = false
	}
	for _, kind := range document.ChangeKinds() {
		seen["the change "+string(kind)] = false
	}
	registry := policies.Builtin()
	base, err := d.Compile(registry)
	require.NoError(t, err)
	generator := NewGenerator(d, base.World)
	for seed := range uint64(1000) {
		history := generator.History(seed)
		_, err := history.Scenario().Compile(registry)
		require.NoError(t, err, string(history.TOML()))
		noteKeys(seen, "change.", history.Changes)
		noteKeys(seen, "fault.", history.Faults)
		for _, kind := range history.Kinds {
			seen["the change "+string(kind)] = true
		}
		for _, fault := range history.Faults {
			seen["the fault "+string(fault.Kind)] = true
		}
	}
	for name, searched := range seen {
		assert.Equal(t, !slices.Contains(unsearched, name), searched, name)
	}
}

func TestTheShrinkerFollowsDeclaredValues(t *testing.T) {
	keys := slices.DeleteFunc(triedKeys[document.Change](), func(key spec.Key) bool { return key.Name != "reboot" })
	for reboot, want := range map[int][]int{0: nil, 1: {0}, 5: {0, 1}} {
		c := &candidates{}
		c.base.Changes = []document.Change{{Change: spec.Change{Reboot: reboot}}}
		open := func(n *Case) *document.Change { return &n.Changes[0] }
		omit(c, keys, open)
		simplest(c, keys, open)
		var got []int
		for candidate := range c.seq {
			got = append(got, candidate.Changes[0].Reboot)
		}
		assert.Equal(t, want, got)
	}
}
