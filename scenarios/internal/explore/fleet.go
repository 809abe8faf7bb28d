package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim"
)

// Generated fleets are small, since few bugs need more than a handful of nodes and a search needs many runs.
// Each list below repeats a value to make it likelier.
var (
	platforms    = []api.Platform{api.AWS, api.AWS, api.KubeVirt, api.KubeVirt, "azure", "azure", "agent", "openstack"}
	strategies   = []api.Strategy{api.Replace, api.Replace, api.Replace, api.InPlace, api.InPlace, api.OnDelete}
	poolSizes    = []int32{0, 1, 1, 2, 2, 3, 3, 4, 5, 6}
	windowsSizes = []int32{0, 1, 1, 2, 2, 3}
	limits       = []api.Amount{
		{N: 0}, {N: 0}, {N: 1}, {N: 1}, {N: 2}, {N: 3},
		{N: 10, Percent: true}, {N: 25, Percent: true}, {N: 50, Percent: true}, {N: 100, Percent: true},
	}
)

// oldestMinor is that of the oldest release that the operator accepts.
const oldestMinor = 14

// A FleetGenerator makes random histories, each of a fleet of its own beside its scenario's.
type FleetGenerator struct {
	Base     *document.Document
	Registry policies.Registry
}

// History returns the history of a seed.
func (g FleetGenerator) History(seed uint64) History {
	f := &fleet{chooser{sim.Seed(seed).Key("fleet").Stream()}, *g.Base}
	f.generate()
	compiled, err := f.Compile(g.Registry)
	if err != nil {
		// The scenario's own changes do not fit this fleet. Running the case reports that.
		return History{Case: Case{Document: f.Document}}
	}
	return NewGenerator(&f.Document, compiled.World).History(seed)
}

// A fleet is a scenario to which random clusters are being added.
type fleet struct {
	chooser
	document.Document
}

func (f *fleet) generate() {
	hosted, windows := 1, false
	switch f.IntN(10) {
	case 0, 1:
		hosted, windows = 0, true
	case 2:
		windows = true
	case 3:
		hosted = 2
	}
	f.Clusters = slices.Clone(f.Clusters)
	for i := range hosted {
		f.Clusters = append(f.Clusters, f.cluster(fmt.Sprint("random-", i+1)))
	}
	if slices.ContainsFunc(f.Clusters, func(c document.Cluster) bool { return c.Plain() }) {
		f.Clusters = append(f.Clusters, f.plainCluster("random-plain"))
	}
	if windows {
		f.Windows = append(slices.Clone(f.Windows), f.windows("random-windows"))
	}
	// What the scenario sets for the whole fleet stays.
	if f.Inputs == nil {
		f.Inputs = f.inputs(spec.OperatorScope)
	}
	f.Timing = f.Timing.Over(document.Timing{
		APILatency: f.span(time.Millisecond, 100*time.Millisecond),
		CacheLag:   f.span(time.Millisecond, 30*time.Millisecond),
	})
}

func (f *fleet) cluster(name string) document.Cluster {
	c := document.Cluster{Name: name, Platform: pick(&f.chooser, platforms), Timing: f.timing()}
	c.Release = api.Release{Major: 4, Minor: uint16(f.between(oldestMinor, newestMinor)), Patch: uint16(f.IntN(10))}
	if f.oneIn(4) {
		c.Release.Minor = newestMinor // where several of upstream's policies change
	}
	c.Inputs = f.inputs(spec.ClusterScope)
	for i := range pick(&f.chooser, []int{1, 1, 1, 2, 2, 3}) {
		c.Pools = append(c.Pools, f.pool(fmt.Sprintf("pool-%c", 'a'+i), c.Release))
	}
	return c
}

func (f *fleet) pool(name string, controlPlane api.Release) document.Pool {
	p := document.Pool{Name: name, Inputs: f.inputs(spec.PoolScope)}
	size := pick(&f.chooser, poolSizes)
	p.Replicas = &size
	if f.oneIn(4) {
		p.Autoscale = &api.Autoscale{Min: int32(f.between(0, int(size))), Max: max(1, size+int32(f.IntN(4)))}
	}
	if strategy := pick(&f.chooser, strategies); strategy != api.Replace {
		p.Upgrade = &strategy
	}
	if surge, unavailable := pick(&f.chooser, limits), pick(&f.chooser, limits); surge.N+unavailable.N > 0 {
		p.MaxUnavailable = &unavailable
		if p.Upgrade == nil || *p.Upgrade != api.InPlace {
			p.MaxSurge = &surge
		}
	}
	if f.oneIn(3) {
		p.AutoRepair = new(true)
		p.StartupTimeout = f.sometimes(5*time.Minute, time.Hour)
		p.UnreadyTimeout = f.sometimes(2*time.Minute, 30*time.Minute)
		if f.oneIn(3) {
			p.MaxUnhealthy = &api.Amount{N: int32(f.between(1, 4)) * 25, Percent: true}
		}
	}
	p.DrainTimeout = f.sometimes(time.Minute, time.Hour)
	if behind := uint16(f.between(1, 2)); f.oneIn(4) && controlPlane.Minor-behind >= oldestMinor {
		p.Release = controlPlane
		p.Release.Minor -= behind
	}
	return p
}

func (f *fleet) windows(name string) document.Windows {
	w := document.Windows{Name: name, BYOH: pick(&f.chooser, []int32{0, 0, 1, 2}), Timing: f.timing()}
	sets := f.between(0, 3)
	if w.BYOH == 0 {
		sets = max(1, sets)
	}
	for i := range sets {
		set := spec.WindowsSet{Name: fmt.Sprintf("set-%c", 'a'+i), Replicas: pick(&f.chooser, windowsSizes)}
		w.Sets = append(w.Sets, set)
	}
	return w
}

// startingInputs are those that change what controllers do, and not only a hash, by being set at all.
var startingInputs = map[spec.Scope][]string{
	spec.OperatorScope: {"haproxy_image", api.InputImmutableSources},
	spec.ClusterScope:  {api.InputSharedIngress, "proxy", "trust_bundle_content"},
	spec.PoolScope:     {"config", "kubelet_config", "tuning_config"},
}

func (f *fleet) inputs(scope spec.Scope) document.Values {
	var values document.Values
	for _, name := range startingInputs[scope] {
		value := "a"
		if slices.Contains(switches, name) {
			value = "true"
		}
		if f.oneIn(3) {
			values = values.With(name, value)
		}
	}
	return values
}

// timing varies each phase apart from the others, so that any may overtake any other.
func (f *fleet) timing() document.Timing {
	return document.Timing{
		Provision: f.span(5*time.Second, 5*time.Minute),
		Boot:      f.span(20*time.Second, 10*time.Minute),
		Drain:     f.span(time.Second, 10*time.Minute),
		Terminate: f.span(time.Second, 5*time.Minute),
		Update:    f.span(5*time.Second, 5*time.Minute),
		Reboot:    f.span(10*time.Second, 8*time.Minute),
		Configure: f.span(30*time.Second, 10*time.Minute),
		Render:    f.span(time.Second, 2*time.Minute),
	}
}

// span returns nil, for the default, half the time. Otherwise its least value is between low and high, and its
// greatest up to three times that. A fixed duration makes machines finish together, which is a race of its own.
func (f *fleet) span(low, high time.Duration) *document.Span {
	if f.oneIn(2) {
		return nil
	}
	least := f.logUniform(low, high).Truncate(min(low, time.Second))
	return &document.Span{Low: least, High: least * time.Duration(f.between(1, 3))}
}

// sometimes returns whole minutes between low and high one time in three, and otherwise nil.
func (f *fleet) sometimes(low, high time.Duration) *time.Duration {
	if !f.oneIn(3) {
		return nil
	}
	return new(f.logUniform(low, high).Truncate(time.Minute))
}
