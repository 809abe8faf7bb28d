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
	Clusters []Cluster // the hosted and plain ones, then the Windows ones
	Pools    []Pool    // Windows sets too, and last those that changes create
	Steps    []Step    // in order of time
	Reach    []Reach   // by fault
	Stages   []*Stage  // each after those that it waits for

	hasPlain bool // some cluster is plain
}

// A Cluster is a hosted, a plain Cluster API or a Windows cluster.
type Cluster struct {
	Name    string
	Hosted  *spec.Cluster
	Plain   *spec.Cluster
	Windows *spec.WindowsCluster
	Labels  spec.Labels
	Pools   []int
	// These say which controllers it will ever need.
	InPlace, Mirror, AutoRepair, Autoscale bool
	// Preflight is that of a plain cluster, with its default. Empty means off.
	Preflight spec.Preflight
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
	Labels   spec.Labels // with those that it inherits
}

// A Step is a change, or one wave or repeat of it, with what each of its parts applies to.
type Step struct {
	*spec.Change
	Index    int
	At       time.Duration
	First    bool // of its waves
	Clusters []int
	Pools    []int
	Created  []int
	// Stage is nil unless the step is a unit of one. At is then only the earliest that it can come.
	Stage *Stage
	// Carried holds the staged changes that it makes, if its own change does nothing.
	Carried []Step

	lastPart map[int]*Step // by pool: the last of Carried that changes it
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
	index    index          // the zero value if the world selects seldom
	numbers  []int          // 0, 1, 2 and so on
	pending  pendingSteps
	matched  []bool         // by change: whether it has matched at one of its times
	staging  *staging       // nil if no change is staged
	stageOf  map[int]*Stage // by change
}

type poolState struct {
	api.NodePoolSpec
	exists bool
}

// New checks and resolves a world.
func New(w *spec.World) (*Script, error) {
	if err := w.Check(); err != nil {
		return nil, err
	}
	selections := len(w.Faults)
	for i := range w.Changes {
		selections += max(1, w.Changes[i].Times)
	}
	return resolve(w, selections > fewSelections)
}

// resolve gives the same script with an index as without.
func resolve(w *spec.World, indexed bool) (*Script, error) {
	r := &resolver{
		Script:   &Script{World: w, Catalog: inputs.NewCatalog(w.Inputs), Reach: make([]Reach, len(w.Faults))},
		operator: w.Operator,
		matched:  make([]bool, len(w.Changes)),
	}
	if err := r.addFleet(); err != nil {
		return nil, err
	}
	if indexed {
		r.index = r.newIndex()
		for i := range r.Clusters {
			r.indexCluster(i)
		}
	}
	if err := r.checkRepeats(); err != nil {
		return nil, err
	}
	if err := r.assignStaged(); err != nil {
		return nil, err
	}
	if err := r.addStages(); err != nil {
		return nil, err
	}
	known := make([]int, len(w.Faults)) // how many pools there were when each fault began
	for _, e := range r.timeline() {
		if err := r.advance(e.at); err != nil {
			return nil, err
		}
		if e.fault {
			r.Reach[e.index] = r.reach(&w.Faults[e.index].Selector)
			known[e.index] = len(r.Pools)
		} else if err := r.addChange(e.index, e.at); err != nil {
			return nil, err
		}
	}
	if err := r.advance(sim.Never); err != nil {
		return nil, err
	}
	if err := r.finishFaults(known); err != nil {
		return nil, err
	}
	r.collectUnits()
	return r.Script, r.setDuration()
}

// An event is the beginning of a change or a fault.
type event struct {
	at    time.Duration
	fault bool
	index int // in the world's changes, or its faults
	rank  int // orders the events of one instant
}

// timeline puts changes before the faults of the same instant, so that a fault selects what they leave.
// For the same reason, a stage comes behind those that it waits for.
func (r *resolver) timeline() []event {
	w := r.World
	events := make([]event, 0, len(w.Changes)+len(w.Faults))
	for i := range w.Changes {
		c := &w.Changes[i]
		if stage := r.stageOf[i]; stage != nil {
			events = append(events, event{at: stage.earliest, index: i, rank: stage.depth})
			continue
		}
		for at := c.At; at < lastTime(c); at += c.Every {
			events = append(events, event{at: at, index: i})
		}
		events = append(events, event{at: lastTime(c), index: i})
	}
	for i := range w.Faults {
		events = append(events, event{at: w.Faults[i].At, fault: true, index: i, rank: len(w.Changes)})
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.rank-b.rank) })
	return events
}

// reserve makes room for the starting fleet.
func (r *resolver) reserve() {
	clusters, pools := len(r.World.Clusters)+len(r.Windows), 0
	for i := range r.World.Clusters {
		pools += len(r.World.Clusters[i].Pools)
	}
	for i := range r.Windows {
		pools += len(r.Windows[i].Sets) + 1
	}
	r.Clusters, r.clusters = make([]Cluster, 0, clusters), make([]api.HostedClusterSpec, 0, clusters)
	r.Pools, r.pools, r.byName = make([]Pool, 0, pools), make([]poolState, 0, pools), make(map[string]int, pools)
}

func (r *resolver) addFleet() error {
	r.reserve()
	for i := range r.World.Clusters {
		c := &r.World.Clusters[i]
		if c.Manager == spec.ClusterAPI {
			if err := r.addPlain(i, c); err != nil {
				return err
			}
			continue
		}
		r.Clusters = append(r.Clusters, Cluster{Name: c.Name, Hosted: c, Labels: c.Labels})
		state := api.HostedClusterSpec{Platform: c.Platform, Release: c.Release, Inputs: c.Inputs}
		r.clusters = append(r.clusters, state)
		for j := range c.Pools {
			p := &c.Pools[j]
			refusal := inputs.Refusal(cmp.Or(p.Release, c.Release), api.Release{}, c.Release)
			if refusal == "" && p.Inputs.Get(api.InputConfigMissing) != "" {
				refusal = "a ConfigMap is missing"
			}
			if refusal != "" {
				cause := fmt.Sprintf("pool %q cannot start out healthy: %s", p.Name, refusal)
				return &spec.Error{Section: spec.InClusters, Index: i, Cause: cause}
			}
			replicas := p.Replicas
			if p.Autoscale.Enabled() && !inputs.ScalesFromZero(c.Platform) {
				replicas = max(1, replicas) // as the operator would have left it
			}
			r.addPool(i, Pool{Short: p.Name, Replicas: replicas, Spec: p, Timing: p.Timing})
		}
	}
	for i := range r.Windows {
		c, index := &r.Windows[i], len(r.Clusters)
		r.Clusters = append(r.Clusters, Cluster{Name: c.Name, Windows: c, Labels: c.Labels})
		r.clusters = append(r.clusters, api.HostedClusterSpec{Platform: "windows", Inputs: c.Inputs})
		for _, set := range c.Sets {
			r.addPool(index, Pool{Short: set.Name, Replicas: set.Replicas, Timing: c.Timing, Labels: set.Labels})
		}
		if c.BYOH > 0 {
			r.addPool(index, Pool{Short: spec.BYOHSet, Replicas: c.BYOH, BYOH: true, Timing: c.Timing})
		}
	}
	return nil
}

// addPool takes a pool whose name is new in its cluster.
func (r *resolver) addPool(cluster int, p Pool) {
	c := &r.Clusters[cluster]
	p.Name = c.Name + "/" + p.Short
	p.Cluster = cluster
	p.Timing = cmp.Or(p.Timing, &r.Timing)
	state := poolState{exists: !p.Late}
	if p.Spec != nil {
		p.Labels = p.Spec.Labels
		state.NodePoolSpec = NodePoolSpec(p.Spec, r.clusters[cluster].Release)
		c.note(&state.NodePoolSpec)
	}
	p.Labels = p.Labels.Over(c.Labels)
	r.byName[p.Name] = len(r.Pools)
	c.Pools = append(c.Pools, len(r.Pools))
	r.Pools = append(r.Pools, p)
	r.pools = append(r.pools, state)
	r.indexPool(len(r.Pools) - 1)
}

// note records which controllers a pool with this spec needs.
func (c *Cluster) note(p *api.NodePoolSpec) {
	c.InPlace = c.InPlace || p.Strategy == api.InPlace
	c.Mirror = c.Mirror || p.Inputs.Get(api.InputKubeletConfig) != ""
	c.AutoRepair = c.AutoRepair || p.AutoRepair
	c.Autoscale = c.Autoscale || p.Autoscale.Enabled()
}

func (r *resolver) setDuration() error {
	var last time.Duration
	for _, s := range r.Steps {
		last = s.At
		if s.Stage != nil {
			s.At = s.Change.At // a campaign outlives the duration
		}
		if r.World.Duration > 0 && s.At > r.World.Duration {
			key := "at"
			if s.Times > 1 && s.Change.At <= r.World.Duration {
				key = "times"
			}
			return changeError(s.Index, key,
				"it happens at %s, after the scenario's duration of %s", s.At, r.World.Duration)
		}
	}
	for i, f := range r.Faults {
		if r.World.Duration > 0 && f.At > r.World.Duration {
			return &spec.Error{Section: spec.InFaults, Index: i, Key: "at",
				Cause: fmt.Sprintf("it begins at %s, after the scenario's duration of %s", f.At, r.World.Duration)}
		}
		last = max(last, f.At)
		if f.For != sim.Never {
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
