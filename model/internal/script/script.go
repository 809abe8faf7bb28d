// Package script resolves a world's selectors. Changes alone decide what the
// fleet should be at each moment, so this is done once for all seeds.
package script

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Script is a world with every name turned into an index.
type Script struct {
	*spec.World
	Catalog  *inputs.Catalog
	Duration time.Duration
	Clusters []Cluster // the hosted ones, then the Windows ones
	Pools    []Pool    // Windows sets too, and last those that changes create
	Steps    []Step    // in order of time
	Reach    []Reach   // by fault
}

// A Cluster is a hosted or a Windows cluster.
type Cluster struct {
	Name    string
	Hosted  *spec.Cluster
	Windows *spec.WindowsCluster
	Pools   []int
	// These say which controllers it will ever need.
	InPlace, Mirror, AutoRepair, Autoscale bool
}

// A Pool is a NodePool or a Windows set.
type Pool struct {
	Name     string // "CLUSTER/POOL"
	Short    string
	Cluster  int
	Replicas int32
	Spec     *spec.Pool // nil for a Windows set
	BYOH     bool
	Late     bool // a change creates it
	Timing   *spec.Timing
}

// A Step is a change, or one wave of it, with what each of its parts applies to.
type Step struct {
	*spec.Change
	Index    int
	At       time.Duration
	First    bool
	Clusters []int
	Pools    []int
	Created  []int
}

// A Reach is what a fault selects, and until when.
type Reach struct {
	All      bool
	Clusters []int
	Pools    []int
	To       time.Duration
}

// resolver plays the changes through, to know what a selector meets.
type resolver struct {
	*Script
	operator kube.Map
	clusters []api.HostedClusterSpec
	pools    []poolState
	byName   map[string]int // pools
	applied  int            // steps
}

type poolState struct {
	api.NodePoolSpec
	exists bool
}

// New checks and resolves a world.
func New(w *spec.World) (*Script, error) {
	r := &resolver{Script: &Script{World: w, Catalog: inputs.NewCatalog(w.Inputs)}, operator: w.Operator, byName: map[string]int{}}
	if err := r.addFleet(); err != nil {
		return nil, err
	}
	order := make([]int, len(w.Changes)+len(w.Faults))
	at := func(i int) time.Duration {
		if i < len(w.Changes) {
			return w.Changes[i].At
		}
		return w.Faults[i-len(w.Changes)].At
	}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(at(a), at(b)) })
	r.Reach = make([]Reach, len(w.Faults))
	known := make([]int, len(w.Faults)) // how many pools there were when each began
	for _, i := range order {
		if err := r.advance(at(i)); err != nil {
			return nil, err
		}
		if f := i - len(w.Changes); f >= 0 {
			r.Reach[f], known[f] = r.reach(&w.Faults[f].Selector), len(r.Pools)
		} else if err := r.addChange(i); err != nil {
			return nil, err
		}
	}
	if err := r.advance(sim.Never); err != nil {
		return nil, err
	}
	if err := r.finishFaults(known); err != nil {
		return nil, err
	}
	return r.Script, r.setDuration()
}

func (r *resolver) addFleet() error {
	names := map[string]bool{}
	addCluster := func(section spec.Section, index int, c Cluster, state api.HostedClusterSpec) error {
		if names[c.Name] {
			return &spec.Error{Section: section, Index: index, Key: "name", Cause: fmt.Sprintf("two clusters are named %q", c.Name)}
		}
		names[c.Name] = true
		r.Clusters, r.clusters = append(r.Clusters, c), append(r.clusters, state)
		return nil
	}
	for i := range r.World.Clusters {
		c := &r.World.Clusters[i]
		if err := addCluster(spec.InClusters, i, Cluster{Name: c.Name, Hosted: c}, api.HostedClusterSpec{Platform: c.Platform, Release: c.Release, Inputs: c.Inputs}); err != nil {
			return err
		}
		for j := range c.Pools {
			p := &c.Pools[j]
			cause := r.addPool(i, Pool{Short: p.Name, Replicas: p.Replicas, Spec: p, Timing: p.Timing})
			if refusal := inputs.Refusal(cmp.Or(p.Release, c.Release), api.Release{}, c.Release); refusal != "" {
				cause = fmt.Sprintf("pool %q cannot start out healthy: %s", p.Name, refusal)
			} else if p.Inputs.Get(api.InputConfigMissing) != "" {
				cause = fmt.Sprintf("pool %q cannot start out healthy: a ConfigMap is missing", p.Name)
			}
			if cause != "" {
				return &spec.Error{Section: spec.InClusters, Index: i, Cause: cause}
			}
		}
	}
	for i := range r.Windows {
		c := &r.Windows[i]
		if err := addCluster(spec.InWindows, i, Cluster{Name: c.Name, Windows: c}, api.HostedClusterSpec{Platform: "windows", Inputs: c.Inputs}); err != nil {
			return err
		}
		sets := c.Sets
		if c.BYOH > 0 {
			sets = append(slices.Clip(sets), spec.WindowsSet{Name: spec.BYOHSet, Replicas: c.BYOH})
		}
		for j, s := range sets {
			if cause := r.addPool(len(r.Clusters)-1, Pool{Short: s.Name, Replicas: s.Replicas, BYOH: j == len(c.Sets), Timing: c.Timing}); cause != "" {
				return &spec.Error{Section: spec.InWindows, Index: i, Key: "machine_sets", Cause: cause}
			}
		}
	}
	return nil
}

// addPool returns the cause if it cannot.
func (r *resolver) addPool(cluster int, p Pool) string {
	c := &r.Clusters[cluster]
	p.Name, p.Cluster, p.Timing = c.Name+"/"+p.Short, cluster, cmp.Or(p.Timing, &r.Timing)
	if _, taken := r.byName[p.Name]; taken {
		return fmt.Sprintf("the name %q is taken, and even a deleted pool's cannot be used again", p.Name)
	}
	state := poolState{exists: !p.Late}
	if p.Spec != nil {
		state.NodePoolSpec = NodePoolSpec(p.Spec, r.clusters[cluster].Release)
		c.note(&state.NodePoolSpec)
	}
	r.byName[p.Name], c.Pools = len(r.Pools), append(c.Pools, len(r.Pools))
	r.Pools, r.pools = append(r.Pools, p), append(r.pools, state)
	return ""
}

func (c *Cluster) note(p *api.NodePoolSpec) {
	c.InPlace = c.InPlace || p.Strategy == api.InPlace
	c.Mirror = c.Mirror || p.Inputs.Get(api.InputKubeletConfig) != ""
	c.AutoRepair = c.AutoRepair || p.AutoRepair
	c.Autoscale = c.Autoscale || p.Autoscale.Enabled()
}

// NodePoolSpec returns the object's spec for a pool in a cluster of this release.
func NodePoolSpec(p *spec.Pool, cluster api.Release) api.NodePoolSpec {
	return api.NodePoolSpec{
		Replicas: p.Replicas, Autoscale: p.Autoscale, Strategy: p.Upgrade, MaxSurge: p.MaxSurge, MaxUnavailable: p.MaxUnavailable,
		DrainTimeout: p.DrainTimeout, StartupTimeout: p.StartupTimeout, AutoRepair: p.AutoRepair, Paused: p.Paused,
		Release: cmp.Or(p.Release, cluster), Inputs: p.Inputs,
	}
}

func (r *resolver) setDuration() error {
	var last time.Duration
	for _, s := range r.Steps {
		if last = s.At; r.World.Duration > 0 && s.At > r.World.Duration {
			return &spec.Error{Section: spec.InChanges, Index: s.Index, Key: "at",
				Cause: fmt.Sprintf("it happens at %s, after the scenario's duration of %s", s.At, r.World.Duration)}
		}
	}
	for i, f := range r.Faults {
		if r.World.Duration > 0 && f.At > r.World.Duration {
			return &spec.Error{Section: spec.InFaults, Index: i, Key: "at",
				Cause: fmt.Sprintf("it begins at %s, after the scenario's duration of %s", f.At, r.World.Duration)}
		}
		if last = max(last, f.At); f.For != sim.Never {
			last = max(last, f.At+f.For)
		}
	}
	r.Duration = cmp.Or(r.World.Duration, last+time.Hour)
	for i, f := range r.Faults {
		switch f.For {
		case sim.Never:
			r.Reach[i].To = sim.Never
		case 0:
			r.Reach[i].To = r.Duration
		default:
			r.Reach[i].To = min(f.At+f.For, r.Duration)
		}
	}
	return nil
}
