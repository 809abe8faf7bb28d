package hcco

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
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
	cloud *cloud.Cloud
	pass  pass // there is one worker
}

// A pass reads a pool from the caches, and then puts the policy's two questions about what it has read.
type pass interface {
	// read is getNodesForMachineSet, which also takes the Machines that are being deleted.
	read(context.Context, *api.MachineSet) (health, error)
	// nodeChanged is told of each Node event. What has been read stays as it is until the next read.
	nodeChanged(kube.Key)
	stage() policy.Stage
	// next takes the order in which the cache lists the Nodes, which in a real one is no particular order.
	next(ctx context.Context, order sim.Stream) ([]*api.Node, error)
}

// health is what the upgrader itself needs to know of a pool's nodes.
type health struct {
	nodeMissing bool // a Machine that should have a Node has none
	degraded    bool
}

func wakeInPlaceSet(q *kube.Queue, e kube.Event[api.MachineSet]) {
	if e.Object().Marks.Target != 0 {
		q.Add(e.Object().Key)
	}
}

// InPlace returns the in-place upgrader and the drainer. Neither looks at the pause.
func InPlace(s *cloud.Cloud, p policy.InPlace) []kube.Controller {
	u := &upgrader{cloud: s}
	if counting, ok := p.(policy.CensusInPlace); ok {
		u.pass = &censusPass{cloud: s, policy: counting}
	} else {
		u.pass = &listPass{policy: p}
	}
	watches := []kube.Watch{api.MachineSets.Watch(wakeInPlaceSet), api.Nodes.Watch(u.onNode), api.Machines.Watch(nil), api.Tokens.Watch(nil)}
	return []kube.Controller{
		{Name: string(policy.InPlaceHost), Watches: objects.Watches(watches, policy.InPlaceHost, p), Reconcile: u.reconcile},
		{Name: string(objects.DrainerController), Watches: drainerWatches, Reconcile: u.drain, Workers: 10},
	}
}

func (u *upgrader) onNode(q *kube.Queue, e kube.Event[api.Node]) {
	u.pass.nodeChanged(e.Object().Key)
	q.Add(e.Object().Scope.Key())
}

func (u *upgrader) reconcile(ctx context.Context, key kube.Key) error {
	old := api.MachineSets.Get(ctx, key)
	if old == nil || old.Deleting || old.Marks.Target == 0 {
		return nil
	}
	nodes, err := u.pass.read(ctx, old)
	if err != nil {
		return err
	}
	stage := u.pass.stage()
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
	case nodes.nodeMissing:
		return errNoNode
	}
	set := *old
	set.Marks.Degraded = nodes.degraded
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

// start gives the target to the nodes that the policy picks.
func (u *upgrader) start(ctx context.Context, token *api.Token) error {
	next, policyErr := u.pass.next(ctx, u.cloud.Group(token.Scope).Stream(cloud.ListOrder))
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
