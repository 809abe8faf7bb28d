package facts

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// delays records who has been behind, and when. Views and patience are both read from it.
type delays []delaySeries

// A delaySeries is every delay that one cause has brought on one subject.
type delaySeries struct {
	delayKey
	// spans is in order of both ends. Those of late events are one for each
	// event, and may overlap. The others are merged, and so do not.
	spans []span
}

type delayKey struct {
	cause      kube.DelayCause
	process    spec.Process    // empty for an outage
	controller spec.Controller // empty for all of the process
	resource   string          // of a late event
	api        kube.API        // of an outage
	// imposed is false if the controller is slow, or fails, by itself. That can age
	// a view, but earns no patience.
	imposed bool
	trigger *kube.Trigger // of the fault that imposed it; nil if an upgrade did
}

type span struct{ from, until time.Duration }

// Delayed notes what the API machinery reports.
func (f *Fleet) Delayed(d kube.Delay) {
	key := delayKey{
		cause: d.Cause, process: spec.Process(d.Process), controller: spec.Controller(d.Controller),
		resource: d.Resource, api: d.API, imposed: d.Trigger != nil, trigger: d.Trigger,
	}
	if d.Cause == kube.HeldReconcile && !key.imposed && !relays(key) {
		return // no view depends on it
	}
	f.delaysOf(d.Scope).add(key, span{d.From, d.Until})
}

// Stopped notes that a controller or, if that is empty, a whole process does nothing for a
// cluster until some time. fault is nil if that is for an upgrade.
func (f *Fleet) Stopped(cluster *kube.Scope, p spec.Process, c spec.Controller, until time.Duration, fault *kube.Trigger) {
	key := delayKey{cause: kube.HeldReconcile, process: p, controller: c, imposed: true, trigger: fault}
	f.delaysOf(cluster).add(key, span{f.Now(), until})
}

// delaysOf gives a Windows set's delays to its cluster, since WMCO's controllers have one
// worker each, and decide for all sets together.
func (f *Fleet) delaysOf(scope *kube.Scope) *delays {
	if p := f.pool(scope); p != nil && !p.Windows {
		return &p.delays
	}
	return &f.clusters[scope.ID()].delays
}

func (d *delays) add(key delayKey, s span) {
	i := slices.IndexFunc(*d, func(series delaySeries) bool { return series.delayKey == key })
	if i < 0 {
		i = len(*d)
		*d = append(*d, delaySeries{delayKey: key})
	}
	spans := (*d)[i].spans
	for len(spans) > 0 && spans[len(spans)-1].until >= s.from {
		last := spans[len(spans)-1]
		s.until = max(s.until, last.until)
		if key.cause == kube.LateEvent && last.from != s.from {
			break
		}
		s.from = min(s.from, last.from)
		spans = spans[:len(spans)-1]
	}
	(*d)[i].spans = append(spans, s)
}

// since returns the spans that end after some time.
func (s *delaySeries) since(t time.Duration) []span {
	return s.spans[sort.Search(len(s.spans), func(i int) bool { return s.spans[i].until > t }):]
}

// start returns the start of the earliest span that held at some time or less than
// margin before it. If none did, it returns that time.
func (s *delaySeries) start(t, margin time.Duration) time.Duration {
	if spans := s.since(t - margin); len(spans) > 0 {
		return min(t, spans[0].from)
	}
	return t
}

// delaysTo yields the series that bear on a controller's work for the pool.
func (p *Pool) delaysTo(c Controller) iter.Seq[*delaySeries] {
	return func(yield func(*delaySeries) bool) {
		for _, all := range [...]delays{p.delays, p.Cluster.delays} {
			for i := range all {
				if c.feels(all[i].delayKey) && !yield(&all[i]) {
					return
				}
			}
		}
	}
}
