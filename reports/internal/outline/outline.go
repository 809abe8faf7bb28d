// Package outline decides what a report says about a result, in plain text that
// the terminal, Markdown and HTML each lay out and escape in their own way.
package outline

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Tone says whether words bring good news or bad.
type Tone string

// The tones.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Bad     Tone = "bad"
	Wary    Tone = "wary"
	Quiet   Tone = "quiet"
)

// A Phrase is words with a tone.
type Phrase struct {
	Text string
	Tone Tone
}

// Caveat says that a result does not hold all of its seeds, or is empty if it does.
func Caveat(r *result.Result) string {
	switch {
	case r.Partial && len(r.Scenarios) == 0:
		return "Partial result: interrupted before any seed finished."
	case r.Partial:
		return "Partial result: the run was interrupted, and only the finished seeds are counted."
	case r.Shard.Count > 1:
		return fmt.Sprintf("Shard %d/%d only: \"sim merge\" joins the shards and judges all the seeds.", r.Shard.Index, r.Shard.Count)
	}
	return ""
}

// Conclusion sums up the expectations of the whole result. It is empty if there are none.
func Conclusion(r *result.Result) Phrase {
	if len(r.Scenarios) > 0 && r.Scenarios[0].Ranking != nil {
		return rankedConclusion(r)
	}
	var total, failed int
	var where []string
	for _, s := range r.Scenarios {
		before := failed
		for _, v := range s.Variants {
			total += len(v.Expectations)
			for _, e := range v.Expectations {
				if !e.Passed {
					failed++
				}
			}
		}
		if failed > before {
			where = append(where, s.Name)
		}
	}
	all := human.Plural(total, "expectation")
	switch {
	case total == 0:
		return Phrase{}
	case failed > 0:
		return Phrase{fmt.Sprintf("%s of %s failed, in %s.", human.Count(failed), all, human.List(where, 5)), Bad}
	case Caveat(r) != "":
		return Phrase{fmt.Sprintf("None of %s has failed so far.", all), Wary}
	}
	return Phrase{fmt.Sprintf("%s of %s met.", human.Count(total), all), Good}
}

// Seeds says which seeds the scenario's variants ran.
func Seeds(s *result.ScenarioResult) string {
	if len(s.Variants) == 0 {
		return "no seed"
	}
	bySeeds := func(a, b result.VariantResult) int { return a.Seeds - b.Seeds }
	least, most := slices.MinFunc(s.Variants, bySeeds), slices.MaxFunc(s.Variants, bySeeds)
	switch {
	case least.Seeds != most.Seeds:
		return human.Count(least.Seeds) + " to " + human.Plural(most.Seeds, "seed")
	case most.Seeds < most.PlannedSeeds:
		return human.Count(most.Seeds) + " of " + human.Plural(most.PlannedSeeds, "seed")
	case most.Seeds == 1:
		return fmt.Sprintf("seed %d", most.FirstSeed)
	}
	return human.Plural(most.Seeds, "seed")
}

// Status says how a variant's expectations fared. It is empty if there are none.
func Status(v *result.VariantResult) Phrase {
	switch {
	case !v.Passed:
		return Phrase{"FAILED", Bad}
	case len(v.Expectations) == 0 || v.Seeds == 0:
		return Phrase{}
	case v.Seeds < v.PlannedSeeds:
		return Phrase{"ok so far", Wary}
	}
	return Phrase{"as expected", Quiet}
}

// Verdict says in a line which harm a variant does, naming at most so many kinds.
func Verdict(v *result.VariantResult, kinds int) Phrase {
	if v.Seeds == 0 {
		return Phrase{"no seed ran", Quiet}
	}
	affected := v.Metrics[record.Violations].Affected
	var others []string
	for _, m := range record.Metrics() {
		if seeds := v.Metrics[m].Affected.Seeds; seeds > 0 && isLesserHarm(m) {
			others = append(others, m.String()+" "+inSeeds(v, seeds))
		}
	}
	switch {
	case affected.Seeds > 0:
		return Phrase{tally(v, kinds), Bad}
	case len(others) > 0:
		return Phrase{"no violation, but " + strings.Join(others, "; "), Wary}
	case v.Seeds == 1:
		return Phrase{"no violation in this one seed", Good}
	}
	return Phrase{fmt.Sprintf("no violation in %s (95%% bound: %s)", human.Plural(v.Seeds, "seed"), human.Percent(affected.Interval.High)), Good}
}

func inSeeds(v *result.VariantResult, n int) string {
	return "in " + human.Count(n) + " of " + human.Plural(v.Seeds, "seed")
}

// mostKinds is as many kinds of violation as a sentence can name.
const mostKinds = 4

// tally names the commonest kinds of violation first, each with its own number of seeds.
func tally(v *result.VariantResult, kinds int) string {
	seeds := func(rule string) int { return SummaryOf(v, rule).Affected.Seeds }
	found := Broken(*v)
	slices.SortStableFunc(found, func(a, b string) int { return seeds(b) - seeds(a) })
	if len(found) == kinds+1 {
		kinds++ // to name it is as short as to count it
	}
	named := found[:min(kinds, len(found))]
	var clauses, alike []string
	for i, rule := range named {
		alike = append(alike, rule)
		if i+1 < len(named) && seeds(named[i+1]) == seeds(rule) {
			continue
		}
		where := "in " + human.Count(seeds(rule))
		if clauses == nil {
			where = inSeeds(v, seeds(rule))
		}
		clauses, alike = append(clauses, human.List(alike, kinds)+" "+where), nil
	}
	if rest := len(found) - len(named); rest > 0 {
		clauses = append(clauses, "and "+human.Count(rest)+" other kinds of violation")
	}
	return strings.Join(clauses, "; ")
}

// An Item is something that went wrong, and the command that shows more of it.
type Item struct {
	Title, Text string
	Command     []string
}

func command(verb string, s *result.ScenarioResult, v *result.VariantResult, seed uint64) []string {
	args := s.Replay(v, seed)
	args[0] = cmp.Or(args[0], s.Name) // a stored result has no path
	onEngine := slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Engine != "" })
	return append([]string{Program(onEngine), verb}, args...)
}

// Program names the program that can repeat a run. Plain sim has no engine, so for
// a run on one it is the program that is running, unless that is a test.
func Program(onEngine bool) string {
	if name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); onEngine && !strings.HasSuffix(name, ".test") {
		return name
	}
	return "sim"
}

// Wanted words an expectation, exactly.
func Wanted(e *result.ExpectationResult) string {
	var text string
	switch {
	case e.Max == nil:
		text = fmt.Sprintf("%s at least %s", e.Rule(), exact(e.Metric, e.Min))
	case *e.Max == e.Min:
		text = fmt.Sprintf("%s = %s", e.Rule(), exact(e.Metric, e.Min))
	case e.Min <= 0:
		text = fmt.Sprintf("%s at most %s", e.Rule(), exact(e.Metric, *e.Max))
	default:
		text = fmt.Sprintf("%s from %s to %s", e.Rule(), exact(e.Metric, e.Min), exact(e.Metric, *e.Max))
	}
	if e.Pools != "" {
		text += " in each pool of " + e.Pools
	}
	if e.Share < 1 {
		text += " in at least " + strconv.FormatFloat(e.Share*100, 'g', 6, 64) + "% of seeds"
	}
	return text
}

// exact never rounds, since "wanted 30m, got 30m" would help nobody.
func exact(m record.Metric, x float64) string {
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if m.IsSeconds() && x >= 60 {
		text += " (" + human.Seconds(x) + ")"
	}
	return text
}

// Failure words an expectation that failed.
func Failure(s *result.ScenarioResult, v *result.VariantResult, e *result.ExpectationResult) Item {
	got := fmt.Sprintf("got %s in seed %d", exact(e.Metric, e.Miss.Got), e.Miss.Seed)
	if e.Miss.Pool != "" {
		got += ", pool " + e.Miss.Pool
	}
	if v.Seeds > 1 {
		got += "; met " + inSeeds(v, e.Met)
	}
	return Item{v.Name + ": wanted " + Wanted(e), got, command("run", s, v, e.Miss.Seed)}
}

// Failures lists the expectations that failed. Once a point of a ranked sweep qualifies, the others' are no failures.
func Failures(s *result.ScenarioResult) []Item {
	if s.Ranking != nil && len(s.Ranking.Excluded) < len(s.Variants) {
		return nil
	}
	var items []Item
	for i := range s.Variants {
		v := &s.Variants[i]
		for _, e := range v.Expectations {
			if !e.Passed {
				items = append(items, Failure(s, v, &e))
			}
		}
	}
	return items
}

// Findings returns at most limit findings, each the first of its rule in its variant, and how
// many such are left. Rules that have not been seen come first, then variants that have not.
func Findings(s *result.ScenarioResult, limit int) (items []Item, rest int) {
	type candidate struct {
		Item
		order, staleness int
	}
	var all []candidate
	byRule, byVariant := map[string]int{}, map[string]int{}
	seen := map[[2]string]bool{} // the points of a sweep count as one variant
	for _, v := range BestFirst(s) {
		for _, f := range v.Findings {
			kind := [2]string{v.Base, f.Rule()}
			if seen[kind] {
				continue
			}
			at := human.Clock(time.Duration(f.AtSeconds * float64(time.Second)))
			title := fmt.Sprintf("%s: %s at %s, %s", v.Name, f.Rule(), at, Place(f.Pool, f.Object))
			item := Item{title, f.Message, command("explain", s, v, f.Seed)}
			all = append(all, candidate{item, len(all), 2*byRule[f.Rule()] + byVariant[v.Base]})
			seen[kind] = true
			byRule[f.Rule()]++
			byVariant[v.Base]++
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return a.staleness - b.staleness })
	chosen := all[:min(limit, len(all))]
	slices.SortFunc(chosen, func(a, b candidate) int { return a.order - b.order })
	for _, c := range chosen {
		items = append(items, c.Item)
	}
	return items, len(all) - len(chosen)
}

// Place names a finding's object as "sim explain --object" takes it, since like pools have like Secrets.
func Place(pool, object string) string {
	if pool == "" || pool == object {
		return object
	}
	return pool + "/" + object
}

// Notes names what the result leans on.
func Notes(s *result.ScenarioResult) []string {
	var notes []string
	if len(s.Assumptions) > 0 {
		notes = append(notes, "Assumes "+strings.Join(s.Assumptions, ", ")+", which upstream's source does not bear out.")
	}
	notes = append(notes, engineNotes(s)...)
	if names := Invariants(s.Variants); len(names) > 0 {
		notes = append(notes, "Invariants checked: "+strings.Join(names, ", ")+".")
	}
	if len(s.GuessedTiming) > 0 {
		notes = append(notes, "Guessed durations, which [timing] can set: "+strings.Join(s.GuessedTiming, ", ")+".")
	}
	return notes
}

// engineNotes says which variants ran on each engine other than the model.
func engineNotes(s *result.ScenarioResult) (notes []string) {
	variants := map[string][]string{}
	for _, v := range s.Variants {
		if v.Engine != "" {
			variants[v.Engine] = append(variants[v.Engine], v.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		notes = append(notes, fmt.Sprintf("The engine %s ran Cluster API's controllers in %s.", name, human.List(variants[name], 5)))
	}
	return notes
}
