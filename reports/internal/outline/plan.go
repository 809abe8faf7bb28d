package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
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

// A VariantPlan is the plan under one variant. Every format shows its parts in this order.
type VariantPlan struct {
	Title  string // empty if there is one variant
	Answer []Phrase
	Waves  Table // not shown if it has no rows
	Last   List
	Pools  PoolTable
	Lists  []List // what the table of pools has no room for
}

// A List is sentences under a title. It is not shown if it has none.
type List struct {
	Title string
	Items []string
	Tone  Tone
}

// PlanOf words a result of one scenario that has a plan.
func PlanOf(r *result.Result) Plan {
	s := &r.Scenarios[0]
	plan := Plan{
		Title: fmt.Sprintf("Plan for %s (%s)", s.Name, Seeds(s)), Description: human.Prose(s.Description),
		Assumed: List{Title: "Assumed", Items: slices.Concat(r.Plan.Assumed, Notes(s))},
	}
	for i := range r.Plan.Variants {
		plan.Variants = append(plan.Variants, VariantPlanOf(r, &r.Plan.Variants[i]))
	}
	plan.Ending = slices.DeleteFunc([]Phrase{Conclusion(r), {Caveat(r), Wary}}, func(p Phrase) bool { return p.Text == "" })
	return plan
}

// VariantPlanOf words one of the variants of a result's plan.
func VariantPlanOf(r *result.Result, p *result.VariantPlan) VariantPlan {
	s, f := &r.Scenarios[0], fleetOf(r, p)
	out := VariantPlan{
		Answer: f.answer(), Waves: f.waveTable(), Last: f.lastToFinish(), Pools: f.poolTable(),
		Lists: slices.Concat([]List{failures(s, f.ran), harms(f.ran)}, explanations(p.Pools, r.Plan.Unknown)),
	}
	if len(s.Variants) > 1 {
		out.Title = "Variant " + p.Name
	}
	return out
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
		{"Refused", refused.items(), Bad}, {"Blocked", blocked.items(), Wary}, {"Unknown", unknowns, Wary},
		{"Edits", edits.items(), Neutral}, {"Notes", notes.items(), Neutral},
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

// otherFindings returns the first finding of each harm that the table does not show.
func otherFindings(v *result.VariantResult) (first []result.Finding) {
	seen := map[string]bool{record.SpuriousRollouts.String(): true, record.Blocked.String(): true}
	for _, f := range v.Findings {
		if !seen[f.Rule()] {
			seen[f.Rule()] = true
			first = append(first, f)
		}
	}
	return first
}

func harms(v *result.VariantResult) List {
	list := List{Title: "Other harms", Tone: Bad}
	for _, f := range otherFindings(v) {
		list.Items = append(list.Items, fmt.Sprintf("%s %s, first in %s: %s",
			f.Rule(), inSeeds(v, SummaryOf(v, f.Rule()).Affected.Seeds), f.Pool, f.Message))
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
