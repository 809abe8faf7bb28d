package observe

import (
	"fmt"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// secrets follows a pool's token and user-data Secrets.
type secrets struct {
	pairs    []*pair
	orphans  integral
	unusable [2]watchdog // the target's token and user data
}

// A pair is the two Secrets of one hash.
type pair struct {
	hash       api.Hash
	references int32 // Machines, and MachineSets above zero replicas
	unnamed    act   // when the last of them, or the target, let go

	token, userData secret
	data            api.TokenData
	embedded        api.Credential
	broken          bool // the token cannot be rendered
	injected        bool // a fault has deleted its token
}

type secret struct {
	exists   bool
	reported bool
	byFault  bool // its deletion was nobody's act
	changed  act  // its loss, or what made it stale
	lane     lane
}

func (p *pool) pair(h api.Hash) *pair {
	for _, s := range p.pairs {
		if s.hash == h {
			return s
		}
	}
	s := &pair{hash: h, unnamed: p.act()}
	s.token.changed, s.userData.changed = s.unnamed, s.unnamed
	p.pairs = append(p.pairs, s)
	return s
}

func (s *pair) accepts(c api.Credential) bool { return c == s.data.Token || c == s.data.OldToken }

func (o *Observer) watchSecrets() {
	note := func(s *secret, exists bool) {
		if exists != s.exists {
			s.exists, s.reported, s.byFault, s.changed = exists, false, !exists && o.server.Writer() == "", o.act()
		}
	}
	api.Tokens.Observe(o.server, func(e kube.Event[api.Token]) {
		p := o.pool(e.Object().Scope)
		s := p.pair(e.Object().Marks.Hash)
		if note(&s.token, e.New != nil); e.New != nil {
			accepted := s.accepts(s.embedded)
			if s.data, s.broken = e.New.Spec, s.broken && e.Old != nil && e.Old.Spec.Content == e.New.Spec.Content; accepted && s.userData.exists && !s.accepts(s.embedded) {
				s.userData.changed = o.act()
			}
		}
		s.injected = s.injected || s.token.byFault
		p.measureSecrets()
	})
	api.UserDatas.Observe(o.server, func(e kube.Event[api.UserData]) {
		p := o.pool(e.Object().Scope)
		s := p.pair(e.Object().Marks.Hash)
		note(&s.userData, e.New != nil)
		s.embedded = e.Object().Spec.Token
		p.measureSecrets()
	})
}

// refer counts a reference to a hash, or its end.
func (p *pool) refer(h api.Hash, n int32) {
	if h == 0 {
		return
	}
	s := p.pair(h)
	if s.references += n; s.references == 0 || s.references == n {
		s.unnamed = p.act()
		p.measureSecrets()
	}
}

func (p *pool) targets(s *pair) bool {
	return p.target != nil && p.object != nil && p.target.template.UserData == s.hash
}

func (p *pool) measureSecrets() {
	if !p.begun {
		return
	}
	orphans := int32(0)
	var noToken, noUserData bool
	for _, s := range p.pairs {
		named := s.references > 0 || p.targets(s)
		for _, part := range [...]*secret{&s.token, &s.userData} {
			if part.exists && !named {
				orphans++
			}
		}
		if p.targets(s) && p.live() && !p.workloadGone {
			// Upkeep is not owed to a pool that its user has halted, but neither is a deletion.
			stale := !p.halted() && s.token.exists
			noToken = p.owes(&s.token) || stale && s.broken
			noUserData = p.owes(&s.userData) || stale && !s.accepts(s.embedded)
		}
		p.drawSecrets(s, named)
	}
	p.orphans.set(p, record.OrphanSecretSeconds, orphans)
	p.unusable[0].set(p, noToken, unusableTarget{p})
	p.unusable[1].set(p, noUserData, unusableTarget{p})
}

// owes reports whether a Secret is absent and its controller should have it there.
func (p *pool) owes(s *secret) bool { return !s.exists && (!s.byFault || !p.halted()) }

type unusableTarget struct{ *pool }

func (p unusableTarget) bark(w *watchdog) {
	const consequence = "so the pool's target cannot boot a new machine"
	if s := p.pair(p.target.template.UserData); w == &p.unusable[0] {
		p.reportToken(s, consequence)
	} else {
		p.reportUserData(s, consequence)
	}
}

func (p *pool) reportToken(s *pair, consequence string) {
	what := "is gone"
	if s.token.exists {
		what = "can no longer be rendered, since the pull secret or trust bundle has changed"
	}
	p.reportSecret(&s.token, api.TokenKey(p.scope, s.hash), fmt.Sprintf("This token Secret %s, %s.", what, consequence))
}

func (p *pool) reportUserData(s *pair, consequence string) {
	what := "is gone"
	if s.userData.exists {
		what = "embeds a token that the ignition server has dropped"
	}
	p.reportSecret(&s.userData, api.UserDataKey(p.scope, s.hash), fmt.Sprintf("This user-data Secret %s, %s.", what, consequence))
}

func (p *pool) reportSecret(s *secret, key kube.Key, message string) {
	if !s.reported {
		s.reported = true
		p.report(record.MissingSecrets, key.Name, s.changed, message)
	}
}

// Rendering hears that the ignition server begins to render a token, or finds that it cannot.
func (o *Observer) Rendering(token *api.Token, broken bool) {
	p := o.pool(token.Scope)
	if s := p.pair(token.Marks.Hash); s.broken != broken && token.Spec.Content == s.data.Content {
		s.broken, s.token.changed = broken, o.act()
		p.measureSecrets()
	}
}

// DeniedUserData hears that a provider could not create, manage or delete a machine for want of user data.
func (o *Observer) DeniedUserData(machine kube.Key, h api.Hash, doing string) {
	p := o.pool(machine.Scope)
	s := p.pair(h)
	switch {
	case s.userData.exists: // only the provider's cache lacks it
	case doing == "create" && !p.live():
		return // nobody wants the machine any more
	case s.userData.byFault:
		o.Obstacle(machine, sim.Never, fmt.Sprintf("the user data of machine %s, which a fault deleted", machine.Name))
		return
	default:
		p.reportUserData(s, fmt.Sprintf("and the provider could not %s machine %s", doing, machine.Name))
	}
	if doing == "create" {
		p.deny(machine, "its user data")
	}
}

// DeniedPayload hears that the ignition server has refused a machine.
func (o *Observer) DeniedPayload(machine kube.Key, h api.Hash, c api.Credential) {
	p := o.pool(machine.Scope)
	s, consequence := p.pair(h), fmt.Sprintf("and machine %s was refused its payload", machine.Name)
	switch {
	case s.token.exists && s.accepts(c): // it has yet to be rendered, or to be mended after a user's edit
	case s.injected && (s.token.byFault || s.token.exists && !s.accepts(c)):
		o.Served(machine)
		o.Obstacle(machine, sim.Never, fmt.Sprintf("the payload of machine %s, whose token a fault deleted", machine.Name))
		return
	case p.delayed(machine.Name) && s.token.exists && !s.broken && s.accepts(s.embedded):
		o.Obstacle(machine, sim.Never, fmt.Sprintf("the payload of machine %s, whose token lapsed while a fault held it up", machine.Name))
		return
	case s.token.exists && c == s.embedded && p.cluster.troubled() && p.cluster.troubleFrom <= s.userData.changed.at:
		o.Obstacle(machine, sim.Never, fmt.Sprintf("the payload of machine %s, whose user data went stale while a fault held up the operator", machine.Name))
		return
	case s.token.exists && !s.accepts(c) && c == s.embedded:
		p.reportUserData(s, consequence)
	case s.token.exists:
		p.reportSecret(&s.token, api.TokenKey(p.scope, h), fmt.Sprintf("This token Secret no longer has the token that it had, %s.", consequence))
	default:
		p.reportToken(s, consequence)
	}
	p.deny(machine, "its payload")
}

func (p *pool) deny(key kube.Key, what string) {
	if m := p.machines[key.Name]; m != nil && !m.deleting {
		m.deniedWhat = what
		m.denied.set(p, true, m)
	}
}

// Served hears that a machine has got its user data, or its payload.
func (o *Observer) Served(machine kube.Key) {
	p := o.pool(machine.Scope)
	if m := p.machines[machine.Name]; m != nil {
		m.denied.set(p, false, m)
	}
}

// bark reports a failed boot.
func (m *machine) bark(w *watchdog) {
	p, behind := m.pool, w.since
	s := p.pair(m.template.UserData)
	if s.broken {
		p.reportToken(s, fmt.Sprintf("and machine %s was refused its payload", m.name))
	}
	if s.userData.reported {
		behind = s.userData.changed
	} else if s.token.reported {
		behind = s.token.changed
	}
	p.report(record.FailedBoots, m.name, behind, fmt.Sprintf("This machine was denied %s for %s, and has not joined.", m.deniedWhat, span(p.now()-w.since.at)))
}

func (p *pool) reportOrphanedSecrets() {
	for _, s := range p.pairs {
		if s.references > 0 || p.targets(s) {
			continue
		}
		const message = "This %s Secret is left although no target, Machine or MachineSet names it."
		if s.token.exists {
			p.report(record.OrphanedSecrets, api.TokenKey(p.scope, s.hash).Name, s.unnamed, fmt.Sprintf(message, "token"))
		}
		if s.userData.exists {
			p.report(record.OrphanedSecrets, api.UserDataKey(p.scope, s.hash).Name, s.unnamed, fmt.Sprintf(message, "user-data"))
		}
	}
}
