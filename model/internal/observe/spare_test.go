package observe

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

func TestSparesAgreeWithBookingEveryPoolEachTime(t *testing.T) {
	for seed := range sim.Seed(100) {
		r, fleet := seed.Stream(), &facts.Fleet{}
		for i := range 4 {
			fleet.Pools = append(fleet.Pools, &facts.Pool{Index: i, Machines: map[string]*facts.Machine{"0": {}, "1": {}, "2": {}}})
		}
		fast, slow := countSpares(fleet), countSpares(fleet)
		for range 100 {
			p := fleet.Pools[r.IntN(len(fleet.Pools))]
			if r.IntN(2) == 0 {
				p.Obstacles = nil
				for i := range r.IntN(4) {
					p.Obstacles = append(p.Obstacles, facts.Obstacle{Obstruction: facts.Obstruction{Reason: record.NoCapacity}, Machine: fmt.Sprint(i)})
				}
				fast.touch(p)
				continue
			}
			p.Surge, p.InstanceType = int32(r.IntN(5)), fmt.Sprint(r.IntN(10)/9)
			for _, other := range fleet.Pools {
				slow.touch(other)
			}
			fast.update(p)
			slow.update(p)
			require.Equal(t, slow.fleet, fast.fleet, "seed %d", seed)
			require.Equal(t, slow.byType, fast.byType, "seed %d", seed)
		}
	}
}
