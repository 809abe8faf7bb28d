package script

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// A part is one thing that a change does.
type part struct {
	key string // for errors
	target
}

// A target is what a part can be done to.
type target struct {
	noun    string
	cluster bool // whether fits takes the index of a cluster, or of a pool
	fits    func(r *resolver, c *spec.Change, i int) bool
}

// targets gives their meaning to the values of [spec.Key.On]. The operator is
// absent, because there is one, and no selector narrows it.
var targets = map[string]target{
	"hosted-cluster": {"hosted cluster", true, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Clusters[i].Hosted != nil
	}},
	"windows-cluster": {"Windows cluster", true, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Clusters[i].Windows != nil
	}},
	"nodepool": {"NodePool", false, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Pools[i].Spec != nil
	}},
	"replacing-pool": {"replace or on-delete NodePool", false, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Pools[i].Spec != nil && r.pools[i].Strategy != api.InPlace
	}},
	"topology-pool": {"pool of a topology", false, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Clusters[r.Pools[i].Cluster].Topology()
	}},
	"windows-set": {"Windows set", false, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Pools[i].Spec == nil
	}},
	"machines": {"NodePool or Windows MachineSet", false, func(r *resolver, _ *spec.Change, i int) bool {
		return !r.Pools[i].BYOH
	}},
	"autoscaled-pool": {"autoscaled pool", false, func(r *resolver, c *spec.Change, i int) bool {
		return r.pools[i].Autoscale.Enabled() || r.Pools[i].Spec != nil && c.Edit.Autoscale != nil
	}},
}

// creationTarget is the clusters that can have the pool which a change creates.
var creationTarget = target{"hosted cluster", true, func(r *resolver, c *spec.Change, i int) bool {
	return r.Clusters[i].creates(c.Create)
}}

// inputHolders names the clusters that hold the inputs of a scope.
var inputHolders = map[spec.Scope]string{
	spec.ClusterScope: "hosted-cluster", spec.WindowsScope: "windows-cluster",
}

// parts returns what a change does to clusters, and what it does to pools.
func (r *resolver) parts(c *spec.Change) (onClusters, onPools []part) {
	add := func(key, on string) {
		switch t, ok := targets[on]; {
		case ok && t.cluster:
			onClusters = append(onClusters, part{key, t})
		case ok:
			onPools = append(onPools, part{key, t})
		}
	}
	for _, scope := range []spec.Scope{spec.ClusterScope, spec.WindowsScope} {
		if r.Sets(c, scope) {
			add("set", inputHolders[scope])
		}
	}
	for _, v := range c.Set {
		if r.scopeOf(v.Name) == spec.PoolScope {
			onPools = append(onPools, part{"set", r.inputTarget(v)})
		}
	}
	for key := range acts(c) {
		switch {
		case key.Name == "control_plane":
			onClusters = append(onClusters, part{key.Name, controlPlaneTarget(c.ControlPlane)})
		case key.Name == "create":
			onClusters = append(onClusters, part{key.Name, creationTarget})
		case key.Field.Tag.Get("on") == "":
			add("", key.On) // the keys of a pool edit are at fault together
		default:
			add(key.Name, key.On)
		}
	}
	return onClusters, onPools
}

func changeError(index int, key, format string, args ...any) error {
	return &spec.Error{Section: spec.InChanges, Index: index, Key: key, Cause: fmt.Sprintf(format, args...)}
}

// addChange turns one of a change's times into steps, by what its selector matches now.
func (r *resolver) addChange(index int, at time.Duration) error {
	c := &r.Changes[index]
	if c.Staged {
		return r.addUncarried(index)
	}
	if r.isCarrier(index) {
		return r.addCarrier(index, at)
	}
	clusters, pools, unmatched := r.match(index)
	if unmatched == nil {
		r.matched[index] = true
	}
	if at >= lastTime(c) && !r.matched[index] {
		return unmatched
	}
	stage, stagger, split := r.stageOf[index], c.Stagger, r.waves
	if stage != nil {
		stagger, split = 0, r.splitIntoUnits // a run gives units their times
	}
	steps := split(c, clusters, pools)
	switch {
	case stagger > 0 && time.Duration(len(steps)-1) > (spec.MaxDuration-at)/stagger:
		return changeError(index, "stagger", "the last of %d waves would come after the limit of ten years", len(steps))
	case c.Times > 1 && r.stepCount()+len(steps) > maxSteps:
		return changeError(index, "times", "its waves come to more than the limit of %d", maxSteps)
	}
	for i, step := range steps {
		step.Change, step.Index, step.Stage = c, index, stage
		step.First = i == 0
		step.At = at + time.Duration(i)*stagger
		if err := r.addCreated(&step); err != nil {
			return err
		}
		r.addStep(step)
	}
	return nil
}

// match returns what a change applies to now. Beside that comes an error, if some part of it applies to nothing.
func (r *resolver) match(index int) (clusters, pools []int, err error) {
	c := &r.Changes[index]
	onClusters, onPools := r.parts(c)
	clusters, noCluster := r.fitting(index, onClusters, r.selectClusters)
	pools, noPool := r.fitting(index, onPools, r.selectPools)
	if noCluster != nil && c.Create != nil {
		noCluster = cmp.Or(r.checkCreation(index), noCluster)
	}
	err = cmp.Or(r.checkOperator(index), noCluster, noPool)
	if err == nil && len(clusters)+len(pools) == 0 && !selectsAll(&c.Selector) && r.selectClusters(&c.Selector) == nil {
		err = r.nothing(spec.InChanges, index, &c.Selector, "", "cluster")
	}
	return clusters, pools, err
}

// addCreated gives an index to each pool that a step creates.
func (r *resolver) addCreated(step *Step) error {
	for _, cluster := range step.Clusters {
		if step.Create == nil || !r.Clusters[cluster].creates(step.Create) {
			continue
		}
		p := step.Create.ForManager(r.Clusters[cluster].Spec().Manager)
		name := r.Clusters[cluster].Name + "/" + p.Name
		if _, taken := r.byName[name]; taken {
			return changeError(step.Index, "create",
				"the name %q is taken, and even a deleted pool's cannot be used again", name)
		}
		step.Created = append(step.Created, len(r.Pools))
		r.addPool(cluster, Pool{Short: p.Name, Replicas: p.Replicas, Spec: p, Late: true, Timing: p.Timing})
	}
	return nil
}

// fitting returns what is selected and fits some part, and an error for the first part that fits nothing.
func (r *resolver) fitting(index int, parts []part, selection func(*spec.Selector) []int) (fit []int, err error) {
	if len(parts) == 0 {
		return nil, nil
	}
	c := &r.Changes[index]
	selected := selection(&c.Selector)
	for _, p := range parts {
		if !slices.ContainsFunc(selected, func(i int) bool { return p.fits(r, c, i) }) {
			err = r.nothing(spec.InChanges, index, &c.Selector, p.key, p.noun)
			break
		}
	}
	return slices.DeleteFunc(selected, func(i int) bool {
		return !slices.ContainsFunc(parts, func(p part) bool { return p.fits(r, c, i) })
	}), err
}

// waves batches the pools if the change touches any, and else the clusters. A
// cluster's part goes with the first of its pools.
func (r *resolver) waves(c *spec.Change, clusters, pools []int) []Step {
	if c.Batch <= 0 || len(clusters)+len(pools) == 0 {
		return []Step{{Clusters: clusters, Pools: pools}}
	}
	var steps []Step
	if len(pools) == 0 {
		for batch := range slices.Chunk(clusters, c.Batch) {
			steps = append(steps, Step{Clusters: batch})
		}
		return steps
	}
	wave := map[int]int{}
	for batch := range slices.Chunk(pools, c.Batch) {
		for _, p := range batch {
			if _, seen := wave[r.Pools[p].Cluster]; !seen {
				wave[r.Pools[p].Cluster] = len(steps)
			}
		}
		steps = append(steps, Step{Pools: batch})
	}
	for _, cluster := range clusters {
		steps[wave[cluster]].Clusters = append(steps[wave[cluster]].Clusters, cluster)
	}
	return steps
}

// play applies one step.
func (r *resolver) play(step *Step) error {
	r.indexStep(step)
	r.operator = r.Apply(step.Change, spec.OperatorScope, r.operator)
	for _, i := range step.Clusters {
		switch c := &r.Clusters[i]; {
		case c.Hosted != nil:
			r.EditCluster(r.Narrow(step.Change, c), &r.clusters[i])
		case c.Plain != nil:
			if err := r.movePlainControlPlane(step, i); err != nil {
				return err
			}
		default:
			r.clusters[i].Inputs = r.Apply(step.Change, spec.WindowsScope, r.clusters[i].Inputs)
		}
	}
	for _, i := range step.Created {
		r.pools[i] = poolState{NodePoolSpec(r.Pools[i].Spec, r.clusters[r.Pools[i].Cluster].Release), true}
	}
	for _, i := range step.Pools {
		if r.Pools[i].Spec == nil {
			continue
		}
		p, c := &r.pools[i], &r.Clusters[r.Pools[i].Cluster]
		wasInPlace := p.Strategy == api.InPlace
		r.EditPool(r.Narrow(step.Change, c), &p.NodePoolSpec)
		c.note(&p.NodePoolSpec)
		p.exists = p.exists && !step.Delete
		if c.Plain != nil && p.Strategy == api.InPlace {
			return changeError(step.Index, "upgrade",
				"in-place is HyperShift's; the MachineDeployment %s takes replace or on-delete", r.Pools[i].Name)
		}
		if wasInPlace != (p.Strategy == api.InPlace) {
			return changeError(step.Index, "upgrade",
				"%s cannot change to or from in-place: upstream makes that immutable", r.Pools[i].Name)
		}
	}
	return nil
}
