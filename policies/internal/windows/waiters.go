package windows

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Watches wakes waiters when the wanted inputs change, or capacity comes back.
func (Ledger) Watches(host policy.Host) []kube.Watch { return slices.Clone(ledgerWatches[host]) }

var ledgerWatches = map[policy.Host][]kube.Watch{
	policy.WindowsMachineHost: watchesOf(waiter{waitsFor: func(r role) bool { return !r.byoh }}),
	policy.BYOHHost:           watchesOf(waiter{waitsFor: func(r role) bool { return r.byoh }, keyedBySet: true}),
	policy.RebootHost:         watchesOf(waiter{waitsFor: func(r role) bool { return r.rebootRequired }}),
}

func watchesOf(w waiter) []kube.Watch {
	secret := func(q *kube.Queue, e kube.Event[api.WindowsSecret]) { w.wake(q, e.Object().Scope) }
	return []kube.Watch{
		api.WindowsKeys.Watch(secret), api.WindowsUserDatas.Watch(secret), api.WindowsSets.Watch(nil), api.WindowsMachines.Watch(nil),
		api.Records.Watch(func(q *kube.Queue, e kube.Event[api.Record]) {
			if e.Old != nil {
				w.wake(q, e.Old.Scope)
			}
		}),
		api.WindowsNodes.Watch(func(q *kube.Queue, e kube.Event[api.WindowsNode]) {
			if e.Old != nil && e.New != nil && e.New.Marks.Version != "" && (!serving(e.Old) || e.Old.Marks != e.New.Marks) {
				w.wake(q, e.New.Scope.Parent())
			}
		}),
	}
}

// A waiter is a controller that may be waiting to disrupt some of the Nodes.
type waiter struct {
	waitsFor   func(role) bool
	keyedBySet bool // one reconcile takes all of a set's Nodes
}

// A role is the marks that decide which controllers may be waiting for a Node.
type role struct{ byoh, rebootRequired bool }

func roleOf(n *api.WindowsNode) role { return role{n.Marks.BYOH, n.Marks.RebootRequired} }

var nodesByRole = kube.NewIndex(api.WindowsNodes, roleOf)

// wake queues every key that may be waiting, and lists only the sets that have one. A handler's lists cannot fail.
func (w waiter) wake(q *kube.Queue, cluster *kube.Scope) {
	groups := make([]kube.Group[role], 0, 4)
	for _, set := range cluster.Children() {
		groups, _ = nodesByRole.Count(q.Context(), set, groups[:0])
		switch {
		case !slices.ContainsFunc(groups, func(g kube.Group[role]) bool { return w.waitsFor(g.Key) }):
		case w.keyedBySet:
			q.Add(set.Key())
		default:
			nodes, _ := api.WindowsNodes.List(q.Context(), set)
			for _, n := range nodes {
				if w.waitsFor(roleOf(n)) {
					q.Add(n.Key)
				}
			}
		}
	}
}
