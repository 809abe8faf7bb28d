package hcco

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	upgradePoll = 30 * time.Second
	payloadPoll = 5 * time.Second
	// podSetUp is the rest of a pass that has started a node: its manifests and its daemon's pod.
	podSetUp = 500 * time.Millisecond
)

var (
	errNoToken  = errors.New("the target's token Secret is missing")
	errNoNode   = errors.New("a Machine's Node is missing")
	errDegraded = errors.New("a node is degraded")
)

type upgrader struct {
	cloud   *cloud.Cloud
	policy  policy.InPlace
	upgrade policy.Upgrade // there is one worker
}

var upgraderWatches = []kube.Watch{
	api.MachineSets.Watch(func(q *kube.Queue, e kube.Event[api.MachineSet]) {
		if e.Object().Marks.Target != 0 {
			q.Add(e.Object().Key)
		}
	}),
	api.Nodes.WatchScope(), api.Machines.Watch(nil), api.Tokens.Watch(nil),
}

// InPlace returns the in-place upgrader and the drainer. Neither looks at the pause.
func InPlace(s *cloud.Cloud, p policy.InPlace) []kube.Controller {
	u := &upgrader{cloud: s, policy: p}
	return []kube.Controller{
		{Name: string(policy.InPlaceHost), Watches: objects.Watches(upgraderWatches, policy.InPlaceHost, p), Reconcile: u.reconcile},
		{Name: string(objects.DrainerController), Watches: drainerWatches, Reconcile: u.drain, Workers: 10},
	}
}

func (u *upgrader) reconcile(ctx context.Context, key kube.Key) error {
	old := api.MachineSets.Get(ctx, key)
	if old == nil || old.Deleting || old.Marks.Target == 0 {
		return nil
	}
	allJoined, err := u.collect(ctx, old)
	if err != nil {
		return err
	}
	stage := u.policy.Stage(&u.upgrade)
	if stage == policy.Idle {
		return nil
	}
	token := api.Tokens.Get(ctx, api.TokenKey(key.Scope, old.Marks.Target))
	switch {
	case token == nil:
		return errNoToken
	case !token.Spec.Rendered:
		kube.RequeueAfter(ctx, payloadPoll)
		return nil
	case !allJoined:
		return errNoNode
	}
	set := *old
	set.Marks.Degraded = slices.ContainsFunc(u.upgrade.Nodes, func(n *api.Node) bool { return n.Marks.Degraded })
	if set.Marks.Upgrading = stage == policy.Busy; !set.Marks.Upgrading {
		set.Marks.Current = set.Marks.Target
	}
	if err := api.MachineSets.Patch(ctx, old, &set); err != nil || stage == policy.Done {
		return err
	}
	if set.Marks.Degraded {
		return errDegraded
	}
	// Polls are skipped while they could find nothing to do. The end of a drain is an event on its Node.
	if !u.cloud.Facts.WaitsOnBudgets(key.Scope) {
		kube.RequeueAfter(ctx, upgradePoll)
	}
	return u.start(ctx, token)
}

// collect is getNodesForMachineSet, which also takes the Machines that are being deleted.
// It reports whether every Machine that should have a Node has one.
func (u *upgrader) collect(ctx context.Context, set *api.MachineSet) (allJoined bool, err error) {
	up := &u.upgrade
	up.Set, up.Nodes, allJoined = set, up.Nodes[:0], true
	up.Machines, err = api.Machines.List(ctx, set.Scope)
	for _, m := range up.Machines {
		if !m.Status.HasNode {
			continue
		}
		if node := api.Nodes.Get(ctx, m.Key); node != nil {
			up.Nodes = append(up.Nodes, node)
		} else {
			allJoined = false
		}
	}
	return allJoined, err
}

// start gives the target to the nodes that the policy picks.
func (u *upgrader) start(ctx context.Context, token *api.Token) error {
	nodes, order := u.upgrade.Nodes, u.cloud.Group(token.Scope).Stream(cloud.ListOrder)
	for i := len(nodes) - 1; i > 0; i-- { // a real cache lists in no particular order
		j := order.IntN(i + 1)
		nodes[i], nodes[j] = nodes[j], nodes[i]
	}
	next, policyErr := u.policy.Next(ctx, &u.upgrade)
	for _, old := range next {
		node := *old
		node.Marks.Desired, node.Marks.Payload = token.Marks.Hash, token.Spec.Payload
		if err := api.Nodes.Patch(ctx, old, &node); err != nil {
			return err
		}
	}
	if len(next) > 0 {
		kube.Sleep(ctx, podSetUp)
	}
	return policyErr
}
