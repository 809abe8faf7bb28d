package windows

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	retry       = 2 * time.Minute // the backstop for a waiter that no event wakes
	controllers = 3               // how many of WMCO's disrupt nodes, and so hold claims
)

// Ledger gives every disruption in a cluster one budget: wanted nodes, less those
// that are serving and unclaimed. It derives what needs doing from state, so
// deferring loses nothing.
//
// A claim bridges the time between a decision and the moment that the node shows
// as down. Claims live in one object, written with a resource version, so they
// outlast restarts and two cannot be granted from one reading. Each controller has
// one worker, and so at most one claim.
type Ledger struct{ Options }

func ledgerKey(scope *kube.Scope) kube.Key {
	return kube.Key{Scope: scope.Parent(), Name: "disruptions"}
}

// Invalidate marks nothing.
func (Ledger) Invalidate(context.Context, *api.WindowsNode) error { return nil }

// Outdated compares what the instance booted from with what is wanted.
func (Ledger) Outdated(in policy.Instance) bool { return in.Machine.Status.BootedFrom != in.Wanted }

// Begin looks in the cache first, so that waiting costs no calls. With Cached, it asks
// the server only where the cache may not show an act of WMCO's own.
func (p Ledger) Begin(ctx context.Context, d policy.Disruption) (bool, error) {
	if d.Node == nil {
		return true, nil // it is not serving, and cannot start to by itself
	}
	ledger, granted, err := p.claim(ctx, d, true)
	if granted && (!p.Cached || doubtful(ctx, d)) {
		ledger, granted, err = p.claim(ctx, d, false)
	}
	switch {
	case !granted:
		kube.RequeueAfter(ctx, retry)
		if held := api.Records.Get(ctx, ledger.Key); err == nil && held != nil && (claim{d.Reason, d.Key}).is(held.Spec.Get(kube.ControllerName(ctx))) {
			err = release(ctx, held) // two that waited while holding would wait for each other
		}
	case ledger.UID == 0:
		err = api.Records.Create(ctx, &ledger)
	default:
		err = api.Records.Update(ctx, &ledger)
	}
	return granted && err == nil, err
}

// doubtful reports whether the cache shows the node as down already, or a claimed one as serving still.
func doubtful(ctx context.Context, d policy.Disruption) bool {
	s, err := read(ctx, d.Scope.Parent(), true)
	if err != nil || !s.instances[d.Name].serves() {
		return true
	}
	if ledger := api.Records.Get(ctx, ledgerKey(d.Scope)); ledger != nil {
		for _, text := range ledger.Spec.All() {
			if s.instances[s.parse(text).node.Name].serves() {
				return true
			}
		}
	}
	return false
}

// claim reports whether the disruption is allowed and, if so, returns the ledger with it in.
func (p Ledger) claim(ctx context.Context, d policy.Disruption, cached bool) (ledger api.Record, granted bool, err error) {
	ledger.Key = ledgerKey(d.Scope)
	stored, userData := api.Records.Get(ctx, ledger.Key), api.WindowsUserDatas.Get(ctx, ledger.Scope.Key())
	if !cached {
		if stored, err = api.Records.GetLive(ctx, ledger.Key); err != nil {
			return ledger, false, err
		}
	}
	if stored != nil {
		ledger = *stored
	}
	s, err := read(ctx, ledger.Scope, cached)
	mine := claim{d.Reason, d.Key}
	if err != nil || !s.needs(mine, d.Instance) {
		return ledger, false, err
	}
	if d.Reason == policy.ReplaceMachine && (userData == nil || userData.Spec != d.Wanted) {
		return ledger, false, nil // its replacement would boot from old user data
	}
	holder := kube.ControllerName(ctx)
	claimed, lapsed := make([]kube.Key, 0, controllers), make([]string, 0, controllers)
	for other, text := range ledger.Spec.All() {
		if c := s.parse(text); other == holder || !s.needs(c, d.Instance) {
			lapsed = append(lapsed, other)
		} else if !slices.Contains(claimed, c.node) {
			claimed = append(claimed, c.node)
		}
	}
	if slices.Contains(claimed, d.Key) || s.instances[d.Name].serves() && s.unavailable(claimed) >= p.MaxParallel {
		return ledger, false, nil
	}
	for _, other := range lapsed {
		ledger.Spec = ledger.Spec.With(other, "")
	}
	ledger.Spec = ledger.Spec.With(holder, mine.String())
	return ledger, true, nil
}

// End releases the claim. A deleted Machine counts against the budget until its replacement serves.
// With Cached its claim is left to lapse, as a sign that the cache may not show the deletion.
func (p Ledger) End(ctx context.Context, d policy.Disruption) error {
	if d.Node == nil || p.Cached && d.Reason == policy.ReplaceMachine {
		return nil
	}
	ledger, err := api.Records.GetLive(ctx, ledgerKey(d.Scope))
	if ledger == nil {
		return err
	}
	return release(ctx, ledger)
}

func release(ctx context.Context, ledger *api.Record) error {
	next := *ledger
	next.Spec = next.Spec.With(kube.ControllerName(ctx), "")
	return api.Records.Update(ctx, &next)
}

// Settle finishes what a crash, a failed call or another operator left half
// done: a cordon or a label on a Node that needs nothing more.
func (Ledger) Settle(ctx context.Context, in policy.Instance) error {
	if n := in.Node; !n.Spec.Unschedulable && !n.Marks.Upgrading || n.Marks.RebootRequired {
		return nil
	}
	// The resource version proves that no other disruption has begun on it since.
	next := *in.Node
	next.Spec.Unschedulable, next.Marks.Upgrading = false, false
	return kube.IgnoreNotFound(api.WindowsNodes.Patch(ctx, in.Node, &next, kube.Preconditions{ResourceVersion: in.Node.ResourceVersion}))
}

// A claim is one controller's leave to disrupt one node.
type claim struct {
	reason policy.Reason
	node   kube.Key
}

func (c claim) String() string { return string(c.reason) + " " + c.node.Name }

func (c claim) is(text string) bool { return text != "" && text == c.String() }

// parse returns no claim if the node has gone.
func (s *state) parse(text string) claim {
	reason, name, _ := strings.Cut(text, " ")
	if node := s.instances[name].node; node != nil {
		return claim{policy.Reason(reason), node.Key}
	}
	return claim{}
}

// needs reports whether the node still has the reason for a disruption. A claim
// lapses by this, and never by age.
func (s *state) needs(c claim, wanted policy.Instance) bool {
	in := s.instances[c.node.Name]
	if in.node == nil || !in.node.Marks.BYOH && !in.stays() {
		return false
	}
	switch c.reason {
	case policy.ReplaceMachine:
		return in.machine.Status.BootedFrom != wanted.Wanted
	case policy.RebootNode:
		return in.node.Marks.RebootRequired
	default:
		return in.node.Marks.Version != wanted.Version
	}
}

// unavailable sums each set's shortfall, so that one set's surplus hides no other's.
// A claimed node does not serve, and counts even in a set that has a surplus.
func (s *state) unavailable(claimed []kube.Key) int {
	total := s.shortfall
	for i, first := range claimed {
		inSet := func(key kube.Key) bool { return key.Scope == first.Scope }
		set, claims := s.sets[first.Scope], 0
		if !set.exists || slices.ContainsFunc(claimed[:i], inSet) {
			continue
		}
		total -= set.shortfall()
		for _, key := range claimed {
			if inSet(key) {
				claims, set.serving = claims+1, set.serving-one(s.instances[key.Name].serves())
			}
		}
		total += max(set.shortfall(), claims)
	}
	return total
}
