package document

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

var (
	changeKeys = spec.Keys(reflect.TypeFor[Change]())
	faultKeys  = spec.Keys(reflect.TypeFor[Fault]())
)

func (c *compiler) timeline() {
	world := c.out.World
	world.Changes, world.Faults = slices.Grow(world.Changes, len(c.doc.Changes)), slices.Grow(world.Faults, len(c.doc.Faults))
	for i := range c.doc.Changes {
		change := &c.doc.Changes[i]
		for _, one := range c.change(change) {
			world.Changes = append(world.Changes, one)
			c.origins[spec.InChanges] = append(c.origins[spec.InChanges], change.Table)
		}
	}
	for i := range c.doc.Faults {
		fault := &c.doc.Faults[i]
		world.Faults = append(world.Faults, c.fault(fault))
		c.origins[spec.InFaults] = append(c.origins[spec.InFaults], fault.Table)
	}
}

// change returns one change, and one more for each further pool that it creates.
func (c *compiler) change(change *Change) []spec.Change {
	c.where(change.Table, change.Where)
	if change.After != nil && len(change.After) == 0 {
		c.fail(change.Table, "after", "the list is empty; leave the key out if the change is to wait for no other")
	}
	c.warnOfChange(change)
	changes := []spec.Change{change.Change}
	changes[0].Set = c.edits(change)
	if change.Create != nil {
		if times(change.Create.Count) > 1 && (change.Paced() || change.Name != "" && c.survey.awaited[change.Name]) {
			c.fail(change.Table, "create.count", "a change of a campaign creates one pool in each cluster; write a change for each pool")
		}
		pool := c.pool(change.Create, &spec.Cluster{}, c.sharedTiming(change.Selector))
		for i, name := range expand(pool.Name, change.Create.Count) {
			if i > 0 {
				changes = append(changes, whenAndWhere(change.Change))
			}
			pool.Name = name
			changes[i].Create = new(pool)
			if c.survey.hasPlain {
				plain := spec.ClusterAPI.DefaultPool(name)
				editPool(&plain, &change.Create.PoolEdit)
				changes[i].Create.ForClusterAPI = &spec.RepairLimits{StartupTimeout: plain.StartupTimeout, MaxUnhealthy: plain.MaxUnhealthy}
			}
		}
	}
	return changes
}

// whenAndWhere returns a change without its name, and without all that it does.
func whenAndWhere(change spec.Change) spec.Change {
	change.Name = ""
	for _, key := range spec.Keys(reflect.TypeFor[spec.Change]()) {
		if key.On != "" {
			Field(&change, key).SetZero()
		}
	}
	return change
}

// Acts reports whether the change has something to do of its own.
func (c *Change) Acts() bool {
	return slices.ContainsFunc(changeKeys, func(key spec.Key) bool { return key.On != "" && !Field(c, key).IsZero() })
}

// warnOfChange points out what is allowed, but is probably a slip.
func (c *compiler) warnOfChange(change *Change) {
	t := change.Table
	if change.Stagger > 0 && change.Batch == 0 {
		c.warn(t, "stagger", "without batch, the change happens all at once")
	}
	if change.Batch > 0 && change.Stagger == 0 && change.Deadline == 0 {
		c.warn(t, "batch", "without stagger, every batch happens at once; with deadline, each would wait for the one before")
	}
	if change.MaxFailures != nil && change.Deadline == 0 {
		c.warn(t, "max_failures", "without deadline, no unit ever fails")
	}
	if t.origin == nil {
		return // a search or an import made it
	}
	acts, onlyOperator := change.Acts(), c.onlyOperatorInputs(change)
	for _, key := range changeKeys {
		if key.On != "" && !Field(change, key).IsZero() {
			onlyOperator = onlyOperator && (key.On == "operator" || key.On == "inputs")
		}
	}
	narrowed := change.Batch > 0 || change.Concurrency.N > 0 || !reflect.ValueOf(change.Selector).IsZero()
	carries := !acts && change.Times <= 1 && c.survey.hasStaged
	if !acts && !carries {
		c.warn(t, "", "this change does nothing")
	} else if acts && onlyOperator && narrowed {
		c.warn(t, "", "one operator serves every cluster, so no selector or batch narrows this change; "+
			"pause the pools that are to wait")
	}
}

// onlyOperatorInputs reports whether each input that a change sets or unsets is the operator's.
func (c *compiler) onlyOperatorInputs(change *Change) bool {
	other := func(name string) bool {
		i := c.inputIndex(name)
		return i < 0 || c.out.World.Inputs[i].Scope != spec.OperatorScope
	}
	return !slices.ContainsFunc(change.Unset, other) &&
		!slices.ContainsFunc(change.Set, func(v spec.Value) bool { return other(v.Name) })
}

// edits gathers set, unset and release.
func (c *compiler) edits(change *Change) Values {
	set := c.values(change.Table, change.Release, "set", change.Set)
	if len(change.Unset) == 0 {
		return set
	}
	set, given := slices.Clone(set), maps.Collect(set.all)
	for _, name := range change.Unset {
		c.scopeOf(change.Table, "unset", name)
		switch {
		case name == api.InputRelease:
			c.fail(change.Table, "unset", "a pool always has a release")
		case given[name] != "":
			c.fail(change.Table, "unset", "%q is both set and unset", name)
		}
		if _, listed := given[name]; !listed {
			given[name], set = "", append(set, spec.Value{Name: name})
		}
	}
	return set
}

// sharedTiming returns what a created pool inherits: the timing of the
// clusters that it is created in, if they come from one table.
func (c *compiler) sharedTiming(selector spec.Selector) Timing {
	if c.clusterTables == nil {
		c.clusterTables = map[string]*Cluster{}
		for i, table := range c.clusters {
			c.clusterTables[c.out.World.Clusters[i].Name] = table
		}
		c.clusterNames = slices.Sorted(maps.Keys(c.clusterTables))
	}
	var only *Cluster
	clusterGlob, _, _ := strings.Cut(cmp.Or(selector.Pools, "*/*"), "/")
	for name := range c.clusterNames.matching(clusterGlob, selector.Clusters) {
		if only = cmp.Or(only, c.clusterTables[name]); only != c.clusterTables[name] {
			return Timing{}
		}
	}
	return or(only, Cluster{}).Timing
}

func (c *compiler) fault(f *Fault) spec.Fault {
	c.checkFault(f)
	c.where(f.Table, f.Where)
	out := f.Fault
	out.With = c.values(f.Table, api.Release{}, "with", f.With)
	out.By, out.Factor = f.By.Add, f.By.Factor
	out.MaxMachines = or(f.MaxMachines, 0)
	out.Rate, out.Count = or(f.Rate, 0), or(f.Count, 0)
	// To the model a zero means all. Leaving the fault out would move the
	// default duration, and so the other points of a sweep; it stays and never strikes.
	if or(f.Rate, 1) == 0 || or(f.Count, 1) == 0 {
		out.Rate, out.Skip = math.SmallestNonzeroFloat64, math.MaxInt32
	}
	return out
}

// checkFault goes by the keys that are written, since the model cannot see one that is false or 0.
func (c *compiler) checkFault(f *Fault) {
	var given []string
	for _, key := range faultKeys {
		if !Field(f, key).IsZero() || f.origin.Get(key.Name) != nil {
			given = append(given, key.Name)
		}
	}
	if bad := f.Kind.CheckKeys(given); bad != nil {
		c.fail(f.Table, bad.Key, "%s", bad.Cause)
	}
	if f.By != (Slowdown{}) && f.Effect != spec.Slow { // no error, so that a variant can override the effect
		c.warn(f.Table, "by", `only the effect "slow" uses this key`)
	}
}
