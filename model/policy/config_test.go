package policy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func TestHashAgreesWithASumOverEveryInput(t *testing.T) {
	r := sim.Seed(1).Stream()
	some := func() (names []string) {
		for range r.IntN(5) {
			names = append(names, string(rune('a'+r.IntN(6))))
		}
		return names
	}
	for range 2000 {
		shift := r.IntN(16)
		describe := func(name string) policy.Input { return policy.Input{Feeds: api.Feeds((int(name[0])/2*5 + shift) % 16)} }
		var values kube.Map
		for _, name := range some() {
			values = values.With(name, "set")
		}
		which, f := api.Feeds(r.IntN(16)), policy.Formula{Ignore: some(), Add: some()}

		var sum sim.Seed
		for name, value := range values.All() {
			if (describe(name).Feeds&which != 0 || slices.Contains(f.Add, name)) && !slices.Contains(f.Ignore, name) {
				sum += sim.Seed(0).Key(name).Key(value)
			}
		}
		for _, name := range f.Add {
			if describe(name).Feeds&which == 0 {
				sum += sim.Seed(0).Key(name)
			}
		}
		require.Equal(t, max(api.Hash(sum>>32), 1), policy.NewConfig(values, describe).Hash(which, f))
	}
}
