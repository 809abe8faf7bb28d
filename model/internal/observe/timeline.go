package observe

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
)

// A lane is one machine's or Secret's open span in the timeline.
type lane struct {
	state record.State
	span  int
}

// enter ends the open span and, unless state is empty, opens another.
func (l *lane) enter(p *pool, object string, state record.State) {
	t := p.timeline
	if t == nil || !p.begun || state == l.state {
		return
	}
	if l.state != "" {
		t.Spans[l.span].To = p.now()
	}
	if l.state, l.span = state, len(t.Spans); state != "" {
		t.Spans = append(t.Spans, record.Span{Pool: p.name, Object: object, State: state, From: p.now()})
	}
}

func (p *pool) draw(m *machine) {
	if p.timeline == nil {
		return
	}
	state := record.Current
	switch {
	case m.deleting:
		state = record.Deleting
	case !m.joined:
		state = record.Starting
	case !m.available():
		state = record.Down
	case !p.onTarget(m):
		state = record.Outdated
	}
	m.lane.enter(p, m.name, state)
}

func (p *pool) drawAll() {
	if p.timeline != nil {
		for _, name := range slices.Sorted(maps.Keys(p.machines)) {
			p.draw(p.machines[name])
		}
		p.measureSecrets()
	}
}

func (p *pool) drawSecrets(s *pair, named bool) {
	if p.timeline == nil {
		return
	}
	state := func(part *secret) record.State {
		switch {
		case part.exists && named:
			return record.InUse
		case part.exists:
			return record.Orphaned
		case named && part.lane.state != "":
			return record.Missing
		}
		return ""
	}
	s.token.lane.enter(p, api.TokenKey(p.scope, s.hash).Name, state(&s.token))
	s.userData.lane.enter(p, api.UserDataKey(p.scope, s.hash).Name, state(&s.userData))
}

func (p *pool) closeLanes() {
	if p.timeline == nil {
		return
	}
	for _, m := range p.machines {
		m.lane.enter(p, "", "")
	}
	for _, s := range p.pairs {
		s.token.lane.enter(p, "", "")
		s.userData.lane.enter(p, "", "")
	}
}

func (p *pool) drawLevel() {
	if p.timeline == nil || p.target == nil {
		return
	}
	level := record.Level{
		Pool: p.name, Replicas: p.replicas.now, Available: p.counts.available, Surge: p.surge.value, Outdated: p.counts.outdatedNodes,
		MaxUnavailable: p.budget.limit.now, MaxSurge: p.maxSurge.now,
	}
	if p.windows {
		level.MaxSurge = -1
	}
	if !p.live() {
		level.Replicas = 0
	}
	if p.level == nil || level != *p.level {
		drawn := level
		p.level, level.At = &drawn, p.now()
		p.timeline.Levels = append(p.timeline.Levels, level)
	}
}
