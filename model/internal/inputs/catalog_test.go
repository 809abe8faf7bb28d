package inputs

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// randomInputs returns definitions that each have a condition on another, and two sets of values.
func randomInputs(r *sim.Stream) (definitions []spec.Input, a, b kube.Map) {
	n := 1 + r.IntN(2*fewConditions)
	value := func() string { return []string{"", "x", "y"}[r.IntN(3)] }
	for i := range n {
		in := spec.Input{Name: fmt.Sprint("in", i), Feeds: api.Feeds(r.IntN(2))}
		in.Where.Platform = []api.Platform{"", api.AWS, api.KubeVirt}[r.IntN(3)]
		in.Where.Inputs = []spec.Value{{Name: fmt.Sprint("in", r.IntN(n)), Value: value()}}
		definitions, a, b = append(definitions, in), a.With(in.Name, value()), b.With(in.Name, value())
	}
	return definitions, a, b
}

func TestTheCatalogAgreesWithTakingOneInputAtATime(t *testing.T) {
	r := sim.Seed(1).Stream()
	for range 200 {
		definitions, all, present := randomInputs(&r)
		var resolved kube.Map
		refreshed := all
		for _, in := range definitions {
			if in.Where.Holds(api.AWS, api.Release{}, all) {
				resolved = resolved.With(in.Name, all.Get(in.Name))
			}
			if in.Feeds == 0 {
				refreshed = refreshed.With(in.Name, present.Get(in.Name))
			}
		}
		c := NewCatalog(definitions)
		require.Equal(t, resolved, c.Resolve(&api.HostedClusterSpec{Platform: api.AWS}, api.Release{}, all))
		require.Equal(t, refreshed, c.Refreshed(all, present))
	}
}
