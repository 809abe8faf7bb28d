package document

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

func (c *compiler) timeline() {
	world := c.out.World
	taken := map[string]bool{}
	for i := range c.doc.Changes {
		change := &c.doc.Changes[i]
		if change.Name != "" {
			c.claim(taken, change.Table, "changes", []string{change.Name})
		}
		for _, one := range c.change(change) {
			world.Changes = append(world.Changes, one)
			c.origins[spec.InChanges] = append(c.origins[spec.InChanges], change.Table)
		}
	}
	clear(taken)
	for i := range c.doc.Faults {
		fault := &c.doc.Faults[i]
		if fault.Name != "" {
			c.claim(taken, fault.Table, "faults", []string{fault.Name})
		}
		world.Faults = append(world.Faults, c.fault(fault))
		c.origins[spec.InFaults] = append(c.origins[spec.InFaults], fault.Table)
	}
}

// change returns one change, and one more for each further pool that it creates.
func (c *compiler) change(change *Change) []spec.Change {
	c.checkChange(change)
	when := spec.Change{At: change.At, Selector: spec.Selector(change.Selector), Batch: change.Batch, Stagger: change.Stagger}
	out := when
	out.Name, out.Set, out.Demand = change.Name, c.edits(change), change.Demand
	out.Delete, out.DeleteMachines, out.Reboot = change.Delete, change.DeleteMachines, change.Reboot
	out.Operator, out.WMCO, out.ControlPlane = change.Operator, change.WMCO, change.ControlPlane
	out.Edit = spec.PoolEdit{
		Replicas: change.Replicas, Autoscale: (*api.Autoscale)(change.Autoscale),
		MaxSurge: change.MaxSurge, MaxUnavailable: change.MaxUnavailable, DrainTimeout: change.DrainTimeout,
		AutoRepair: change.AutoRepair, StartupTimeout: change.StartupTimeout, Paused: change.Paused,
	}
	if change.Upgrade != "" {
		out.Edit.Upgrade = new(change.Upgrade)
	}
	changes := []spec.Change{out}
	if change.Create != nil {
		pool := c.pool(change.Create, c.sharedTiming(change.Selector))
		for i, name := range expand(pool.Name, change.Create.Count) {
			if i > 0 {
				changes = append(changes, when)
			}
			pool.Name = name
			changes[i].Create = new(pool)
		}
	}
	return changes
}

func (c *compiler) checkChange(change *Change) {
	t := change.Table
	c.settings(t, change.Settings)
	c.where(t, change.Where)
	if change.Replicas != nil && change.Autoscale != nil {
		c.fail(t, "replicas", "replicas turns autoscaling off; beside autoscale, use demand")
	}
	if change.Stagger > 0 && change.Batch == 0 {
		c.warn(t, "stagger", "without batch, the change happens all at once")
	}
	if change.Batch > 0 && change.Stagger == 0 {
		c.warn(t, "batch", "without stagger, every batch happens at once")
	}
	if t.origin == nil {
		return
	}
	acts := *change
	acts.Table, acts.Name, acts.At, acts.Selector, acts.Batch, acts.Stagger = Table{}, "", 0, Selector{}, 0, 0
	if reflect.ValueOf(acts).IsZero() {
		c.warn(t, "", "this change does nothing")
	} else if c.onlyOperator(acts) && (change.Batch > 0 || !reflect.ValueOf(change.Selector).IsZero()) {
		c.warn(t, "", "one operator serves every cluster, so no selector or batch narrows this change; pause the pools that are to wait")
	}
}

// onlyOperator reports whether a change's acts touch nothing but the operator.
func (c *compiler) onlyOperator(acts Change) bool {
	other := func(name string) bool {
		i := c.inputIndex(name)
		return i < 0 || c.out.World.Inputs[i].Scope != spec.OperatorScope
	}
	if slices.ContainsFunc(acts.Unset, other) || slices.ContainsFunc(acts.Set, func(v spec.Value) bool { return other(v.Name) }) {
		return false
	}
	acts.Operator, acts.Set, acts.Unset = "", nil, nil
	return reflect.ValueOf(acts).IsZero()
}

// edits gathers set, unset and release.
func (c *compiler) edits(change *Change) Values {
	set := c.values(change.Table, change.Release, "set", change.Set)
	for _, name := range change.Unset {
		c.scopeOf(change.Table, "unset", name)
		switch {
		case name == api.InputRelease:
			c.fail(change.Table, "unset", "a pool always has a release")
		case set.Get(name) != "":
			c.fail(change.Table, "unset", "%q is both set and unset", name)
		}
		set = set.With(name, "")
	}
	return set
}

// sharedTiming returns what a created pool inherits: the timing of the
// clusters that it is created in, if they come from one table.
func (c *compiler) sharedTiming(selector Selector) Timing {
	var tables []Timing
	clusterGlob, _, _ := strings.Cut(cmp.Or(selector.Pools, "*/*"), "/")
	for _, cluster := range c.doc.Clusters {
		selected := func(name string) bool {
			return Matches(clusterGlob, name) && Matches(selector.Clusters, name)
		}
		if slices.ContainsFunc(expand(cluster.Name, cluster.Count), selected) {
			tables = append(tables, cluster.Timing)
		}
	}
	if len(tables) != 1 {
		return Timing{}
	}
	return tables[0]
}

func (c *compiler) fault(f *Fault) spec.Fault {
	c.checkFault(f)
	c.where(f.Table, f.Where)
	out := spec.Fault{
		Name: f.Name, Kind: f.Kind, At: f.At, For: f.For, Selector: spec.Selector(f.Selector),
		Rate: or(f.Rate, 0), Count: or(f.Count, 0), Skip: f.Skip,
		Controller: f.Controller, Process: f.Process, Resource: f.Resource, Verb: f.Verb,
		Error: f.Error, Applied: f.Applied, API: f.API, Lag: f.Lag, Down: f.Down, AfterWrites: f.AfterWrites,
		Phase: f.Phase, Effect: f.Effect, By: f.By.Add, Factor: f.By.Factor, With: c.values(f.Table, api.Release{}, "with", f.With),
		MaxMachines: or(f.MaxMachines, 0), Final: f.Final,
	}
	// To the model a zero means all. Leaving the fault out would move the
	// default duration, and so the other points of a sweep; it stays and never strikes.
	if or(f.Rate, 1) == 0 || or(f.Count, 1) == 0 {
		out.Rate, out.Skip = math.SmallestNonzeroFloat64, math.MaxInt32
	}
	return out
}

var (
	faultKinds   = spec.FaultKinds()
	commonKeys   = []string{"name", "kind", "at", "for", "variants", "clusters", "pools", "where"}
	requiredKeys = map[spec.FaultKind][]string{
		spec.CacheLag: {"lag"}, spec.Machine: {"phase", "effect"}, spec.Capacity: {"max_machines"}, spec.Delete: {"resource"},
	}
)

func (c *compiler) checkFault(f *Fault) {
	i := slices.IndexFunc(faultKinds, func(doc spec.FaultDoc) bool { return doc.Kind == f.Kind })
	if i < 0 {
		c.fail(f.Table, "kind", "unknown fault kind %q", f.Kind)
		return
	}
	v, takes := reflect.ValueOf(f).Elem(), faultKinds[i].Keys
	missing := ""
	for _, field := range fieldsOf(v.Type()) {
		given := !v.FieldByIndex(field.index).IsZero() || f.origin.Get(field.key) != nil
		if given && !slices.Contains(takes, field.key) && !slices.Contains(commonKeys, field.key) {
			c.fail(f.Table, field.key, "a fault of kind %q does not take this key; its own are %s", f.Kind, text.Join(takes))
		}
		if !given && slices.Contains(requiredKeys[f.Kind], field.key) {
			missing = cmp.Or(missing, field.key)
		}
	}
	switch slow, by := f.Effect == spec.Slow, f.By != (Slowdown{}); {
	case missing != "":
		c.fail(f.Table, "", "a fault of kind %q needs the key %q", f.Kind, missing)
	case slow && !by:
		c.fail(f.Table, "effect", `"slow" needs the key "by", such as by = "10m" or by = "3x"`)
	case by && !slow: // no error, so that a variant can override the effect
		c.warn(f.Table, "by", `only the effect "slow" uses this key`)
	}
}
