package run

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

// heldByUser reports whether a finding is of a pool that waits only because its user told it to.
func heldByUser(metric record.Metric, reason record.Reason) bool {
	holds := []record.Reason{record.Paused, record.OnDelete, record.UpgradeDeferred, record.UpgradeHeld}
	return metric == record.Blocked && slices.Contains(holds, reason)
}

// othersFinish returns the seconds in which the pools that no user holds finished, or nil if none is held.
// The names come from pools, since an outcome that was put together from a shard has none.
func othersFinish(o *record.Outcome, pools []result.PoolResult) *float64 {
	held := map[string]bool{}
	for i := range o.Findings {
		if f := &o.Findings[i]; heldByUser(f.Metric, f.Reason) {
			held[f.Pool] = true
		}
	}
	if len(held) == 0 {
		return nil
	}
	var last int64
	for i := range o.Pools {
		if !held[pools[i].Name] {
			last = max(last, o.Pools[i].Metrics[record.FinishSeconds])
		}
	}
	return new(float64(last) / 1000)
}

// heldThroughout returns the pools that their users hold in every seed of every point that reaches them.
// It returns none if the other pools cannot rank the points by the metric.
func heldThroughout(s *result.ScenarioResult, metric record.Metric) (names []string) {
	held, free := map[string]bool{}, map[string]bool{}
	othersWork := false
	for i := range s.Variants {
		v := &s.Variants[i]
		seeds := map[string]int{}
		for _, run := range v.Runs {
			for _, f := range run.Findings {
				if heldByUser(f.Metric, f.Reason) {
					seeds[f.Pool]++
					othersWork = othersWork || run.FinishSecondsWithoutHeld != nil && *run.FinishSecondsWithoutHeld > 0
				}
			}
		}
		for _, p := range v.Pools {
			switch {
			case v.Seeds == 0 || unreached(&p):
			case seeds[p.Name] < v.Seeds:
				free[p.Name] = true
			case metric != record.FinishSeconds && unitOf(metric) != 1 && p.Metrics[metric].Max > 0:
				return nil // the time that it adds may only be the length of the run
			default:
				held[p.Name] = true
			}
		}
	}
	for name := range held {
		if othersWork && !free[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func unreached(p *result.PoolResult) bool { return p.End != nil && p.End.Unreached }

const setAsideNote = "finish_seconds and the choice of a point leave out the pools that their users hold at every point, and that never finish: "

// setAside marks the pools that the ranking leaves out, and undoes what an earlier ranking did.
// A shard keeps its figures, since another's seeds may yet show that a pool is not always held.
func setAside(s *result.ScenarioResult, names []string, sharded bool) {
	before := len(s.Warnings)
	s.Warnings = slices.DeleteFunc(s.Warnings, func(w string) bool { return strings.HasPrefix(w, setAsideNote) })
	for i := range s.Variants {
		for j := range s.Variants[i].Pools {
			p := &s.Variants[i].Pools[j]
			_, p.SetAside = slices.BinarySearch(names, p.Name)
		}
	}
	switch {
	case len(names) > 0 && !sharded:
		const most = 5
		list := strings.Join(names[:min(most, len(names))], ", ")
		if len(names) > most {
			list += fmt.Sprintf(" and %d more", len(names)-most)
		}
		s.Warnings = append(s.Warnings, setAsideNote+list)
		sumUpFinish(s, true)
	case len(s.Warnings) < before:
		sumUpFinish(s, false)
	}
}

// sumUpFinish makes each point's summary of finish_seconds again. The runs keep the whole fleet's figure.
func sumUpFinish(s *result.ScenarioResult, withoutHeld bool) {
	first := s.Variants[0].Runs
	for i := range s.Variants {
		v := &s.Variants[i]
		var finish metricTally
		for j := range v.Runs {
			value := rankedValue(&v.Runs[j], record.FinishSeconds, withoutHeld)
			finish.values.Add(value)
			finish.histogram.Add(value)
			if i > 0 && j < len(first) {
				finish.differences.Add(value - rankedValue(&first[j], record.FinishSeconds, withoutHeld))
			}
		}
		if v.Seeds > 0 {
			v.Metrics[record.FinishSeconds] = finish.summary(unitOf(record.FinishSeconds))
		}
	}
}

// rankedValue returns a run's metric as a ranking counts it.
func rankedValue(run *result.RunResult, metric record.Metric, withoutHeld bool) int64 {
	if withoutHeld && metric == record.FinishSeconds && run.FinishSecondsWithoutHeld != nil {
		return int64(math.Round(*run.FinishSecondsWithoutHeld * 1000))
	}
	return run.Metrics[metric]
}
