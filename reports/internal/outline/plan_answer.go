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

// answer is what a plan leads with: how much rolls, when it finishes, what it costs, and what stands in the way.
func (f *fleet) answer() []Phrase {
	lines := slices.Concat([]Phrase{f.scope()}, f.finish(), []Phrase{f.down(), f.spare()}, f.obstacles(), f.workloads(), f.otherHarms())
	return slices.DeleteFunc(lines, func(p Phrase) bool { return p.Text == "" })
}

// named returns the names of the pools of which something holds.
func (f *fleet) named(holds func(*result.PoolPlan) bool) (names []string) {
	for i := range f.pools {
		if holds(&f.pools[i]) {
			names = append(names, f.pools[i].Name)
		}
	}
	return names
}

func (f *fleet) answered(rolls result.Rolls) []string {
	return f.named(func(p *result.PoolPlan) bool { return p.Rolls == rolls })
}

func (f *fleet) counted(m record.Metric) []string {
	return f.named(func(p *result.PoolPlan) bool { return f.worst(p, m) > 0 })
}

func (f *fleet) scope() Phrase {
	text := fmt.Sprintf("%s of %s will roll", human.Count(len(f.answered(result.RollsYes))), human.Plural(len(f.pools), "pool"))
	tone := Neutral
	spurious := f.named(func(p *result.PoolPlan) bool { return p.Rolls == result.RollsYes && p.Spurious > 0 })
	if len(spurious) > 0 {
		text, tone = text+fmt.Sprintf(", %s of them spuriously", human.Count(len(spurious))), Bad
	}
	for _, rolls := range []result.Rolls{result.RollsBlocked, result.RollsRefused, result.RollsUnknown} {
		if pools := f.answered(rolls); len(pools) > 0 {
			text += fmt.Sprintf("; %s %s", human.Count(len(pools)), rolls)
		}
	}
	if nodes := int(f.ran.Metrics[record.NodesDisrupted].Max); nodes > 0 {
		text += "; " + human.Plural(nodes, "node") + " replaced or updated"
	}
	if len(f.gaps) > 0 {
		text += "; other nodes may roll"
	}
	// A count alone, such as "0 of 1 pool will roll", would read as approval.
	switch {
	case len(f.answered(result.RollsRefused)) > 0:
		return Phrase{"the change would be refused: " + text, Bad}
	case len(f.answered(result.RollsUnknown))+len(f.gaps) > 0:
		return Phrase{"the answer is incomplete: " + text, cmp.Or(tone, Wary)}
	}
	return Phrase{text, tone}
}

// finish never quotes the fleet's finish_seconds if a pool is unfinished, since it is then the length of the run.
func (f *fleet) finish() []Phrase {
	var lines []Phrase
	finish := f.ran.Metrics[record.FinishSeconds]
	if f.Unfinished > 0 {
		lines = append(lines, f.neverFinishes())
		if end := f.End(); end > 0 {
			lines = append(lines, Phrase{Text: "the other pools finish " + f.when(end) + ", in the slowest seed"})
		}
	} else if finish.P95 > 0 {
		text := "the fleet finishes " + f.when(finish.P50)
		if f.ran.Seeds > 1 {
			text += " (p50), or " + f.when(finish.P95) + " (p95)"
		}
		lines = append(lines, Phrase{Text: text + f.proviso()})
	}
	pace := longest(f.pools, f.ran, f.unfinished)
	if peak := int(f.ran.Metrics[record.PeakRollingPools].Max); peak > 0 && pace != "" && len(f.pools) > 1 {
		pace += "; at most " + human.Plural(peak, "pool") + " rolling at once"
	}
	return append(lines, Phrase{Text: pace})
}

// proviso says what a time of finishing does not cover.
func (f *fleet) proviso() string {
	switch {
	case len(f.answered(result.RollsRefused)) > 0:
		return ", without the refused edits"
	case len(f.answered(result.RollsUnknown))+len(f.gaps) > 0:
		return ", as far as is known"
	}
	return ""
}

func (f *fleet) neverFinishes() Phrase {
	var always, sometimes, guessed, deferred int
	for i := range f.pools {
		p := &f.pools[i]
		ran := f.measured[p.Name]
		leastOften := ran.Metrics[record.Blocked].Min + ran.Metrics[record.Stuck].Min + ran.Metrics[record.UnstartedPools].Min
		switch {
		case !f.unfinished(p):
		case p.Rolls == result.RollsUnknown:
			guessed++
		case p.Blocked == "" && ran.Blocked != "" && f.worst(p, record.UnstartedPools) == 0:
			deferred++
		case leastOften > 0 || p.Rolls == result.RollsBlocked && ran.Blocked != p.Blocked:
			always++
		default:
			sometimes++
		}
	}
	switch {
	case always > 0:
		text := "the fleet never finishes: the change is left incomplete in " + human.Plural(always, "pool")
		if sometimes > 0 {
			text += ", and may be in " + human.Count(sometimes) + " more"
		}
		return Phrase{text, Bad}
	case sometimes > 0:
		return Phrase{"the fleet may never finish: " + human.Plural(sometimes, "pool") + " did not finish in at least one seed", Bad}
	case guessed > 0:
		return Phrase{"it is not known whether the fleet finishes: " + human.Plural(guessed, "pool") + " may be blocked", Wary}
	}
	return Phrase{"the upgrade is deferred in " + human.Plural(deferred, "pool") + ", which will not finish it", Wary}
}

// longest leaves out unfinished pools, whose time is only that of the run.
func longest(pools []result.PoolPlan, v *result.VariantResult, unfinished func(*result.PoolPlan) bool) string {
	which := "rollout"
	var ending result.Quantiles
	for i := range pools {
		if p := &pools[i]; unfinished(p) {
			which = "rollout that ends"
		} else {
			ending = result.Quantiles{P50: max(ending.P50, p.Rollout.P50), P95: max(ending.P95, p.Rollout.P95)}
		}
	}
	if which == "rollout" {
		ending = v.Metrics[record.RolloutSeconds].Quantiles
	}
	if ending.P95 == 0 {
		return ""
	}
	return fmt.Sprintf("the longest %s takes %s (p50) to %s (p95)", which, human.Seconds(ending.P50), human.Seconds(ending.P95))
}

// down says where the peak was counted, since no metric counts unavailable nodes across clusters.
func (f *fleet) down() Phrase {
	metric, where := record.PeakClusterUnavailable, "cluster"
	if !f.ran.Measured(metric) {
		metric, where = record.PeakUnavailable, "pool"
	}
	switch peak := int(f.ran.Metrics[metric].Max); {
	case peak > 0:
		return Phrase{Text: fmt.Sprintf("at most %s down at once in any one %s", human.Plural(peak, "node"), where)}
	case f.ran.Metrics[record.NodesDisrupted].Max > 0:
		return Phrase{Text: "0 nodes down at once, counted against each pool's replicas"}
	}
	return Phrase{}
}

// spareByType words each type's peak. The import marks the types that a dump does not show.
func spareByType(extras []result.ExtraMachines) (types []string) {
	nameless := 0
	for _, extra := range extras {
		peak := int(extra.Max)
		switch template, named := strings.CutPrefix(extra.InstanceType, "unknown:"); {
		case peak == 0:
		case named:
			types = append(types, fmt.Sprintf("%s of unknown type (template %s)", human.Count(peak), template))
		case strings.HasPrefix(extra.InstanceType, "unknown#"):
			nameless += peak
		default:
			types = append(types, human.Count(peak)+" "+cmp.Or(extra.InstanceType, "of no stated type"))
		}
	}
	if nameless > 0 {
		types = append(types, human.Count(nameless)+" of unknown type")
	}
	return types
}

func (f *fleet) spare() Phrase {
	if f.PeakSpare == 0 {
		if f.ran.Metrics[record.NodesDisrupted].Max > 0 {
			return Phrase{Text: "no spare machines needed"}
		}
		return Phrase{}
	}
	types := spareByType(f.ran.Extra)
	var each string
	if len(types) > 1 { // they need not add up
		each = ", each type at its own peak"
	}
	return Phrase{Text: fmt.Sprintf("at most %s at once in the fleet: %s",
		human.Plural(int(f.PeakSpare), "spare machine"), strings.Join(types, ", ")+each)}
}

// obstacles names the pools that need attention. Their reasons follow the table of pools.
func (f *fleet) obstacles() (lines []Phrase) {
	add := func(what string, pools []string, tone Tone) {
		if len(pools) > 0 {
			lines = append(lines, Phrase{what + ": " + human.List(pools, 3), tone})
		}
	}
	add("refused by the API server", f.answered(result.RollsRefused), Bad)
	add("blocked", f.named(func(p *result.PoolPlan) bool { return p.Blocked != "" && p.Rolls != result.RollsUnknown }), Bad)
	add("failed by missing a deadline, in at least one seed", f.counted(record.FailedPools), Bad)
	add("not started because the campaign halted, in at least one seed", f.counted(record.UnstartedPools), Bad)
	add("unknown, so these figures rest on guesses", f.answered(result.RollsUnknown), Wary)
	if len(lines)+len(f.gaps) == 0 {
		return []Phrase{{"nothing is blocked, refused or unknown", Good}}
	}
	return lines
}

// otherHarms keeps an answer from looking clean above a list of violations.
func (f *fleet) otherHarms() (lines []Phrase) {
	var rules []string
	for _, finding := range otherFindings(f.ran) {
		if finding.Metric != record.BudgetBreaches {
			rules = append(rules, finding.Rule())
		}
	}
	if len(rules) > 0 {
		lines = append(lines, Phrase{"other harms, listed below: " + human.List(rules, 5), Bad})
	}
	var missed []string
	for _, e := range f.ran.Expectations {
		if !e.Passed {
			missed = append(missed, Wanted(&e))
		}
	}
	if len(missed) > 0 {
		lines = append(lines, Phrase{"expectations not met: " + human.List(missed, 3), Bad})
	}
	return lines
}

func (f *fleet) workloads() (lines []Phrase) {
	if outage := f.ran.Metrics[record.WorkloadOutageSeconds]; outage.Max > 0 {
		lines = append(lines, Phrase{fmt.Sprintf("workload outages %s: up to %s with no Ready pod, summed over workloads",
			inSeeds(f.ran, outage.Affected.Seeds), human.Seconds(outage.Max)), Bad})
	}
	if breaches := f.ran.Metrics[record.BudgetBreaches]; breaches.Max > 0 {
		lines = append(lines, Phrase{fmt.Sprintf("disruption budgets breached %s: up to %s taken down past a budget",
			inSeeds(f.ran, breaches.Affected.Seeds), human.Plural(int(breaches.Max), "pod")), Bad})
	}
	return lines
}
