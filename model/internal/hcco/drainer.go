package hcco

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// skipWaitForDelete is how long past their grace period the pods of an unreachable node are waited for.
const skipWaitForDelete = 5 * time.Minute

var drainerWatches = []kube.Watch{api.Nodes.Watch(func(q *kube.Queue, e kube.Event[api.Node]) {
	if n := e.New; n != nil && n.Marks.DrainRequested != n.Marks.DrainApplied {
		q.Add(n.Key)
	}
})}

// drain does what a node's daemon has asked for: a drain, which has no timeout, or an uncordon.
func (u *upgrader) drain(ctx context.Context, key kube.Key) error {
	old := api.Nodes.Get(ctx, key)
	if old == nil || old.Marks.DrainRequested == old.Marks.DrainApplied {
		return nil
	}
	node := *old
	switch {
	case !old.Marks.DrainRequested:
		node.Spec.Unschedulable, node.Marks.DrainApplied = false, false
		u.cloud.Uncordon(key)
	case !old.Spec.Unschedulable:
		node.Spec.Unschedulable = true
	default:
		end := u.cloud.Evict(ctx, key)
		if old.Status.Unreachable {
			end = sim.Add(end, skipWaitForDelete)
		}
		node.Marks.DrainApplied = !cloud.Task{End: end}.Wait(ctx)
	}
	return kube.IgnoreNotFound(api.Nodes.Patch(ctx, old, &node, kube.Preconditions{ResourceVersion: old.ResourceVersion}))
}
