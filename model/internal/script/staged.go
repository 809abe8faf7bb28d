package script

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
)

// This file lets one stage make a different change to each pool. A staged change says what is done, and a
// carrier, which is a change with nothing to do of its own, says when.

// A staging holds the staged changes until their carriers take them. It goes by the starting fleet.
type staging struct {
	// ofPool and ofCluster hold the staged changes that nothing has taken yet.
	ofPool, ofCluster map[int][]int
	// pools and clusters hold, by change, what a carrier carries for, and what a staged change makes by itself.
	pools, clusters map[int][]int
}

func doesNothing(c *spec.Change) bool {
	for range acts(c) {
		return false
	}
	return true
}

func (r *resolver) isCarrier(index int) bool {
	c := &r.Changes[index]
	return r.staging != nil && !c.Staged && c.Times <= 1 && doesNothing(c)
}

// assignStaged gives each pool to the first carrier that selects it.
func (r *resolver) assignStaged() error {
	if !slices.ContainsFunc(r.Changes, func(c spec.Change) bool { return c.Staged }) {
		return nil
	}
	k := &staging{map[int][]int{}, map[int][]int{}, map[int][]int{}, map[int][]int{}}
	r.staging = k
	for i := range r.Changes {
		if err := r.holdStaged(i); err != nil {
			return err
		}
	}
	freePools, freeClusters := maps.Clone(k.ofPool), maps.Clone(k.ofCluster)
	for i := range r.Changes {
		if !r.isCarrier(i) {
			continue
		}
		selector := &r.Changes[i].Selector
		clusters := r.selectClusters(selector)
		for _, p := range r.selectPools(selector) {
			if freePools[p] != nil {
				k.pools[i] = append(k.pools[i], p)
				delete(freePools, p)
			}
			clusters = append(clusters, r.Pools[p].Cluster)
		}
		if len(clusters) == 0 {
			return r.nothing(spec.InChanges, i, selector, "", "pool")
		}
		k.clusters[i] = slices.Compact(slices.Sorted(slices.Values(clusters)))
		for _, c := range clusters {
			delete(freeClusters, c)
		}
	}
	leave(freePools, k.pools)
	leave(freeClusters, k.clusters)
	return nil
}

// holdStaged records what a change applies to, if it is staged.
func (r *resolver) holdStaged(index int) error {
	c, k := &r.Changes[index], r.staging
	if !c.Staged {
		return nil
	}
	if c.Operator != "" || r.Sets(c, spec.OperatorScope) {
		return changeError(index, "staged", "one operator serves every cluster, so a change to it cannot be staged")
	}
	clusters, pools, err := r.match(index)
	for _, cluster := range clusters {
		k.ofCluster[cluster] = append(k.ofCluster[cluster], index)
	}
	for _, pool := range pools {
		k.ofPool[pool] = append(k.ofPool[pool], index)
	}
	return err
}

// leave hands the pools or clusters that no carrier selects back to their own changes.
func leave(free, byChange map[int][]int) {
	for _, target := range slices.Sorted(maps.Keys(free)) {
		for _, change := range free[target] {
			byChange[change] = append(byChange[change], target)
		}
	}
}

// addUncarried makes the part of a staged change that no carrier selects happen at time 0.
func (r *resolver) addUncarried(index int) error {
	step := Step{Change: &r.Changes[index], Index: index, First: true, Clusters: r.staging.clusters[index], Pools: r.staging.pools[index]}
	if len(step.Clusters)+len(step.Pools) == 0 {
		return nil
	}
	err := r.addCreated(&step)
	r.addStep(step)
	return err
}

// addCarrier makes a unit of each pool or cluster that a carrier has changes for. A cluster's
// own go with the earliest carrier that selects it, since its pools may depend on them.
func (r *resolver) addCarrier(index int, at time.Duration) error {
	c, k := &r.Changes[index], r.staging
	clusters := slices.DeleteFunc(k.clusters[index], func(cluster int) bool { return k.ofCluster[cluster] == nil })
	for i, unit := range r.splitIntoUnits(c, clusters, k.pools[index]) {
		unit.Change, unit.Index, unit.Stage, unit.First, unit.At = c, index, r.stageOf[index], i == 0, at
		for _, cluster := range unit.Clusters {
			for _, staged := range k.ofCluster[cluster] {
				unit.Carried = append(unit.Carried, Step{Index: staged, Clusters: []int{cluster}})
			}
			delete(k.ofCluster, cluster)
		}
		for _, pool := range unit.Pools {
			for _, staged := range k.ofPool[pool] {
				unit.Carried = append(unit.Carried, Step{Index: staged, Pools: []int{pool}})
			}
		}
		unit.lastPart = map[int]*Step{}
		for j := range unit.Carried {
			step := &unit.Carried[j]
			step.Change, step.At = &r.Changes[step.Index], at
			if err := r.addCreated(step); err != nil {
				return err
			}
			unit.Created = append(unit.Created, step.Created...)
			for _, pool := range slices.Concat(step.Pools, step.Created) {
				unit.lastPart[pool] = step
			}
		}
		r.addStep(unit)
	}
	return nil
}

// Parts returns the steps that do a step's work: those that it carries, or else itself.
func (s *Step) Parts() []Step {
	if s.Carried != nil {
		return s.Carried
	}
	return []Step{*s}
}

// For returns the part of a step that last changes a pool, or else the step itself.
func (s *Step) For(pool int) *Step { return cmp.Or(s.lastPart[pool], s) }

// StagedGroups lists, in order of time, the staged changes that begin together.
func (s *Script) StagedGroups() (all []record.StagedGroup) {
	for i := range s.Steps {
		step := &s.Steps[i]
		if !step.Staged && step.Carried == nil {
			continue
		}
		together := step.Batch == 0 && step.Concurrency == api.Amount{}
		stage := Label("change", step.Name, step.Index)
		if step.Staged {
			stage = ""
		}
		if len(all) == 0 || all[len(all)-1].Stage != stage || !together {
			all = append(all, record.StagedGroup{Stage: stage})
		}
		last := &all[len(all)-1]
		for _, cluster := range step.Clusters {
			last.Targets = append(last.Targets, s.Clusters[cluster].Name)
		}
		for _, pool := range step.Pools {
			last.Targets = append(last.Targets, s.Pools[pool].Name)
		}
	}
	return all
}
