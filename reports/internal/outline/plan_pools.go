package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// PlanLabels is how many of the first columns of a plan's tables hold words. So does the last of its pools'.
const PlanLabels = 4

// A PoolTable lists a plan's pools, those that need attention first.
type PoolTable struct {
	Header  []string
	Rows    []PoolRow
	Caption string
}

// A PoolRow is one pool, or several that differ only in name and times.
type PoolRow struct {
	Pools []Member
	Cells []PoolCell
	// Attention is true if the pools do anything but roll as wanted, or stay as they are.
	Attention bool
}

// A Member is one of a row's pools.
type Member struct {
	Name string
	When string // its own start and end; empty unless pools start at different times
}

// A PoolCell is a cell and, if it is a figure, the number to sort it by.
type PoolCell struct {
	Cell
	Value float64
}

// Table returns the cells alone.
func (t PoolTable) Table() Table {
	table := Table{Header: t.Header, Caption: t.Caption}
	for _, row := range t.Rows {
		var cells []Cell
		for _, c := range row.Cells {
			cells = append(cells, c.Cell)
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// An urgency says how soon a reader should see a pool. The lowest comes first.
type urgency int

const (
	poolRefused urgency = iota
	poolBlocked
	poolFailed
	poolHarmed
	poolUnknown
	poolUnstarted
	poolRolls
	poolChanges // with no rollout
	poolUntouched
)

func (f *fleet) urgency(p *result.PoolPlan) urgency {
	harmed := func(m record.Metric) bool { return m.HasFindings() && m != record.Blocked && f.worst(p, m) > 0 }
	switch {
	case p.Rolls == result.RollsRefused:
		return poolRefused
	case p.Blocked != "":
		return poolBlocked
	case f.worst(p, record.FailedPools) > 0:
		return poolFailed
	case p.Rolls == result.RollsUnknown:
		return poolUnknown
	case p.Spurious > 0 || f.worst(p, record.WorkloadOutageSeconds) > 0 || slices.ContainsFunc(record.Metrics(), harmed):
		return poolHarmed
	case f.worst(p, record.UnstartedPools) > 0:
		return poolUnstarted
	case p.Rolls == result.RollsYes:
		return poolRolls
	case f.note(p) != "":
		return poolChanges
	}
	return poolUntouched
}

// A likeness is all that pools must have in common to share a row.
type likeness struct {
	urgency                      urgency
	rolls, causes, kind, note    string
	nodes, replicas, down, extra int
}

// A poolGroup is like pools. Its plan is the first one's, with the longest times of any.
type poolGroup struct {
	plan    result.PoolPlan
	members []Member
	urgency urgency
	done    float64 // zero if they have no rollout that ends
}

// So many rows fit a screen. A fleet no larger has a row for each pool, as do the first so many that need attention.
const mostUngrouped = 20

func (f *fleet) groups() []*poolGroup {
	rollouts := map[string]Rollout{}
	for _, r := range f.Rollouts {
		rollouts[r.Pool] = r
	}
	var groups []*poolGroup
	var singledOut int
	alike := map[likeness]*poolGroup{}
	for i := range f.pools {
		p := &f.pools[i]
		key := likeness{
			urgency: f.urgency(p), rolls: answer(p).Text, causes: strings.Join(p.Causes, " "), kind: kind(p).Text, note: f.note(p),
			nodes: p.Nodes, replicas: int(p.Replicas), down: p.PeakUnavailable, extra: p.ExtraMachines,
		}
		g := alike[key]
		if key.urgency < poolRolls && singledOut < mostUngrouped {
			singledOut++
			g = &poolGroup{plan: *p, urgency: key.urgency}
			groups = append(groups, g)
		} else if g == nil || len(f.pools) <= mostUngrouped {
			g = &poolGroup{plan: *p, urgency: key.urgency}
			alike[key], groups = g, append(groups, g)
		}
		member := Member{Name: p.Name}
		if r, ends := rollouts[p.Name]; ends && f.staggered() {
			member.When = f.at(r.Start) + " to " + f.at(r.End)
		}
		g.members = append(g.members, member)
		g.plan.Rollout.P50 = max(g.plan.Rollout.P50, p.Rollout.P50)
		g.plan.Rollout.P95 = max(g.plan.Rollout.P95, p.Rollout.P95)
		g.done = max(g.done, rollouts[p.Name].End)
	}
	slices.SortStableFunc(groups, func(a, b *poolGroup) int {
		return cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(b.plan.Nodes, a.plan.Nodes))
	})
	return groups
}

func (f *fleet) poolTable() PoolTable {
	t := PoolTable{
		Header: []string{"pool", "rolls", "cause", "kind", "nodes", "p50", "p95", "down", "extra"},
		Caption: "Nodes: replaced or updated, of the pool's size. p50 and p95: how long its rollout takes. " +
			"Down and extra: the most nodes unavailable, and spare machines above replicas, at once in any seed.",
	}
	if f.staggered() {
		t.Header = append(t.Header, "done")
		t.Caption += " Done: when it ends in its slowest seed."
	}
	t.Header = append(t.Header, "note")
	for _, g := range f.groups() {
		t.Rows = append(t.Rows, PoolRow{Pools: g.members, Cells: f.cells(g), Attention: g.urgency < poolRolls})
	}
	if len(t.Rows) < len(f.pools) {
		t.Caption += " Like pools share a row, whose counts are for each of them and whose times are the longest."
	}
	return t
}

func (f *fleet) cells(g *poolGroup) []PoolCell {
	p := &g.plan
	var cells []PoolCell
	add := func(c Cell, value float64) { cells = append(cells, PoolCell{c, value}) }
	name := p.Name
	if others := len(g.members) - 1; others > 0 {
		name += " and " + human.Count(others) + " more"
	}
	for _, words := range []Cell{plain(name), {Phrase: answer(p)}, orDash(strings.Join(p.Causes, ", ")), kind(p)} {
		add(words, 0)
	}
	switch {
	case p.Nodes > 0:
		add(plain(fmt.Sprintf("%d/%d", p.Nodes, p.Replicas)), float64(p.Nodes))
		cells = append(cells, timeOf(p, p.Rollout.P50), timeOf(p, p.Rollout.P95))
	case p.LeftOut || p.Rolls == result.RollsUnknown:
		cells = append(cells, slices.Repeat([]PoolCell{{Cell: quiet("?")}}, 3)...)
	default:
		add(quiet(fmt.Sprintf("0/%d", p.Replicas)), 0)
		cells = append(cells, noFigure, noFigure)
	}
	for _, n := range []int{p.PeakUnavailable, p.ExtraMachines} {
		if n == 0 && p.Nodes == 0 {
			cells = append(cells, noFigure)
		} else {
			add(plain(human.Count(n)), float64(n))
		}
	}
	if f.staggered() && g.done > 0 {
		add(plain(f.at(g.done)), g.done)
	} else if f.staggered() {
		cells = append(cells, noFigure)
	}
	add(plain(f.note(p)), 0)
	return cells
}

var noFigure = PoolCell{Cell: quiet("-")}

func orDash(text string) Cell {
	if text == "" {
		return quiet("-")
	}
	return plain(text)
}

// timeOf has no figure for a rollout that does not end.
func timeOf(p *result.PoolPlan, seconds float64) PoolCell {
	if p.Blocked != "" || seconds == 0 {
		return noFigure
	}
	return PoolCell{plain(human.Seconds(seconds)), seconds}
}

func answer(p *result.PoolPlan) Phrase {
	switch {
	case p.Rolls == result.RollsNo:
		return Phrase{"no", Quiet}
	case p.Rolls == result.RollsRefused:
		return Phrase{string(p.Rolls), Bad}
	case p.Rolls != result.RollsYes:
		return Phrase{string(p.Rolls), Wary}
	case p.Upgrade == api.InPlace, p.Upgrade == "" && !replacesWindows(p):
		return Phrase{"in place", Neutral}
	}
	return Phrase{"replace", Neutral}
}

// replacesWindows tells what WMCO replaces a Machine for from what it does on the running instance.
func replacesWindows(p *result.PoolPlan) bool {
	return !strings.HasSuffix(p.Name, "/"+spec.BYOHSet) &&
		(slices.Contains(p.Causes, api.InputWindowsKey) || slices.Contains(p.Causes, api.InputWindowsUserData))
}

func kind(p *result.PoolPlan) Cell {
	switch {
	case p.Spurious > 0 && p.Wanted > 0:
		return Cell{Phrase: Phrase{"wanted+spurious", Bad}}
	case p.Spurious > 0:
		return Cell{Phrase: Phrase{"spurious", Bad}}
	case p.Nodes > 0:
		return plain("wanted")
	}
	return quiet("-")
}

func (f *fleet) note(p *result.PoolPlan) string {
	var notes []string
	add := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	neverBuilt := p.Created && p.ReplicasAfter == 0 // as when it is created paused
	add(p.LeftOut, "left out")
	add(p.Rolls == result.RollsRefused && p.Nodes > 0, "rolls for other causes")
	failed, unstarted := f.measured[p.Name].Metrics[record.FailedPools], f.measured[p.Name].Metrics[record.UnstartedPools]
	add(failed.Min > 0, "misses its deadline")
	add(failed.Min == 0 && failed.Max > 0, "may miss its deadline")
	add(unstarted.Min > 0, "never starts")
	add(unstarted.Min == 0 && unstarted.Max > 0, "may never start")
	add(f.worst(p, record.WorkloadOutageSeconds) > 0, "workload outage")
	add(f.worst(p, record.BudgetBreaches) > 0, "breaches a budget")
	add(p.Underway, "under way")
	add(len(p.TakenBack) > 0, "taken back")
	add(p.Created, "created")
	add(p.Deleted, "deleted")
	add(p.ReplicasAfter > p.Replicas, fmt.Sprintf("grows to %d", p.ReplicasAfter))
	add(p.ReplicasAfter < p.Replicas && !p.Deleted && !neverBuilt, fmt.Sprintf("shrinks to %d", p.ReplicasAfter))
	add(p.Paused, "paused")
	add(p.Upgrade == api.OnDelete && len(p.Causes) > 0, "on-delete")
	add(p.Blocked != "" && p.Rolls != result.RollsBlocked, "ends blocked")
	add(p.Rolls == result.RollsNo && len(p.Causes) > 0 && p.Replicas > 0, "new nodes only")
	return strings.Join(notes, ", ")
}
