package facts

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Need is what a machine's Secrets are read for.
type Need string

// The provider reads the user data for the first three. The machine itself presents its token for the last.
const (
	ToCreate Need = "create"
	ToManage Need = "manage"
	ToDelete Need = "delete"
	ToBoot   Need = "boot"
)

// A Denial is one failure to get a machine's user data or payload.
type Denial struct {
	Secrets *SecretPair
	Machine string // which may have no Machine any more
	Need    Need
	// Defect is what is wrong with the Secrets. It is empty if they are sound, and have
	// only yet to reach a cache or to be rendered.
	Defect record.Reason
}

// TokenDefect says what is wrong with a token Secret from which no payload can be had.
func (s *SecretPair) TokenDefect() record.Reason {
	if s.Token.Exists {
		return record.TokenUnrenderable
	}
	return record.TokenGone
}

// UserDataDefect says what is wrong with user data from which no machine can boot.
func (s *SecretPair) UserDataDefect() record.Reason {
	if s.UserData.Exists {
		return record.UserDataStale
	}
	return record.UserDataGone
}

// DeniedUserData notes that a provider has not found the user data of a machine.
func (f *Fleet) DeniedUserData(machine kube.Key, h api.Hash, need Need) {
	p := f.pool(machine.Scope)
	s := p.Pair(h)
	denial := Denial{Secrets: s, Machine: machine.Name, Need: need}
	switch {
	case s.UserData.Exists: // only the provider's cache lacks it
	case need == ToCreate && !p.Live():
		return // nobody wants the machine any more
	case s.UserData.DeletedByFault:
		f.Obstruct(machine, sim.Never, Obstruction{Reason: record.UserDataDeleted})
		return
	default:
		denial.Defect = record.UserDataGone
	}
	send(f, &f.On.Denied, denial)
}

// DeniedPayload notes that the ignition server has refused the token that a machine presented.
func (f *Fleet) DeniedPayload(machine kube.Key, h api.Hash, presented api.Credential) {
	s := f.pool(machine.Scope).Pair(h)
	denial := Denial{Secrets: s, Machine: machine.Name, Need: ToBoot}
	if s.Token.Exists && s.accepts(presented) {
		send(f, &f.On.Denied, denial) // it has yet to be rendered, or to be mended after a user's edit
		return
	}
	if reason := s.faultBehindRefusal(machine.Name, presented); reason != "" {
		if reason == record.TokenDeleted {
			f.Served(machine)
		}
		f.Obstruct(machine, sim.Never, Obstruction{Reason: reason})
		return
	}
	switch {
	case !s.Token.Exists:
		denial.Defect = record.TokenGone
	case presented == s.embedded:
		denial.Defect = s.UserDataDefect()
	default:
		denial.Defect = record.TokenReplaced
	}
	send(f, &f.On.Denied, denial)
}

// faultBehindRefusal says how a fault has made a machine's token worthless, if one has.
func (s *SecretPair) faultBehindRefusal(machine string, presented api.Credential) record.Reason {
	switch {
	case s.tokenOnceDeleted && (s.Token.DeletedByFault || s.Token.Exists):
		return record.TokenDeleted
	case !s.Token.Exists:
	case s.Pool.wasObstructed(machine) && !s.Unrenderable && s.UserDataCurrent():
		return record.TokenLapsed
	case presented == s.embedded && s.Pool.heldUpThrough(s.UserData.Changed.At, Operator):
		return record.UserDataLapsed
	}
	return ""
}

// Served notes that a machine has got its user data, or its payload.
func (f *Fleet) Served(machine kube.Key) {
	if m := f.machine(machine); m != nil {
		send(f, &f.On.Served, m)
	}
}
