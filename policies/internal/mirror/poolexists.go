package mirror

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// WhilePoolExists is the idea from the review of PR 8672. It needs rights on
// NodePools that the config operator lacks at 3ee9615567.
type WhilePoolExists struct{ upstream }

// Watches wakes the guest side when a pool goes.
func (WhilePoolExists) Watches(host policy.Host) []kube.Watch {
	if host != policy.MirrorHost {
		return nil
	}
	return []kube.Watch{api.NodePools.Watch(func(q *kube.Queue, e kube.Event[api.NodePool]) {
		if e.New == nil {
			q.Add(e.Old.Scope.Parent().Key())
		}
	})}
}

// Prune deletes the copies of pools that are gone.
func (WhilePoolExists) Prune(ctx context.Context, s policy.Stray) error {
	if api.NodePools.Get(ctx, s.Copy.Scope.Key()) != nil {
		return nil
	}
	return remove(ctx, s.Copy)
}
