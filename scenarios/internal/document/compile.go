package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// The defaults of the top-level keys.
const (
	DefaultSettle   = 24 * time.Hour
	DefaultPatience = 30 * time.Minute
	DefaultSeeds    = 20
)

// Compiled is one variant, ready to run.
type Compiled struct {
	World     *spec.World
	Model     *model.Model
	Selection policies.Selection
	Policies  policy.Source
	Expect    Expect
	Seeds     int
	// GuessedTiming lists the phases of machines for which some pool uses the default duration.
	GuessedTiming []string
	Warnings      []string
	// Size counts the clusters, pools, changes and faults.
	Size int
}

// Compile checks the document's first variant and builds its world. For
// another variant, call [Document.Resolve] first. Only a variant with overrides
// is slow to compile, and a resolved document has none.
func (d *Document) Compile(registry policies.Registry) (*Compiled, error) {
	one, err := d.Resolve(d.VariantNames()[0], Flags{Registry: registry})
	if err != nil {
		return nil, err
	}
	c := &compiler{doc: one, registry: registry, origins: map[spec.Section][]Table{}, survey: takeSurvey(one)}
	steps := []func(){c.checkSize, c.checkPods, c.top, c.fleet, c.timeline, c.checkGrowth, c.selection, c.model, c.warnOfCampaigns, c.engine, c.expectations}
	for _, step := range steps {
		step()
		if c.err != nil {
			return nil, c.err
		}
	}
	return &c.out, nil
}

// A compiler keeps the first error, so that each step reads as a list of rules.
type compiler struct {
	doc      *Document
	registry policies.Registry
	out      Compiled
	// clusters holds the table behind each of the world's hosted clusters, and
	// origins those behind its Windows clusters, changes and faults.
	clusters []*Cluster
	origins  map[spec.Section][]Table
	// clusterTables holds the same by name. It and clusterNames are made for the first change that creates a pool.
	clusterTables map[string]*Cluster
	clusterNames  sortedNames
	start         totals // of the starting fleet
	// ownInputs gives the index in the world's inputs of each that an [[input]] names.
	ownInputs map[string]int
	survey    survey
	err       error
}

// A survey holds what many tables need to know of all the others.
type survey struct {
	hasPlain, hasStaged bool
	plainPlatforms      map[api.Platform]bool
	awaited             map[string]bool // the names in some change's after
}

func takeSurvey(d *Document) survey {
	s := survey{plainPlatforms: map[api.Platform]bool{}, awaited: map[string]bool{}}
	for i := range d.Clusters {
		if c := &d.Clusters[i]; c.Plain() {
			s.hasPlain, s.plainPlatforms[c.Platform] = s.hasPlain || times(c.Count) > 0, true
		}
	}
	for i := range d.Changes {
		s.hasStaged = s.hasStaged || d.Changes[i].Staged
		for _, name := range d.Changes[i].After {
			s.awaited[name] = true
		}
	}
	return s
}

func (c *compiler) fail(t Table, key, format string, args ...any) {
	if c.err == nil {
		c.err = t.Errorf(key, format, args...)
	}
}

func (c *compiler) warn(t Table, key, format string, args ...any) {
	c.out.Warnings = append(c.out.Warnings, t.Errorf(key, format, args...).Error())
}

// or returns what p points to, or else a default.
func or[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

func (c *compiler) top() {
	d := c.doc
	c.out.Seeds = cmp.Or(d.Seeds, DefaultSeeds)
	c.out.World = &spec.World{
		Start:      d.Start,
		Duration:   d.Duration,
		Settle:     or(d.Settle, DefaultSettle),
		Patience:   or(d.Patience, DefaultPatience),
		SeedOffset: d.SeedOffset,
		Assume:     slices.Compact(slices.Sorted(slices.Values(d.Assume))),
		Timing:     d.Timing.resolve(),
	}
	c.inputRows()
	c.out.World.Operator = c.inputMap(d.Table, d.Inputs, spec.OperatorScope)
}

// model leaves the rules of a world to the model.
func (c *compiler) model() {
	var err error
	c.out.Model, err = model.New(c.out.World)
	c.place(err)
}

// place keeps an error of the model's, which may be nil, and gives it a file and a line.
func (c *compiler) place(err error) {
	bad, ok := errors.AsType[*spec.Error](err)
	if !ok {
		c.err = err
		return
	}
	if table := c.tableOf(bad); table.origin != nil || bad.Section == "" {
		c.fail(table, bad.Key, "%s%s", bad.Cause, c.nearestSelected(bad))
	} else {
		c.fail(c.doc.Table, "", "%w", err)
	}
}

// tableOf returns the table that an error of the world comes from.
func (c *compiler) tableOf(bad *spec.Error) Table {
	if bad.Workload != "" {
		return c.workloadTable(bad)
	}
	switch bad.Section {
	case spec.InWindows, spec.InChanges, spec.InFaults:
		return c.origins[bad.Section][bad.Index]
	case spec.InClusters:
		cluster := c.clusters[bad.Index]
		for _, p := range slices.Backward(cluster.Pools) { // of two with one name, the later is at fault
			if slices.Contains(expand(p.Name, p.Count), bad.Pool) {
				return p.Table
			}
		}
		return cluster.Table
	case spec.InInputs:
		for _, row := range c.doc.InputRows {
			if row.Name == c.out.World.Inputs[bad.Index].Name {
				return row.Table
			}
		}
	}
	return c.doc.Table
}

// nearestSelected suggests a name for a selector that matches nothing.
func (c *compiler) nearestSelected(bad *spec.Error) string {
	var selector spec.Selector
	switch bad.Section {
	case spec.InChanges:
		selector = c.out.World.Changes[bad.Index].Selector
	case spec.InFaults:
		selector = c.out.World.Faults[bad.Index].Selector
	}
	if bad.Key == "where" && isUnknown(selector.Where.Platform) { // its warning is lost with the scenario
		return fmt.Sprintf("; HyperShift has no platform %q", selector.Where.Platform)
	}
	var names []string
	for cluster, pools := range takeCensus(c.out.World).clusters {
		if bad.Key == "clusters" {
			names = append(names, cluster)
		}
		for pool := range pools {
			if bad.Key == "pools" {
				names = append(names, cluster+"/"+pool)
			}
		}
	}
	slices.Sort(names)
	if bad.Key == "clusters" {
		return suggest(selector.Clusters, names)
	}
	return suggest(selector.Pools, names)
}

func suggest(glob string, names []string) string {
	nearest := text.Nearest(glob, names)
	if nearest == "" || slices.ContainsFunc(names, func(name string) bool { return Matches(glob, name) }) {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

func (c *compiler) expectations() {
	c.out.Expect = c.doc.Variants[0].Expect
	var names []string
	var sorted sortedNames
	for _, b := range c.out.Expect {
		if err := b.checkInvariant(c.registry); err != nil {
			c.err = err
			return
		}
		if b.Pools == "" {
			continue
		}
		if names == nil {
			for _, p := range c.out.Model.Pools() {
				names = append(names, p.Name)
			}
			sorted = slices.Sorted(slices.Values(names))
		}
		if !sorted.has(b.Pools) {
			c.err = b.place.Errorf("%q matches no pool%s", b.Pools, suggest(b.Pools, names))
			return
		}
	}
}
