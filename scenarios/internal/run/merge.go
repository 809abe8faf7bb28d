package run

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/plan"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Part is one shard's result, and what errors are to call it.
type Part struct {
	File   string
	Result *result.Result
}

// Merge joins the shards of a run or a plan.
func Merge(parts []Part) (*result.Result, error) {
	shards, err := inOrder(parts)
	if err != nil {
		return nil, err
	}
	merged := newResult(shards[0].Version, result.Shard{})
	for s := range shards[0].Scenarios {
		mergeScenario(shards, s).appendTo(merged)
		for v := range merged.Scenarios[s].Variants {
			adopt(&merged.Scenarios[s].Variants[v], shards, s, v)
		}
	}
	if basis := plan.StoredIn(shards[0]); basis != nil {
		merged.Plan = basis.Plan(&merged.Scenarios[0])
	}
	if len(merged.Scenarios) > 0 && merged.Scenarios[0].Ranking != nil {
		if err := Minimize(merged, merged.Scenarios[0].Ranking.Metric); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// inOrder returns the results by shard index. It fails unless they are all the shards of the same work.
func inOrder(parts []Part) ([]*result.Result, error) {
	var files []ShardFile
	for _, p := range parts {
		if p.Result == nil {
			return nil, fmt.Errorf("%s: the result is nil", p.File)
		}
		files = append(files, ShardFile{File: p.File, Shard: p.Result.Shard})
	}
	if err := CheckParts(files); err != nil {
		return nil, err
	}
	shards := make([]*result.Result, len(parts))
	for _, p := range parts {
		s := p.Result.Shard
		if err := checkComplete(p.Result); err != nil {
			return nil, fmt.Errorf("%s: shard %s %w", p.File, s, err)
		}
		if difference := mismatch(p.Result, parts[0].Result); difference != "" {
			return nil, fmt.Errorf("%s: shard %s does not match %s: %s", p.File, s, parts[0].File, difference)
		}
		shards[s.Index] = p.Result
	}
	return shards, nil
}

// mergeScenario tallies the shards' runs in the order in which one machine would have.
func mergeScenario(shards []*result.Result, s int) *tally {
	described := shards[0].Scenarios[s]
	described.File = stored(shards[0])[s].File
	t := newTally(described, true, false)
	for i := 0; ; i++ {
		// Seeds are dealt to the shards in turn.
		part, place := shards[i%len(shards)], i/len(shards)
		row := make([]*record.Outcome, len(described.Variants))
		var last *result.RunResult
		for v := range row {
			if runs := part.Scenarios[s].Variants[v].Runs; place < len(runs) {
				last = &runs[place]
				row[v] = outcomeOf(last, &stored(part)[s].Runs[v][place])
			}
		}
		if last == nil {
			return t
		}
		t.add(last.Seed, row)
	}
}

// adopt takes from the shards' summaries of a variant what their stored runs do not say: how the pools
// ended, and which metrics were measured at all. One that a shard lacks was tallied as zero, and must go.
func adopt(merged *result.VariantResult, shards []*result.Result, scenario, variant int) {
	for i := range merged.Pools {
		merged.Pools[i].End = nil
	}
	for _, r := range shards {
		part := &r.Scenarios[scenario].Variants[variant]
		if len(part.Runs) == 0 {
			continue
		}
		maps.DeleteFunc(merged.Metrics, func(m record.Metric, _ result.Summary) bool { return !part.Measured(m) })
		for i := range merged.Pools {
			pool := &merged.Pools[i]
			maps.DeleteFunc(pool.Metrics, func(m record.Metric, _ result.Range) bool { return !part.Measured(m) })
			pool.End = worseEnd(pool.End, part.Pools[i].End)
		}
	}
}

// stored returns what a shard holds for the merge, by scenario.
func stored(r *result.Result) []shard.Scenario { return private.Get[[]shard.Scenario](r) }

func extrasOf(o *record.Outcome) shard.Run {
	extras := shard.Run{Strikes: o.Strikes, Extra: o.Extra, Pools: make([]shard.Pool, len(o.Pools))}
	for i := range o.Pools {
		extras.Pools[i] = shard.Pool{Values: slices.Clone(o.Pools[i].Metrics[:]), Causes: o.Pools[i].Causes}
	}
	return extras
}

// outcomeOf puts a stored run together again, as far as a tally reads it.
func outcomeOf(run *result.RunResult, extras *shard.Run) *record.Outcome {
	o := &record.Outcome{Metrics: run.Metrics, Strikes: extras.Strikes, Extra: extras.Extra}
	o.Digest, _ = strconv.ParseUint(run.Digest, 16, 64) // checkRuns has parsed it
	o.Pools = make([]record.Pool, len(extras.Pools))
	for i, pool := range extras.Pools {
		copy(o.Pools[i].Metrics[:], pool.Values)
		o.Pools[i].Causes = pool.Causes
	}
	for _, f := range run.Findings {
		at := time.Duration(math.Round(f.AtSeconds*1000)) * time.Millisecond
		o.Findings = append(o.Findings, record.Finding{
			Metric: f.Metric, At: at, Pool: f.Pool, Object: f.Object, Message: f.Message, Reason: f.Reason,
		})
	}
	return o
}
