package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
)

const editable = `
seeds = 1
cluster = [{ name = "c", pool = [{ name = "w", replicas = 1 }] }]
change = [{ at = "1h", set = { config = "b" } }]
variant = [{ name = "a" }, { name = "b", preset = "recommended" }]
`

func TestMisuseOfAVariantWorksOrIsRefused(t *testing.T) {
	rebuild := func(v *Variant) { v.Model, _ = model.New(v.World) }
	withFault := func(v *Variant) *spec.World {
		world := *v.World
		world.Faults = []spec.Fault{{Kind: spec.Restart}}
		return &world
	}
	const changed, incomplete, unmatched = "changed World or Model", "needs a World", "Model is not its World's"
	for name, c := range map[string]struct {
		edit         func(v, other *Variant)
		run, explore string // the errors
	}{
		"nothing":            {func(_, _ *Variant) {}, "", ""},
		"another's policies": {func(v, other *Variant) { v.Policies = other.Policies }, "", "replaced Policies"},
		"no policies":        {func(v, _ *Variant) { v.Policies = nil }, incomplete, "replaced Policies"},
		"no model":           {func(v, _ *Variant) { v.Model = nil }, incomplete, changed},
		"no world":           {func(v, _ *Variant) { v.World = nil }, incomplete, changed},
		"the world alone":    {func(v, _ *Variant) { v.World = withFault(v) }, unmatched, changed},
		"the model alone":    {func(v, _ *Variant) { v.Model, _ = model.New(withFault(v)) }, unmatched, changed},
		"both":               {func(v, _ *Variant) { v.World = withFault(v); rebuild(v) }, "", changed},
		"in place":           {func(v, _ *Variant) { v.World.Clusters[0].Pools[0].Replicas++; rebuild(v) }, "", changed},
		"by hand": {func(v, _ *Variant) {
			*v = Variant{Name: "a", World: v.World, Model: v.Model, Policies: v.Policies, Seeds: 1}
		}, "", "built by hand"},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error, want string) {
				t.Helper()
				if want == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, want)
				}
			}
			s := parseText(t, editable)
			r, err := Run(t.Context(), []*Scenario{s}, RunOptions{})
			require.NoError(t, err)
			c.edit(&s.Variants[0], &s.Variants[1])

			_, err = Run(t.Context(), []*Scenario{s}, RunOptions{})
			check(err, c.run)
			_, err = Explain(t.Context(), s, ExplainOptions{})
			check(err, c.run)
			_, err = Replays(t.Context(), []*Scenario{s}, r)
			check(err, c.run)
			_, err = Explore(t.Context(), s, &s.Variants[0], ExploreOptions{Runs: 1})
			check(err, c.explore)
		})
	}
}

func TestMisuseOfPoliciesLeavesThemUnnamed(t *testing.T) {
	s := parseText(t, editable)
	loaded := s.Variants[0].Policies
	s.Variants[0].Policies = func(b policy.Build) policy.Set { return loaded(b) }
	r, err := Run(t.Context(), []*Scenario{s}, RunOptions{})
	require.NoError(t, err)
	assert.Empty(t, r.Scenarios[0].Variants[0].Policies)
	assert.NotEmpty(t, r.Scenarios[0].Variants[1].Policies)
}

func TestMisuseWithNilAndZeroValues(t *testing.T) {
	ctx, s := t.Context(), parseText(t, editable)
	r, err := Run(ctx, []*Scenario{s}, RunOptions{})
	require.NoError(t, err)
	assert.False(t, new(Fleet).Plan(s, r).Known())
	assert.Empty(t, (*Fleet)(nil).Plan(nil, nil).Variants)
	assert.NotEmpty(t, Compare(nil, r))

	failed := func(_ any, err error) error { return err }
	s.Variants[1].Seeds = 0
	for i, err := range []error{
		failed(Run(ctx, []*Scenario{nil}, RunOptions{})),
		failed(Run(ctx, []*Scenario{s}, RunOptions{})),
		failed(Explain(ctx, nil, ExplainOptions{})),
		failed(Explain(ctx, &Scenario{}, ExplainOptions{})),
		failed(Replays(ctx, nil, nil)),
		failed(Explore(ctx, s, nil, ExploreOptions{})),
		failed(Explore(ctx, s, &s.Variants[0], ExploreOptions{Runs: -1})),
		failed(Explore(ctx, s, &s.Variants[0], ExploreOptions{Shard: Shard{Index: 2, Count: 2}})),
		failed(Merge([]Part{{}})),
		failed(Merge([]Part{{Result: &Result{Shard: Shard{Index: 3, Count: 1}}}})),
		failed(MergeExplorations(nil, []*Exploration{{}})),
		failed(MergeExplorations([]string{"a"}, []*Exploration{nil})),
		failed(new(Fleet).Scenario("a", LoadOptions{})),
	} {
		assert.Error(t, err, i)
	}
}
