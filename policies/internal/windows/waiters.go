package windows

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Watches wakes waiters when the wanted inputs change, or capacity comes back.
func (Ledger) Watches(host policy.Host) []kube.Watch {
	secret := func(q *kube.Queue, e kube.Event[api.WindowsSecret]) { wake(q, host, e.Object().Scope) }
	return []kube.Watch{
		api.WindowsKeys.Watch(secret), api.WindowsUserDatas.Watch(secret), api.WindowsSets.Watch(nil), api.WindowsMachines.Watch(nil),
		api.Records.Watch(func(q *kube.Queue, e kube.Event[api.Record]) {
			if e.Old != nil {
				wake(q, host, e.Old.Scope)
			}
		}),
		api.WindowsNodes.Watch(func(q *kube.Queue, e kube.Event[api.WindowsNode]) {
			if e.Old != nil && e.New != nil && e.New.Marks.Version != "" && (!serving(e.Old) || e.Old.Marks != e.New.Marks) {
				wake(q, host, e.New.Scope.Parent())
			}
		}),
	}
}

// mayWait reports whether a host could be waiting to disrupt a node, which may be nil.
func mayWait(host policy.Host, n *api.WindowsNode) bool {
	return n != nil && (host == policy.BYOHHost && n.Marks.BYOH ||
		host == policy.WindowsMachineHost && !n.Marks.BYOH ||
		host == policy.RebootHost && n.Marks.RebootRequired)
}

// waiters counts in each set the cached Nodes that one host may be waiting for, so that the other sets need no visit.
type waiters struct {
	bookmark kube.Bookmark
	bySet    map[*kube.Scope]int
}

// wake queues the keys of all the Nodes that the host may be waiting for. A handler's lists cannot fail.
func wake(q *kube.Queue, host policy.Host, cluster *kube.Scope) {
	w := kube.Memory[waiters](q.Context(), cluster)
	events, _ := api.WindowsNodes.ListSince(q.Context(), cluster, &w.bookmark)
	for _, e := range events {
		if change := one(mayWait(host, e.New)) - one(mayWait(host, e.Old)); change != 0 {
			if w.bySet == nil {
				w.bySet = map[*kube.Scope]int{}
			}
			w.bySet[e.Object().Scope] += change
		}
	}
	for _, set := range cluster.Children() {
		switch {
		case w.bySet[set] == 0:
		case host == policy.BYOHHost:
			q.Add(set.Key())
		default:
			nodes, _ := api.WindowsNodes.List(q.Context(), set)
			for _, n := range nodes {
				if mayWait(host, n) {
					q.Add(n.Key)
				}
			}
		}
	}
}
