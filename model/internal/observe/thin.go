package observe

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/record"
)

// mostEntries bounds a pool's spans of machines, its spans of Secrets and its levels, in a timeline
// that is only to be drawn. A picture could not show more.
const mostEntries = 16_000

// A sample is the machines of one pool that have spans, or its Secrets.
type sample struct {
	mask  uint32 // a name is in the sample if its hash has none of these bits
	spans int    // since it was last halved
}

func (s sample) holds(object string) bool {
	return s.mask == 0 || crc32.ChecksumIEEE([]byte(object))&s.mask == 0
}

// thinning is what one pool's timeline has come to leave out.
type thinning struct {
	machines, secrets sample
	levels            int           // since they were last thinned
	grain             time.Duration // of the levels that begin in so long, only a few are kept
}

func (t *thinning) sampleOf(state record.State) *sample {
	if state.IsSecret() {
		return &t.secrets
	}
	return &t.machines
}

// countSpan halves the sample that a new span is in, if that has grown too large. It never drops every object.
func (t *timeline) countSpan(pool int, span record.Span) {
	s := t.thinned[pool].sampleOf(span.State)
	if s.spans++; s.spans < mostEntries {
		return
	}
	s.spans = mostEntries / 2
	half := sample{mask: s.mask<<1 | 1}
	alike := func(other record.Span) bool {
		return other.Pool == span.Pool && other.State.IsSecret() == span.State.IsSecret()
	}
	if !slices.ContainsFunc(t.trace.Spans, func(other record.Span) bool { return alike(other) && half.holds(other.Object) }) {
		return
	}
	s.mask = half.mask
	kept, moved := t.trace.Spans[:0], make([]int, len(t.trace.Spans))
	for i, other := range t.trace.Spans {
		if moved[i] = -1; !alike(other) || s.holds(other.Object) {
			moved[i], kept = len(kept), append(kept, other)
		}
	}
	t.trace.Spans = kept
	for _, open := range t.open {
		for object, i := range open {
			if open[object] = moved[i]; moved[i] < 0 {
				delete(open, object)
			}
		}
	}
	t.noteThinned(span.Pool)
}

// countLevel thins a pool's levels if they have grown too many, with the finest grain that halves them.
func (t *timeline) countLevel(pool int, name string) {
	thinned := &t.thinned[pool]
	if thinned.levels++; thinned.levels < mostEntries {
		return
	}
	var own []record.Level
	t.trace.Levels = slices.DeleteFunc(t.trace.Levels, func(l record.Level) bool {
		if l.Pool == name {
			own = append(own, l)
		}
		return l.Pool == name
	})
	for thinned.grain = max(thinned.grain, time.Millisecond); ; thinned.grain *= 2 {
		if own = coarsen(own, thinned.grain); len(own) <= mostEntries/2 {
			break
		}
	}
	thinned.levels = len(own)
	t.trace.Levels = append(t.trace.Levels, own...)
	slices.SortStableFunc(t.trace.Levels, func(a, b record.Level) int { return cmp.Compare(a.At, b.At) })
	t.noteThinned(name)
}

// coarsen keeps, of the levels that begin in each grain of time, the last and those in which a count is
// lowest or highest. So no peak is lost, and no level that it keeps is stretched beyond its grain.
func coarsen(levels []record.Level, grain time.Duration) (kept []record.Level) {
	for len(levels) > 0 {
		var lasting []record.Level
		for number := levels[0].At / grain; len(levels) > 0 && levels[0].At/grain == number; levels = levels[1:] {
			if len(levels) == 1 || levels[1].At > levels[0].At {
				lasting = append(lasting, levels[0])
			}
		}
		telling := []record.Level{lasting[len(lasting)-1]}
		for _, order := range levelOrders {
			telling = append(telling, slices.MinFunc(lasting, order), slices.MaxFunc(lasting, order))
		}
		kept = append(kept, slices.DeleteFunc(lasting, func(l record.Level) bool { return !slices.Contains(telling, l) })...)
	}
	return kept
}

var levelOrders = [...]func(a, b record.Level) int{
	func(a, b record.Level) int { return cmp.Compare(a.Available, b.Available) },
	func(a, b record.Level) int { return cmp.Compare(a.Surge, b.Surge) },
	func(a, b record.Level) int { return cmp.Compare(a.Outdated, b.Outdated) },
}

func (t *timeline) noteThinned(pool string) {
	if !slices.Contains(t.trace.Thinned, pool) {
		t.trace.Thinned = append(t.trace.Thinned, pool)
	}
}
