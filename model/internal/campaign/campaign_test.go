package campaign

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// fickle is a fleet whose pools are done by chance.
type fickle struct{ sim.Stream }

func (*fickle) Apply(*script.Step)                {}
func (*fickle) ClustersDone(*script.Step) bool    { return true }
func (f *fickle) PoolDone(*script.Step, int) bool { return f.IntN(3) == 0 }

func randomCampaign(r *sim.Stream) *spec.World {
	w := &spec.World{Inputs: spec.BuiltinInputs(), Timing: spec.DefaultTiming(), Clusters: []spec.Cluster{{
		Name: "c", Platform: api.AWS, Release: api.Release{Major: 4, Minor: 20},
		Pools: []spec.Pool{spec.DefaultPool("a"), spec.DefaultPool("b"), spec.DefaultPool("c")},
	}}}
	hours := func(below int) time.Duration { return time.Duration(r.IntN(below)) * time.Hour }
	for i := range 6 {
		c := spec.Change{Name: fmt.Sprint("s", i), At: hours(20), Restart: true}
		c.Concurrency, c.Deadline = api.Amount{N: int32(1 + r.IntN(3))}, hours(3)
		if i > 0 && r.IntN(3) > 0 {
			c.After, c.Wait = []string{fmt.Sprint("s", r.IntN(i))}, hours(3)
		}
		if r.IntN(3) == 0 {
			c.Window = &spec.Window{Cron: "0 */6 * * *", For: time.Hour}
		}
		w.Changes = append(w.Changes, c)
	}
	return w
}

func TestEveryStageThatCanActIsListedAsBusy(t *testing.T) {
	for seed := range sim.Seed(50) {
		fleet, kernel := &fickle{seed.Stream()}, &sim.Kernel{}
		s, err := script.New(randomCampaign(&fleet.Stream))
		require.NoError(t, err)
		o := New(kernel, s, fleet)
		for _, stage := range s.Stages {
			o.Schedule(stage)
		}
		for range 200 {
			o.PoolChanged(fleet.IntN(len(s.Pools)))
			require.NoError(t, kernel.Run(kernel.Now()+20*time.Minute))
			o.BusyUntil(0)
			var want, got []int
			for _, stage := range o.stages {
				if stage.timer.When() != sim.Never || stage.underWay() > 0 {
					want = append(want, stage.Position)
				}
			}
			for _, stage := range o.busy {
				got = append(got, stage.Position)
			}
			require.ElementsMatch(t, want, got, "seed %d", seed)
		}
	}
}
