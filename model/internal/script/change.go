package script

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A part is one thing that a change does, and what it can be done to.
type part struct {
	present bool
	key     string
	thing   string
	fits    func(int) bool
}

func (r *resolver) addChange(index int) error {
	c := &r.Changes[index]
	fail := func(key, cause string) error {
		return &spec.Error{Section: spec.InChanges, Index: index, Key: key, Cause: cause}
	}
	for _, v := range c.Set {
		if r.scopeOf(v.Name) == "" {
			return fail("set."+v.Name, "there is no such input")
		}
		if _, err := api.ParseRelease(v.Value); v.Name == api.InputRelease && err != nil {
			return fail("set.release", err.Error())
		}
	}
	clusters, err := r.fitting(index, r.clusterParts(c), r.selectClusters)
	if err != nil {
		return err
	}
	pools, err := r.fitting(index, r.poolParts(c), r.selectPools)
	if err != nil {
		return err
	}
	if len(clusters)+len(pools) == 0 && !selectsAll(&c.Selector) && len(r.selectClusters(&c.Selector)) == 0 {
		return r.nothing(spec.InChanges, index, &c.Selector, "", "cluster")
	}
	for i, step := range r.waves(c, clusters, pools) {
		step.Change, step.Index, step.First = c, index, i == 0
		if i > 0 && c.Stagger > (sim.Never/2-c.At)/time.Duration(i) {
			return fail("stagger", "the last wave is too far off")
		}
		step.At = c.At + time.Duration(i)*c.Stagger
		for _, cluster := range step.Clusters {
			if c.Create != nil && r.Clusters[cluster].Hosted != nil {
				step.Created = append(step.Created, len(r.Pools))
				if cause := r.addPool(cluster, Pool{Short: c.Create.Name, Replicas: c.Create.Replicas, Spec: c.Create, Late: true, Timing: c.Create.Timing}); cause != "" {
					return fail("create", cause)
				}
			}
		}
		r.Steps = append(r.Steps, step)
	}
	slices.SortStableFunc(r.Steps[r.applied:], func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	return nil
}

// Sets reports whether the change sets an input of this scope.
func (s *Script) Sets(c *spec.Change, scope spec.Scope) bool {
	return slices.ContainsFunc(c.Set, func(v spec.Value) bool { return s.scopeOf(v.Name) == scope })
}

func (r *resolver) clusterParts(c *spec.Change) []part {
	hosted := func(i int) bool { return r.Clusters[i].Hosted != nil }
	windows := func(i int) bool { return r.Clusters[i].Windows != nil }
	return []part{
		{r.Sets(c, spec.ClusterScope), "set", "hosted cluster", hosted},
		{c.Create != nil, "create", "hosted cluster", hosted},
		{c.ControlPlane != api.Release{}, "control_plane", "hosted cluster", hosted},
		{r.Sets(c, spec.WindowsScope), "set", "Windows cluster", windows},
		{c.WMCO != "", "wmco", "Windows cluster", windows},
	}
}

func (r *resolver) poolParts(c *spec.Change) []part {
	linux := func(i int) bool { return r.Pools[i].Spec != nil }
	machines := func(i int) bool { return !r.Pools[i].BYOH }
	edit := c.Edit
	edit.Replicas = nil
	return []part{
		{r.Sets(c, spec.PoolScope), "set", "NodePool", linux},
		{edit != spec.PoolEdit{}, "", "NodePool", linux},
		{c.Delete, "delete", "NodePool", linux},
		{c.Edit.Replicas != nil, "replicas", "NodePool or Windows MachineSet", machines},
		{c.DeleteMachines > 0, "delete_machines", "NodePool or Windows MachineSet", machines},
		{c.Reboot > 0, "reboot", "Windows set", func(i int) bool { return !linux(i) }},
		{c.Demand != nil, "demand", "autoscaled pool", func(i int) bool {
			return r.pools[i].Autoscale.Enabled() || linux(i) && c.Edit.Autoscale != nil
		}},
	}
}

// fitting returns what is selected and fits some part. Every part must fit something.
func (r *resolver) fitting(index int, parts []part, selection func(*spec.Selector) []int) ([]int, error) {
	parts = slices.DeleteFunc(parts, func(p part) bool { return !p.present })
	if len(parts) == 0 {
		return nil, nil
	}
	selector := &r.Changes[index].Selector
	selected := selection(selector)
	for _, p := range parts {
		if !slices.ContainsFunc(selected, p.fits) {
			return nil, r.nothing(spec.InChanges, index, selector, p.key, p.thing)
		}
	}
	return slices.DeleteFunc(selected, func(i int) bool {
		return !slices.ContainsFunc(parts, func(p part) bool { return p.fits(i) })
	}), nil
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

// advance applies the steps up to a time.
func (r *resolver) advance(to time.Duration) error {
	for ; r.applied < len(r.Steps) && r.Steps[r.applied].At <= to; r.applied++ {
		step := &r.Steps[r.applied]
		r.operator = r.Apply(step.Change, spec.OperatorScope, r.operator)
		for _, i := range step.Clusters {
			if r.Clusters[i].Hosted != nil {
				r.EditCluster(step.Change, &r.clusters[i])
			} else {
				r.clusters[i].Inputs = r.Apply(step.Change, spec.WindowsScope, r.clusters[i].Inputs)
			}
		}
		for _, i := range step.Created {
			r.pools[i] = poolState{NodePoolSpec(step.Create, r.clusters[r.Pools[i].Cluster].Release), true}
		}
		for _, i := range step.Pools {
			if r.Pools[i].Spec == nil {
				continue
			}
			p := &r.pools[i]
			wasInPlace := p.Strategy == api.InPlace
			r.EditPool(step.Change, &p.NodePoolSpec)
			r.Clusters[r.Pools[i].Cluster].note(&p.NodePoolSpec)
			p.exists = p.exists && !step.Delete
			switch {
			case wasInPlace != (p.Strategy == api.InPlace):
				return &spec.Error{Section: spec.InChanges, Index: step.Index, Key: "upgrade",
					Cause: fmt.Sprintf("%s cannot change to or from in-place: upstream makes that immutable", r.Pools[i].Name)}
			case p.Strategy == api.Replace && p.MaxSurge == api.Amount{} && p.MaxUnavailable == api.Amount{}:
				return &spec.Error{Section: spec.InChanges, Index: step.Index,
					Cause: fmt.Sprintf("it leaves %s with max_surge and max_unavailable both 0, so that no node could be replaced", r.Pools[i].Name)}
			}
		}
	}
	return nil
}

// Apply returns values with the change's inputs of one scope set.
func (s *Script) Apply(c *spec.Change, scope spec.Scope, values kube.Map) kube.Map {
	for _, v := range c.Set {
		if v.Name != api.InputRelease && s.scopeOf(v.Name) == scope {
			values = values.With(v.Name, v.Value)
		}
	}
	return values
}

// EditCluster applies a change to a HostedCluster's spec.
func (s *Script) EditCluster(c *spec.Change, cluster *api.HostedClusterSpec) {
	cluster.Inputs = s.Apply(c, spec.ClusterScope, cluster.Inputs)
	cluster.Release = cmp.Or(c.ControlPlane, cluster.Release)
}

// EditPool applies a change to a NodePool's spec.
func (s *Script) EditPool(c *spec.Change, p *api.NodePoolSpec) {
	p.Inputs = s.Apply(c, spec.PoolScope, p.Inputs)
	for _, v := range c.Set {
		if v.Name == api.InputRelease {
			p.Release, _ = api.ParseRelease(v.Value) // New has checked it
		}
	}
	e := &c.Edit
	if e.Replicas != nil {
		p.Replicas, p.Autoscale = *e.Replicas, api.Autoscale{}
	}
	assign(&p.Autoscale, e.Autoscale)
	assign(&p.Strategy, e.Upgrade)
	assign(&p.MaxSurge, e.MaxSurge)
	assign(&p.MaxUnavailable, e.MaxUnavailable)
	assign(&p.DrainTimeout, e.DrainTimeout)
	assign(&p.AutoRepair, e.AutoRepair)
	assign(&p.StartupTimeout, e.StartupTimeout)
	assign(&p.Paused, e.Paused)
}

func assign[T comparable](field, value *T) {
	if value != nil {
		*field = *value
	}
}
