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

// A Plan is what a report says of a fleet's plan.
type Plan struct {
	Title, Description string
	Variants           []VariantPlan
	Assumed            List
	Ending             []Phrase
}

// A VariantPlan is a table by pool, and what it has no room for.
type VariantPlan struct {
	Title string // empty if there is one variant
	Table Table
	Lists []List
}

// A List is sentences under a title. It is not shown if it has none.
type List struct {
	Title string
	Items []string
	Tone  Tone
}

// PlanLabels is how many of a plan's first columns hold words. So does its last.
const PlanLabels = 4

// PlanOf words a result of one scenario that has a plan.
func PlanOf(r *result.Result) Plan {
	s := &r.Scenarios[0]
	plan := Plan{
		Title: fmt.Sprintf("Plan for %s (%s)", s.Name, Seeds(s)), Description: human.Prose(s.Description),
		Assumed: List{Title: "Assumed", Items: slices.Concat(r.Plan.Assumed, Notes(s))},
	}
	for _, p := range r.Plan.Variants {
		v := &s.Variants[slices.IndexFunc(s.Variants, func(v result.VariantResult) bool { return v.Name == p.Name })]
		out := VariantPlan{Table: planTable(p.Pools), Lists: slices.Concat(
			[]List{totals(p.Pools, r.Plan.Unknown, v)}, explanations(p.Pools, r.Plan.Unknown), []List{harms(v), failures(s, v)})}
		if len(s.Variants) > 1 {
			out.Title = "Variant " + p.Name
		}
		plan.Variants = append(plan.Variants, out)
	}
	plan.Ending = slices.DeleteFunc([]Phrase{Conclusion(r), {Caveat(r), Wary}}, func(p Phrase) bool { return p.Text == "" })
	return plan
}

func planTable(pools []result.PoolPlan) Table {
	t := Table{
		Header:  []string{"pool", "rolls", "cause", "kind", "nodes", "p50", "p95", "down", "extra", "note"},
		Caption: "Nodes: replaced or updated, of the pool's size. Down and extra: the most nodes unavailable, and machines above replicas, at once in any seed.",
	}
	for _, p := range pools {
		row := []Cell{plain(p.Name), {Phrase: answer(&p)}, orDash(strings.Join(p.Causes, ", ")), kind(&p)}
		if p.Nodes > 0 {
			row = append(row, plain(fmt.Sprintf("%d/%d", p.Nodes, p.Replicas)), timeOf(&p, p.Rollout.P50), timeOf(&p, p.Rollout.P95))
		} else if p.LeftOut || p.Rolls == result.RollsUnknown {
			row = append(row, quiet("?"), quiet("?"), quiet("?"))
		} else {
			row = append(row, quiet(fmt.Sprintf("0/%d", p.Replicas)), quiet("-"), quiet("-"))
		}
		for _, n := range []int{p.PeakUnavailable, p.ExtraMachines} {
			if n == 0 && p.Nodes == 0 {
				row = append(row, quiet("-"))
			} else {
				row = append(row, plain(human.Count(n)))
			}
		}
		t.Rows = append(t.Rows, append(row, plain(note(&p))))
	}
	return t
}

func orDash(text string) Cell {
	if text == "" {
		return quiet("-")
	}
	return plain(text)
}

// timeOf has no figure for a rollout that does not end.
func timeOf(p *result.PoolPlan, seconds float64) Cell {
	if p.Blocked != "" || seconds == 0 {
		return quiet("-")
	}
	return plain(human.Seconds(seconds))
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

func note(p *result.PoolPlan) string {
	var notes []string
	add := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	neverBuilt := p.Created && p.ReplicasAfter == 0 // as when it is created paused
	add(p.LeftOut, "left out")
	add(p.Rolls == result.RollsRefused && p.Nodes > 0, "rolls for other causes")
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

func totals(pools []result.PoolPlan, gaps []result.Unknown, v *result.VariantResult) List {
	count := map[result.Rolls]int{}
	var spurious int
	for _, p := range pools {
		count[p.Rolls]++
		if p.Rolls == result.RollsYes && p.Spurious > 0 {
			spurious++
		}
	}
	summary := fmt.Sprintf("%s of %s will roll", human.Count(count[result.RollsYes]), human.Plural(len(pools), "pool"))
	if spurious > 0 {
		summary += fmt.Sprintf(", %s of them spuriously", human.Count(spurious))
	}
	for _, rolls := range []result.Rolls{result.RollsBlocked, result.RollsRefused, result.RollsUnknown} {
		if count[rolls] > 0 {
			summary += fmt.Sprintf("; %s %s", human.Count(count[rolls]), rolls)
		}
	}
	if len(gaps) > 0 {
		summary += "; other nodes may roll"
	}
	// A count alone, such as "0 of 1 pool will roll", would read as approval.
	switch {
	case count[result.RollsRefused] > 0:
		summary = "the change would be refused: " + summary
	case count[result.RollsUnknown]+len(gaps) > 0:
		summary = "the answer is incomplete: " + summary
	}
	list := List{Title: "Fleet", Items: []string{summary}}
	if nodes := v.Metrics[record.NodesDisrupted].Max; nodes > 0 {
		list.Items = append(list.Items, human.Plural(int(nodes), "node")+" replaced or updated"+longest(pools, v))
	}
	var types []string
	for _, extra := range v.Extra {
		if extra.Max > 0 {
			types = append(types, fmt.Sprintf("%s %s", human.Count(int(extra.Max)), cmp.Or(extra.InstanceType, "of no stated type")))
		}
	}
	if peak := int(v.Metrics[record.PeakExtraMachines].Max); peak > 0 {
		list.Items = append(list.Items, fmt.Sprintf("at most %s at once; by instance type, %s", human.Plural(peak, "extra machine"), strings.Join(types, ", ")))
	}
	if count[result.RollsUnknown] > 0 {
		list.Items = append(list.Items, "these figures rest on guesses for the unknown pools")
	}
	return list
}

// longest leaves out blocked pools, whose time is only that of the run.
func longest(pools []result.PoolPlan, v *result.VariantResult) string {
	which, p50, p95 := "rollout", v.Metrics[record.RolloutSeconds].P50, v.Metrics[record.RolloutSeconds].P95
	if slices.ContainsFunc(pools, func(p result.PoolPlan) bool { return p.Blocked != "" }) {
		which, p50, p95 = "rollout that ends", 0, 0
		for _, p := range pools {
			if p.Blocked == "" {
				p50, p95 = max(p50, p.Rollout.P50), max(p95, p.Rollout.P95)
			}
		}
	}
	if p95 == 0 {
		return ""
	}
	return fmt.Sprintf("; the longest %s takes %s (p50) to %s (p95)", which, human.Seconds(p50), human.Seconds(p95))
}

// explanations says once what several pools have in common.
func explanations(pools []result.PoolPlan, gaps []result.Unknown) []List {
	var edits, refused, blocked, unknown, notes reasons
	for _, p := range pools {
		for _, e := range p.Edits {
			edits.add(Edit(e), p.Name)
		}
		if p.Refused != "" {
			refused.add(p.Refused, p.Name)
		}
		if p.Condition != "" {
			blocked.add(strings.TrimSuffix(p.Blocked, ".")+". The cluster will show "+p.Condition, p.Name)
		} else if p.Blocked != "" {
			blocked.add(p.Blocked, p.Name)
		}
		for _, u := range p.Unknown {
			unknown.add(unsettled(u), p.Name)
		}
		for _, note := range Remarks(&p) {
			notes.add(note, p.Name)
		}
	}
	unknowns := unknown.items()
	for _, gap := range gaps {
		unknowns = append(unknowns, unsettled(gap))
	}
	return []List{
		{"Edits", edits.items(), Neutral}, {"Refused", refused.items(), Bad}, {"Blocked", blocked.items(), Neutral},
		{"Unknown", unknowns, Neutral}, {"Notes", notes.items(), Neutral},
	}
}

// Remarks returns a pool's notes, after one on what was taken back.
func Remarks(p *result.PoolPlan) []string {
	if len(p.TakenBack) == 0 {
		return p.Notes
	}
	const takenBack = "the change of %s is taken back, so no node ends up with it; a node that had it by then counts twice"
	return append([]string{fmt.Sprintf(takenBack, human.List(p.TakenBack, 5))}, p.Notes...)
}

func unsettled(u result.Unknown) string { return u.Why + ". To settle it, " + u.Supply }

// Edit words an edit: "spec.arch: amd64 → arm64 in NodePool clusters/workers".
func Edit(e result.Edit) string {
	switch {
	case e.Field == "":
		return e.Object + " changes"
	case e.From == "" && e.To == "":
		return e.Field + " changes in " + e.Object
	}
	return fmt.Sprintf("%s: %s → %s in %s", e.Field, cmp.Or(e.From, "(none)"), cmp.Or(e.To, "(none)"), e.Object)
}

type reasons struct {
	order []string
	pools map[string][]string
}

func (r *reasons) add(reason, pool string) {
	if r.pools == nil {
		r.pools = map[string][]string{}
	}
	if r.pools[reason] == nil {
		r.order = append(r.order, reason)
	}
	r.pools[reason] = append(r.pools[reason], pool)
}

func (r *reasons) items() (items []string) {
	for _, reason := range r.order {
		items = append(items, human.List(r.pools[reason], 5)+": "+reason)
	}
	return items
}

// harms gives the first finding of each harm that the table does not show.
func harms(v *result.VariantResult) List {
	list := List{Title: "Other harms", Tone: Bad}
	seen := map[string]bool{record.SpuriousRollouts.String(): true, record.Blocked.String(): true}
	for _, f := range v.Findings {
		if !seen[f.Rule()] {
			seen[f.Rule()] = true
			list.Items = append(list.Items, fmt.Sprintf("%s %s, first in %s: %s",
				f.Rule(), inSeeds(v, SummaryOf(v, f.Rule()).Affected.Seeds), f.Pool, f.Message))
		}
	}
	return list
}

func failures(s *result.ScenarioResult, v *result.VariantResult) List {
	list := List{Title: "FAILED", Tone: Bad}
	for _, e := range v.Expectations {
		if !e.Passed {
			list.Items = append(list.Items, "wanted "+Wanted(&e)+"; "+Failure(s, v, &e).Text)
		}
	}
	return list
}
