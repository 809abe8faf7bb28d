package script

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// A Unit is a pool or a cluster that a stage starts as one.
type Unit struct {
	*Step
	Name string
	// Members are the pools that must say that they are done.
	Members []int
}

// splitIntoUnits returns a step for each unit, in the fleet's order. A change that touches no
// pool of a cluster has that cluster for a unit. Otherwise a cluster's part goes with its first pool.
func (r *resolver) splitIntoUnits(c *spec.Change, clusters, pools []int) []Step {
	if len(clusters)+len(pools) == 0 {
		return []Step{{}} // the operator's
	}
	poolsOf := map[int][]int{}
	all := slices.Clone(clusters)
	for _, p := range pools {
		cluster := r.Pools[p].Cluster
		poolsOf[cluster], all = append(poolsOf[cluster], p), append(all, cluster)
	}
	slices.Sort(all)
	var steps []Step
	for _, cluster := range slices.Compact(all) {
		first := len(steps)
		if own := poolsOf[cluster]; c.Per == spec.PerCluster || own == nil {
			steps = append(steps, Step{Pools: own})
		} else {
			for pool := range slices.Chunk(own, 1) {
				steps = append(steps, Step{Pools: pool})
			}
		}
		if _, selected := slices.BinarySearch(clusters, cluster); selected {
			steps[first].Clusters = []int{cluster}
		}
	}
	return steps
}

// collectUnits hands the stages their steps, once those no longer move.
func (r *resolver) collectUnits() {
	for i := range r.Steps {
		if step := &r.Steps[i]; step.Stage != nil {
			step.Stage.Units = append(step.Stage.Units, r.unitOf(step))
		}
	}
}

func (r *resolver) unitOf(step *Step) Unit {
	switch {
	case r.isCarrier(step.Index) && step.Carried == nil:
		return Unit{Step: step, Name: "nothing"}
	case len(step.Pools) > 0 && step.Per != spec.PerCluster:
		return Unit{step, r.Pools[step.Pools[0]].Name, slices.Concat(step.Pools, step.Created)}
	case len(step.Clusters) > 0:
		c := &r.Clusters[step.Clusters[0]]
		if step.Create != nil && len(step.Set) == 0 && step.ControlPlane == (api.Release{}) {
			return Unit{step, c.Name, slices.Concat(step.Pools, step.Created)}
		}
		return Unit{step, c.Name, c.Pools} // a change to a cluster may roll any of them
	case len(step.Pools) > 0:
		return Unit{step, r.Clusters[r.Pools[step.Pools[0]].Cluster].Name, step.Pools}
	}
	unit := Unit{Step: step, Name: "the operator"}
	for i := range r.Clusters {
		if c := &r.Clusters[i]; c.Hosted != nil && (step.Operator != "" || r.Sets(step.Change, spec.OperatorScope)) {
			unit.Members = append(unit.Members, c.Pools...)
		}
	}
	return unit
}
