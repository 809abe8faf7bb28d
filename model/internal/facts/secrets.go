package facts

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// secrets is a pool's token and user-data Secrets.
type secrets struct {
	// Secrets holds every hash that has been named or has had a Secret, oldest first.
	Secrets []*SecretPair
	// Orphans counts the Secrets that exist and that nothing names.
	Orphans int32

	pairs map[api.Hash]*SecretPair // the same as Secrets; nil while they are few
	// unreferenced counts the Secrets that exist and that no Machine or MachineSet names.
	unreferenced int32
}

// fewPairs is the most pairs that a pool finds by a search.
const fewPairs = 8

// A SecretPair is the two Secrets of one hash.
type SecretPair struct {
	Pool            *Pool
	Index           int // in the pool's Secrets
	Hash            api.Hash
	Token, UserData Secret
	// Unrenderable is true once the ignition server has found that it cannot render the token.
	Unrenderable bool
	// TokenExpiring is true once the token has been stamped to expire.
	TokenExpiring bool
	// NamingChanged is when the first thing named the hash, or the last one ceased to.
	NamingChanged Moment

	references int32          // Machines, and MachineSets above zero replicas
	data       api.TokenData  // the token Secret's, even after it has gone
	embedded   api.Credential // in the user data
	// tokenOnceDeleted is true if a fault has ever deleted the token Secret.
	tokenOnceDeleted bool
}

// A Secret is one of a pair.
type Secret struct {
	Exists bool
	// DeletedByFault is true while it is absent by no controller's act.
	DeletedByFault bool
	// Changed is when it came, went, or became unusable.
	Changed Moment
	// Epoch counts its comings and goings.
	Epoch int32
}

// TokenName returns the name of the token Secret.
func (s *SecretPair) TokenName() string { return api.TokenKey(s.Pool.Scope, s.Hash).Name }

// UserDataName returns the name of the user-data Secret.
func (s *SecretPair) UserDataName() string { return api.UserDataKey(s.Pool.Scope, s.Hash).Name }

// Targeted reports whether the pool's target names the pair.
func (s *SecretPair) Targeted() bool {
	p := s.Pool
	return p.Target != nil && p.NodePool != nil && p.Target.Template.UserData == s.Hash
}

// Named reports whether the target, a Machine or a MachineSet above zero replicas names the pair.
func (s *SecretPair) Named() bool { return s.references > 0 || s.Targeted() }

// UserDataCurrent reports whether the token Secret still has the token that the user data embeds.
func (s *SecretPair) UserDataCurrent() bool { return s.accepts(s.embedded) }

func (s *SecretPair) accepts(c api.Credential) bool { return c == s.data.Token || c == s.data.OldToken }

// Pair returns the Secrets of a hash, whether or not they exist.
func (p *Pool) Pair(h api.Hash) *SecretPair {
	if s := p.knownPair(h); s != nil {
		return s
	}
	now := p.fleet.Moment()
	s := &SecretPair{Pool: p, Index: len(p.Secrets), Hash: h, NamingChanged: now, Token: Secret{Changed: now}, UserData: Secret{Changed: now}}
	if p.Secrets = append(p.Secrets, s); len(p.Secrets) > fewPairs {
		if p.pairs == nil {
			p.pairs = map[api.Hash]*SecretPair{}
		}
		for _, pair := range p.Secrets[len(p.pairs):] {
			p.pairs[pair.Hash] = pair
		}
	}
	return s
}

// TargetedPair returns the one of Secrets that the target names, or nil.
func (p *Pool) TargetedPair() *SecretPair {
	if p.Target == nil || p.NodePool == nil {
		return nil
	}
	return p.knownPair(p.Target.Template.UserData)
}

func (p *Pool) knownPair(h api.Hash) *SecretPair {
	if p.pairs != nil {
		return p.pairs[h]
	}
	for _, s := range p.Secrets {
		if s.Hash == h {
			return s
		}
	}
	return nil
}

// unreferenced counts those of the two that exist, unless a Machine or a MachineSet names them.
func (s *SecretPair) unreferenced() (n int32) {
	for _, secret := range [...]*Secret{&s.Token, &s.UserData} {
		if secret.Exists && s.references <= 0 {
			n++
		}
	}
	return n
}

func (f *Fleet) watchSecrets() {
	watch(f, api.Tokens, (*Pool).onToken)
	watch(f, api.UserDatas, (*Pool).onUserData)
}

func (s *SecretPair) setExists(secret *Secret, exists bool) {
	if p, f := s.Pool, s.Pool.fleet; exists != secret.Exists {
		p.unreferenced -= s.unreferenced()
		*secret = Secret{Exists: exists, DeletedByFault: !exists && f.writer == "", Changed: f.Moment(), Epoch: secret.Epoch + 1}
		p.unreferenced += s.unreferenced()
		send(f, &f.On.PairChanged, s)
	}
}

func (p *Pool) onToken(e kube.Event[api.Token]) {
	s := p.Pair(e.Object().Marks.Hash)
	s.setExists(&s.Token, e.New != nil)
	s.tokenOnceDeleted = s.tokenOnceDeleted || s.Token.DeletedByFault
	if e.New != nil {
		wasCurrent := s.UserDataCurrent()
		s.data, s.TokenExpiring = e.New.Spec, e.New.Marks.Expiring
		if wasCurrent && s.UserData.Exists && !s.UserDataCurrent() {
			s.UserData.Changed = p.fleet.Moment()
		}
		if e.Old == nil || !sameHashes(e.Old.Spec, e.New.Spec) {
			s.Unrenderable = false // until the ignition server has tried
		}
	}
	p.updateSecrets()
}

// sameHashes compares what the ignition server checks before it renders.
func sameHashes(a, b api.TokenData) bool {
	return a.Content == b.Content && a.Configuration == b.Configuration
}

func (p *Pool) onUserData(e kube.Event[api.UserData]) {
	s := p.Pair(e.Object().Marks.Hash)
	s.setExists(&s.UserData, e.New != nil)
	s.embedded = e.Object().Spec.Token
	p.updateSecrets()
}

// Rendering notes that the ignition server begins to render a token, or finds that it cannot.
func (f *Fleet) Rendering(token *api.Token, unrenderable bool) {
	p := f.pool(token.Scope)
	s := p.Pair(token.Marks.Hash)
	if s.Unrenderable == unrenderable || !sameHashes(token.Spec, s.data) {
		return // in the second case, the server has read a stale copy
	}
	s.Unrenderable = unrenderable
	s.Token.Changed = f.Moment()
	p.updateSecrets()
}

// refer counts a reference to a hash if n is 1, and its end if n is -1.
func (p *Pool) refer(h api.Hash, n int32) {
	if h == 0 {
		return
	}
	s := p.Pair(h)
	before := s.references
	p.unreferenced -= s.unreferenced()
	s.references += n
	p.unreferenced += s.unreferenced()
	if before == 0 || s.references == 0 {
		s.NamingChanged = p.fleet.Moment()
		send(p.fleet, &p.fleet.On.PairChanged, s)
		p.updateSecrets()
	}
}

func (p *Pool) updateSecrets() {
	if !p.fleet.begun {
		return
	}
	p.Orphans = p.unreferenced
	if s := p.TargetedPair(); s != nil {
		p.Orphans -= s.unreferenced()
	}
	send(p.fleet, &p.fleet.On.SecretsChanged, p)
}
