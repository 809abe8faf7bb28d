package policies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/policy"
)

func TestEveryPointIsDeclaredWhole(t *testing.T) {
	for _, point := range Points() {
		assert.NotEmpty(t, point.Processes(), point)
		assert.NoError(t, Registry{}.With(Builtin().Policies(point)...).Err())
		for _, preset := range []Preset{Upstream, Recommended} {
			for _, name := range preset.Names(point) {
				assert.GreaterOrEqual(t, Builtin().index(point, name), 0, "%s has no policy %q", point, name)
			}
		}
	}
}

func TestMistakesInAPolicy(t *testing.T) {
	install := func(*policy.Set, Params) {}
	taking := func(parameters ...Parameter) Policy {
		return Policy{Point: Windows, Name: "mine", Install: install, Parameters: parameters}
	}
	for want, p := range map[string]Policy{
		"its Point is not one of":          {Point: "planer", Name: "mine", Install: install},
		"it has no Name":                   {Point: Planner, Install: install},
		"it has no Install":                {Point: Planner, Name: "mine"},
		"is nil":                           taking(nil),
		`"a.b": a name is`:                 taking(Param[int]{Name: "a.b"}),
		`"use": the name is taken`:         taking(Param[int]{Name: "use"}),
		`"reads": the name is taken`:       taking(Param[int]{Name: "reads"}),
		`"n": the name is taken`:           taking(Param[int]{Name: "n"}, Param[bool]{Name: "n"}),
		"only a string can have choices":   taking(Param[int]{Name: "n", Choices: []string{"0"}}),
		`default is refused: "c" is not`:   taking(Param[string]{Name: "n", Default: "c", Choices: []string{"a", "b"}}),
		"default is refused: must be more": taking(Param[int]{Name: "n", Check: positive}),
	} {
		_, err := Builtin().With(p).Source(Selection{})
		assert.ErrorContains(t, err, want)
	}
}

func TestMistakesInAnInvariant(t *testing.T) {
	named := func(name string) invariant.Invariant {
		return invariant.Invariant{Name: name, New: func() invariant.Check { return nil }}
	}
	base := Builtin().WithInvariants(named("one_drain"))
	require.NoError(t, base.Err())
	for _, name := range []string{"one_drain", "one-drain", "stuck", "failed-boots", "violations", "share", "pools"} {
		assert.ErrorContains(t, base.WithInvariants(named(name)).Err(), "the name is taken", name)
	}
	for _, name := range []string{"", "One", "a b", "a.b", "../a", "1st"} {
		assert.ErrorContains(t, base.WithInvariants(named(name)).Err(), "a name is", name)
	}
	assert.ErrorContains(t, base.WithInvariants(invariant.Invariant{Name: "a"}).Err(), "it has no New")
	assert.Len(t, base.With().WithInvariants(named("other")).Invariants(), 2)
	assert.Len(t, base.Invariants(), 1)
}

func TestDecodingLeavesCopiesAlone(t *testing.T) {
	step := Param[int]{Name: "step", Default: 1}
	set := func(params *Params, n int) {
		require.NoError(t, step.Decode(params, func(into any) error { *into.(*int) = n; return nil }))
	}
	var first Params
	assert.Equal(t, 1, step.Get(first))
	set(&first, 0)
	second := first
	set(&second, 2)
	assert.Equal(t, []int{0, 2}, []int{step.Get(first), step.Get(second)})
}
