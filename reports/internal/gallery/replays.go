package gallery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/chart"
	"github.com/rollsim/rollsim/reports/internal/narrate"
	"github.com/rollsim/rollsim/scenarios/result"
)

// replays draws one pool in one seed: its counts in all variants, and a timeline for each.
func (g gallery) replays(all []result.Replay) []Plot {
	var replays []result.Replay
	for _, r := range all {
		same := func(o result.Replay) bool { return o.Variant.Name == r.Variant.Name }
		if r.Scenario.Name == g.s.Name && r.Scenario.File == g.s.File && !slices.ContainsFunc(replays, same) {
			replays = append(replays, r)
		}
	}
	if len(replays) == 0 {
		return nil
	}
	f, why := chooseFocus(replays)
	if replays[0].Excerpt {
		why = ", run on its own because the fleet is too large to trace. Among the others its times may differ"
	}
	caption := fmt.Sprintf("Seed %d, %s%s.", replays[0].Seed, f, why)
	var histories []chart.History
	var timelines []Plot
	for _, r := range replays {
		h := f.history(r.Outcome)
		h.Marks = narrate.Marks(r)
		h.Variant = Variant(g.s, r.Variant.Name, r.Variant.Base)
		histories = append(histories, h)
		index := slices.IndexFunc(g.s.Variants, func(v result.VariantResult) bool { return v.Name == h.Name })
		timelines = append(timelines, Plot{numbered("timeline", index, h.Name), chart.Timeline(g.title("timeline of "+h.Name), caption, h)})
	}
	return append([]Plot{{"nodes", chart.Nodes(g.title("nodes over time"), caption, histories)}}, timelines...)
}

// A focus is what shares one limit: a pool, or all the sets of a Windows cluster.
type focus struct {
	pool    string
	windows bool
}

func cluster(pool string) string {
	name, _, _ := strings.Cut(pool, "/")
	return name
}

func (f focus) String() string {
	if f.windows {
		return "Windows cluster " + cluster(f.pool)
	}
	return "pool " + f.pool
}

func (f focus) holds(pool string) bool {
	return pool == f.pool || f.windows && cluster(pool) == cluster(f.pool)
}

// chooseFocus takes the pool of the first finding, or else the one with most nodes disrupted.
func chooseFocus(replays []result.Replay) (f focus, why string) {
	outcome, most := replays[0].Outcome, int64(-1)
	for _, r := range replays {
		for i := range r.Outcome.Pools {
			if pool := &r.Outcome.Pools[i]; pool.Metrics[record.NodesDisrupted] > most {
				outcome, f.pool, most, why = r.Outcome, pool.Name, pool.Metrics[record.NodesDisrupted], ", which has the most nodes disrupted"
			}
		}
	}
	if i := slices.IndexFunc(replays, func(r result.Replay) bool { return len(r.Outcome.Findings) > 0 }); i >= 0 {
		outcome = replays[i].Outcome
		f.pool, why = outcome.Findings[0].Pool, ", where the report's first finding is"
	}
	if len(outcome.Pools) == 1 {
		why = ""
	}
	f.windows = slices.ContainsFunc(outcome.Trace.Levels, func(l record.Level) bool { return l.Pool == f.pool && l.MaxSurge < 0 })
	return f, why
}

func (f focus) history(outcome *record.Outcome) chart.History {
	h := chart.History{End: outcome.End, Thinned: slices.ContainsFunc(outcome.Trace.Thinned, f.holds)}
	for _, span := range outcome.Trace.Spans {
		if f.holds(span.Pool) {
			h.Spans = append(h.Spans, span)
		}
	}
	for _, finding := range outcome.Findings {
		if f.holds(finding.Pool) {
			h.Findings = append(h.Findings, finding)
		}
	}
	var total record.Level
	latest := map[string]record.Level{}
	for _, l := range outcome.Trace.Levels {
		if !f.holds(l.Pool) {
			continue
		}
		before := latest[l.Pool]
		latest[l.Pool] = l
		total = record.Level{
			At: l.At, MaxUnavailable: l.MaxUnavailable, MaxSurge: l.MaxSurge,
			Replicas: total.Replicas + l.Replicas - before.Replicas, Available: total.Available + l.Available - before.Available,
			Surge: total.Surge + l.Surge - before.Surge, Outdated: total.Outdated + l.Outdated - before.Outdated,
		}
		if last := len(h.Levels) - 1; last >= 0 && h.Levels[last].At == l.At {
			h.Levels = h.Levels[:last] // it lasted no time
		}
		h.Levels = append(h.Levels, total)
	}
	return h
}
