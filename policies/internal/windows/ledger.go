package windows

import (
	"context"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// retry is the backstop for a waiter that no event wakes.
const retry = 2 * time.Minute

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

// Watches wakes waiters when the wanted inputs change, or capacity comes back.
func (Ledger) Watches(host policy.Host) []kube.Watch {
	wake := func(q *kube.Queue, cluster *kube.Scope) {
		nodes, _ := api.WindowsNodes.List(q.Context(), cluster) // a handler's list cannot fail
		for _, n := range nodes {
			switch {
			case host == policy.BYOHHost && n.Marks.BYOH:
				q.Add(n.Scope.Key())
			case host == policy.WindowsMachineHost && !n.Marks.BYOH, host == policy.RebootHost && n.Marks.RebootRequired:
				q.Add(n.Key)
			}
		}
	}
	secret := func(q *kube.Queue, e kube.Event[api.WindowsSecret]) { wake(q, e.Object().Scope) }
	return []kube.Watch{
		api.WindowsKeys.Watch(secret), api.WindowsUserDatas.Watch(secret), api.WindowsSets.Watch(nil), api.WindowsMachines.Watch(nil),
		api.Records.Watch(func(q *kube.Queue, e kube.Event[api.Record]) {
			if e.Old != nil {
				wake(q, e.Old.Scope)
			}
		}),
		api.WindowsNodes.Watch(func(q *kube.Queue, e kube.Event[api.WindowsNode]) {
			if e.Old != nil && e.New != nil && e.New.Marks.Version != "" && (!serving(e.Old) || e.Old.Marks != e.New.Marks) {
				wake(q, e.New.Scope.Parent())
			}
		}),
	}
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
		if held := api.Records.Get(ctx, ledger.Key); err == nil && held != nil && held.Spec.Get(kube.ControllerName(ctx)) == (claim{d.Reason, d.Key}).String() {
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
	if node := s.node(d.Key); err != nil || node == nil || !s.serves(node) {
		return true
	}
	if ledger := api.Records.Get(ctx, ledgerKey(d.Scope)); ledger != nil {
		for _, text := range ledger.Spec.All() {
			if node := s.node(s.parse(text).node); node != nil && s.serves(node) {
				return true
			}
		}
	}
	return false
}

// claim returns the ledger as it would be with the disruption in it, and whether that is allowed.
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
	claimed := map[kube.Key]bool{}
	holder := kube.ControllerName(ctx)
	for other, text := range ledger.Spec.All() {
		if c := s.parse(text); other != holder && s.needs(c, d.Instance) {
			claimed[c.node] = true
		} else {
			ledger.Spec = ledger.Spec.With(other, "")
		}
	}
	ledger.Spec = ledger.Spec.With(holder, mine.String())
	return ledger, !claimed[d.Key] && (!s.serves(s.node(d.Key)) || s.unavailable(claimed) < p.MaxParallel), nil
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

func (s *state) parse(text string) claim {
	reason, name, _ := strings.Cut(text, " ")
	for _, n := range s.nodes {
		if n.Name == name {
			return claim{policy.Reason(reason), n.Key}
		}
	}
	return claim{}
}

// needs reports whether the node still has the reason for a disruption. A claim
// lapses by this, and never by age.
func (s *state) needs(c claim, wanted policy.Instance) bool {
	node, machine := s.node(c.node), s.machine(c.node)
	if node == nil || !node.Marks.BYOH && (machine == nil || machine.Deleting) {
		return false
	}
	switch c.reason {
	case policy.ReplaceMachine:
		return machine.Status.BootedFrom != wanted.Wanted
	case policy.RebootNode:
		return node.Marks.RebootRequired
	default:
		return node.Marks.Version != wanted.Version
	}
}

func serving(n *api.WindowsNode) bool {
	return n.Status.Ready && !n.Spec.Unschedulable && n.Marks.Version != ""
}

func (s *state) serves(n *api.WindowsNode) bool {
	m := s.machine(n.Key)
	return serving(n) && (n.Marks.BYOH || m != nil && !m.Deleting)
}

// unavailable sums each set's shortfall, so that one set's surplus hides no other's.
func (s *state) unavailable(claimed map[kube.Key]bool) int {
	total := 0
	for _, set := range s.sets {
		short, claims := int(set.Spec.Replicas), 0
		for _, n := range s.nodes {
			switch {
			case n.Scope != set.Scope:
			case claimed[n.Key]:
				claims++
			case s.serves(n):
				short--
			}
		}
		total += max(short, claims)
	}
	return total
}
