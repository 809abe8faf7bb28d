package outline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Schedule says when each pool of a plan rolls. Its times are in seconds from the first change.
//
// A result has no figures by pool and seed, so each pool is placed as in its own slowest seed. A mean
// would not do: it could fall between two maintenance windows, where no seed has a rollout.
type Schedule struct {
	// Origin is the date of the first change. It is zero if that is not known.
	Origin time.Time
	// Rollouts is in order of start, and holds only those that end.
	Rollouts []Rollout
	// Unfinished counts the pools that in some seed never get to their target.
	Unfinished int
	// PeakSpare is the most machines above replicas that any seed had at once.
	PeakSpare float64
}

// A Rollout is the time for which one pool rolls.
type Rollout struct {
	Pool       string
	Start, End float64
	Nodes      int
	// Spare is how many machines it has above replicas, on average.
	Spare float64
}

// ScheduleOf returns the schedule of one of a plan's variants. It has no rollouts if the result is from a
// release that did not measure finish_seconds.
func ScheduleOf(r *result.Result, p *result.VariantPlan) Schedule { return fleetOf(r, p).Schedule }

// A fleet is one variant's plan, beside what its runs measured.
type fleet struct {
	Schedule
	pools []result.PoolPlan
	gaps  []result.Unknown
	ran   *result.VariantResult
	// measured has no entry for a pool that was left out.
	measured map[string]result.PoolResult
}

func fleetOf(r *result.Result, p *result.VariantPlan) *fleet {
	variants := r.Scenarios[0].Variants
	v := &variants[slices.IndexFunc(variants, func(v result.VariantResult) bool { return v.Name == p.Name })]
	f := &fleet{pools: p.Pools, gaps: r.Plan.Unknown, ran: v, measured: map[string]result.PoolResult{}}
	if !r.Plan.Start.IsZero() && v.FirstChangeSeconds != nil {
		f.Origin = r.Plan.Start.Add(time.Duration(*v.FirstChangeSeconds * float64(time.Second)))
	}
	f.PeakSpare = v.Metrics[record.PeakExtraMachines].Max
	for _, pool := range v.Pools {
		f.measured[pool.Name] = pool
	}
	for i := range f.pools {
		pool := &f.pools[i]
		end, length := f.worst(pool, record.FinishSeconds), f.worst(pool, record.RolloutSeconds)
		if f.unfinished(pool) {
			f.Unfinished++
		} else if end > 0 && length > 0 {
			spare := min(f.worst(pool, record.SurgeNodeSeconds)/length, float64(pool.ExtraMachines))
			f.Rollouts = append(f.Rollouts, Rollout{pool.Name, latestStart(f.measured[pool.Name]), end, pool.Nodes, spare})
		}
	}
	slices.SortStableFunc(f.Rollouts, func(a, b Rollout) int { return cmp.Compare(a.Start, b.Start) })
	return f
}

// latestStart returns when a pool starts in the seed where it ends last. That is exact if all seeds start it
// together. Otherwise it errs late, since an early guess would put a start before its window opens.
func latestStart(pool result.PoolResult) float64 {
	end, length := pool.Metrics[record.FinishSeconds], pool.Metrics[record.RolloutSeconds]
	start := end.Max - length.Max
	if length.Min > 0 && math.Abs(start-(end.Min-length.Min)) > 60 {
		start = end.Max - length.Min
	}
	return max(0, start)
}

// worst returns a pool's highest value in any seed.
func (f *fleet) worst(p *result.PoolPlan, m record.Metric) float64 {
	return f.measured[p.Name].Metrics[m].Max
}

// unfinished reports whether a pool may end off its target. Its finish_seconds is then only
// the length of the run. That holds too for a deferred pool, which the plan does not call blocked.
func (f *fleet) unfinished(p *result.PoolPlan) bool {
	waiting := p.Blocked != "" || f.measured[p.Name].Blocked != ""
	return waiting || f.worst(p, record.UnstartedPools) > 0 || f.worst(p, record.MissedRollouts) > 0
}

// End returns when the last rollout ends.
func (s Schedule) End() (end float64) {
	for _, r := range s.Rollouts {
		end = max(end, r.End)
	}
	return end
}

// Starts that are closer than this are one moment to a reader, and a pause this short ends no wave.
const moment = 5 * 60.0

// staggered reports whether some pools start later than others.
func (s Schedule) staggered() bool {
	return len(s.Rollouts) > 1 && s.Rollouts[len(s.Rollouts)-1].Start-s.Rollouts[0].Start > moment
}

func (s Schedule) date(seconds float64) time.Time {
	return s.Origin.Add(time.Duration(seconds * float64(time.Second))).Round(time.Minute).UTC()
}

// when words a time for a sentence: "after 2d1h" or "on Wed 6 Jan 2027 01:30 UTC, after 2d1h".
func (s Schedule) when(seconds float64) string {
	after := "after " + human.Elapsed(seconds)
	if s.Origin.IsZero() {
		return after
	}
	return s.date(seconds).Format("on Mon 2 Jan 2006 15:04 UTC, ") + after
}

// at words a time for a table: "+2d1h" or "Wed 6 Jan 01:30".
func (s Schedule) at(seconds float64) string {
	if !s.Origin.IsZero() {
		return s.date(seconds).Format("Mon 2 Jan 15:04")
	}
	if seconds < 60 {
		return "+0"
	}
	return "+" + human.Elapsed(seconds)
}

// Clock says how to read the schedule's times.
func (s Schedule) Clock() string {
	const placed = "Each pool ends as in its slowest seed; its start is an estimate if seeds differ in it."
	if s.Origin.IsZero() {
		return "Times count from the first change. " + placed
	}
	return "Times are in UTC. " + placed
}

// A wave is pools that roll with no pause between them.
type wave struct {
	start, end float64
	pools      []string
	nodes      int
}

func (w *wave) include(other wave) {
	w.end = max(w.end, other.end)
	w.pools = append(w.pools, other.pools...)
	w.nodes += other.nodes
}

func (s Schedule) waves() []wave {
	var waves []wave
	for _, r := range s.Rollouts {
		next := wave{r.Start, r.End, []string{r.Pool}, r.Nodes}
		if last := len(waves) - 1; last >= 0 && r.Start <= waves[last].end+moment {
			waves[last].include(next)
		} else {
			waves = append(waves, next)
		}
	}
	return waves
}

// waveTable has a row for each wave, or for each few if they are many. It has none unless pools start at different times.
func (s Schedule) waveTable() Table {
	if !s.staggered() {
		return Table{}
	}
	const mostRows = 12
	waves, end := s.waves(), s.End()
	each := (len(waves) + mostRows - 1) / mostRows
	t := Table{
		Header:  []string{"wave", "starts", "ends", "timeline", "pools", "nodes"},
		Caption: "A wave is pools that roll with no pause between them. " + s.Clock(),
	}
	number := 1
	for some := range slices.Chunk(waves, each) {
		w, name := wave{start: some[0].start}, human.Count(number)
		for _, other := range some {
			w.include(other)
		}
		if number += len(some); len(some) > 1 {
			name += "-" + human.Count(number-1)
		}
		t.Rows = append(t.Rows, []Cell{
			plain(name), plain(s.at(w.start)), plain(s.at(w.end)), plain(bar(w.start/end, w.end/end)),
			plain(human.Count(len(w.pools))), plain(human.Count(w.nodes)),
		})
	}
	return t
}

// bar marks the part of a line between two shares of it.
func bar(from, to float64) string {
	const width = 20
	first := min(int(from*width), width-1)
	last := min(max(int(math.Ceil(to*width)), first+1), width)
	return strings.Repeat("░", first) + strings.Repeat("█", last-first) + strings.Repeat("░", width-last)
}

// lastToFinish names the pools that decide the finish, and tells waiting from rolling.
func (s Schedule) lastToFinish() List {
	list := List{Title: "Pools that decide the finish"}
	if s.Unfinished > 0 {
		list.Title = "Last of the pools that finish"
	}
	if len(s.Rollouts) < 2 {
		return list
	}
	const most = 3
	latest := slices.SortedStableFunc(slices.Values(s.Rollouts), func(a, b Rollout) int { return cmp.Compare(b.End, a.End) })
	for _, r := range latest[:min(most, len(latest))] {
		if r.End < latest[0].Start { // it is done before the last one begins
			break
		}
		start := "starts at once"
		if r.Start >= 60 {
			start = "starts after " + human.Elapsed(r.Start)
		}
		list.Items = append(list.Items, fmt.Sprintf("%s %s, takes about %s for %s, and is done %s",
			r.Pool, start, human.Seconds(r.End-r.Start), human.Plural(r.Nodes, "node"), s.when(r.End)))
	}
	return list
}
