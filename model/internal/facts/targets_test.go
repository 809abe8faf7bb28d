package facts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func TestEarlierTargetsAgreeWithAScan(t *testing.T) {
	for seed := range sim.Seed(40) {
		r, p := seed.Stream(), &Pool{Strategy: []api.Strategy{api.Replace, api.InPlace}[seed%2]}
		for range 30 {
			template := api.MachineTemplate{
				UserData: api.Hash(r.IntN(8)), Infra: api.Hash(r.IntN(2)), Version: api.Release{Minor: uint16(r.IntN(2))},
				InfraInputs: kube.Map{}.With("size", []string{"", "large"}[r.IntN(2)]),
			}
			want := slices.ContainsFunc(p.retired, func(old *Target) bool { return p.sameTarget(&old.Template, &template) })
			require.Equal(t, want, p.wasTarget(template), "seed %d", seed)
			p.keepRetired(&Target{Template: template})
		}
	}
}
