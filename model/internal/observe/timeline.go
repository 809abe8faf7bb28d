package observe

import (
	"slices"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// A Detail says how much a run's timeline records.
type Detail uint8

// The levels of detail.
const (
	NoTimeline Detail = iota
	Lives             // one span for the life of each machine and Secret, in its first state
	Sketch            // as States, but thinned out where a pool has more than a picture could show
	States            // a span for each of their states, and the counts of pools
)

// A timeline records, in a traced run, the states of machines and Secrets and the counts of pools.
type timeline struct {
	fleet  *facts.Fleet
	trace  *record.Trace
	detail Detail
	// open holds, by pool and then by object, the index of the span that has yet to end.
	open []map[string]int
	// levels holds each pool's last level, without its time.
	levels  []record.Level
	thinned []thinning   // by pool
	due     []dueSecrets // by pool
}

// dueSecrets holds those of a pool's pairs of Secrets whose state may have changed, since it may have had thousands.
type dueSecrets struct {
	pairs []int // by index
	known int   // those from here on have never been drawn
}

// drawTimeline returns a trace whose spans and levels grow as the run goes on.
func drawTimeline(fleet *facts.Fleet, detail Detail) *record.Trace {
	t := &timeline{fleet: fleet, trace: &record.Trace{}, detail: detail, levels: make([]record.Level, len(fleet.Pools))}
	t.thinned, t.due = make([]thinning, len(fleet.Pools)), make([]dueSecrets, len(fleet.Pools))
	for range fleet.Pools {
		t.open = append(t.open, map[string]int{})
	}
	if detail != Lives {
		fleet.On.PoolChanged.Add(t.drawLevel)
	}
	fleet.On.MachineChanged.Add(t.drawMachine)
	fleet.On.PairChanged.Add(func(s *facts.SecretPair) {
		d := &t.due[s.Pool.Index]
		d.pairs = append(d.pairs, s.Index)
	})
	fleet.On.SecretsChanged.Add(t.drawSecrets)
	fleet.On.TargetSet.Add(func(p *facts.Pool) {
		for _, m := range p.SortedMachines() {
			t.drawMachine(m)
		}
	})
	fleet.On.Ended.Add(func(p *facts.Pool) {
		for object := range t.open[p.Index] {
			t.enter(p, object, "")
		}
	})
	return t.trace
}

// enter ends an object's open span and, unless state is empty, opens another.
func (t *timeline) enter(p *facts.Pool, object string, state record.State) {
	open := t.open[p.Index]
	if i, isOpen := open[object]; isOpen {
		if t.trace.Spans[i].State == state || t.detail == Lives && state != "" {
			return
		}
		t.trace.Spans[i].To = t.fleet.Now()
		delete(open, object)
	}
	if state == "" || !t.thinned[p.Index].sampleOf(state).holds(object) {
		return
	}
	span := record.Span{Pool: p.Name, Object: object, State: state, From: t.fleet.Now()}
	open[object] = len(t.trace.Spans)
	if t.trace.Spans = append(t.trace.Spans, span); t.detail == Sketch {
		t.countSpan(p.Index, span)
	}
}

func (t *timeline) drawMachine(m *facts.Machine) {
	var state record.State
	switch {
	case m.Gone:
	case m.Deleting:
		state = record.Deleting
	case !m.Joined:
		state = record.Starting
	case !m.Available():
		state = record.Down
	case !m.OnTarget():
		state = record.Outdated
	default:
		state = record.Current
	}
	t.enter(m.Pool, m.Name, state)
}

func (t *timeline) drawSecrets(p *facts.Pool) {
	d := &t.due[p.Index]
	for ; d.known < len(p.Secrets); d.known++ {
		d.pairs = append(d.pairs, d.known)
	}
	if s := p.TargetedPair(); s != nil {
		d.pairs = append(d.pairs, s.Index)
	}
	slices.Sort(d.pairs)
	pairs := slices.Compact(d.pairs)
	d.pairs = pairs[:0] // which never overtakes the loop
	for _, i := range pairs {
		s := p.Secrets[i]
		t.drawSecret(s, s.TokenName(), s.Token.Exists)
		t.drawSecret(s, s.UserDataName(), s.UserData.Exists)
		if s.Targeted() { // nothing tells when that ends
			d.pairs = append(d.pairs, i)
		}
	}
}

func (t *timeline) drawSecret(s *facts.SecretPair, name string, exists bool) {
	_, drawn := t.open[s.Pool.Index][name]
	var state record.State
	switch {
	case exists && s.Named():
		state = record.InUse
	case exists:
		state = record.Orphaned
	case s.Named() && drawn: // one that has yet to be created is not missing
		state = record.Missing
	}
	t.enter(s.Pool, name, state)
}

func (t *timeline) drawLevel(p *facts.Pool) {
	if p.Target == nil {
		return
	}
	level := record.Level{
		Pool: p.Name, Replicas: p.LiveReplicas(), Available: p.Counts.Available, Surge: p.Surge,
		Outdated: p.Counts.OutdatedNodes, MaxUnavailable: p.Budget.Limit.Now, MaxSurge: p.MaxSurge.Now,
	}
	if p.Windows {
		level.MaxSurge = -1
	}
	if level != t.levels[p.Index] {
		t.levels[p.Index] = level
		level.At = t.fleet.Now()
		if t.trace.Levels = append(t.trace.Levels, level); t.detail == Sketch {
			t.countLevel(p.Index, p.Name)
		}
	}
}
