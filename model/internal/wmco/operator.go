// Package wmco is the Windows Machine Config Operator at 0be4b9ccb9, and the
// Machine API beneath it.
//
// Each of WMCO's controllers has one worker, which a pass holds for the whole of
// a drain, a configuration or a reboot.
package wmco

import (
	"context"
	"errors"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

var errUserDataStale = errors.New("the user-data Secret is not up to date")

// An Operator is one start of WMCO in one cluster.
type Operator struct {
	Cloud   *cloud.Cloud
	Policy  policy.Windows
	Version string
}

// Controllers returns the secret, Machine, BYOH and reboot controllers. A freed
// slot or a recovered sibling wakes none of them.
func (o *Operator) Controllers() []kube.Controller {
	outdatedNodes := func(byoh bool, key func(*api.WindowsNode) kube.Key) kube.Watch {
		return api.WindowsNodes.Watch(func(q *kube.Queue, e kube.Event[api.WindowsNode]) {
			if n := e.Object(); n.Marks.BYOH == byoh && (e.New == nil || n.Marks.Version != o.Version || e.Old != nil && e.Old.Marks.KeyHash != n.Marks.KeyHash) {
				q.Add(key(n))
			}
		})
	}
	host := func(name policy.Host, reconcile func(context.Context, kube.Key) error, watches ...kube.Watch) kube.Controller {
		return kube.Controller{Name: string(name), Reconcile: reconcile, Watches: objects.Watches(watches, name, o.Policy)}
	}
	return []kube.Controller{
		{Name: "windows-secret", Reconcile: o.reconcileSecret, Watches: secretWatches},
		host(policy.WindowsMachineHost, o.reconcileMachine, machinesWithPhase, outdatedNodes(false, func(n *api.WindowsNode) kube.Key { return n.Key })),
		host(policy.BYOHHost, o.reconcileBYOH, byohSets, outdatedNodes(true, func(n *api.WindowsNode) kube.Key { return n.Scope.Key() })),
		host(policy.RebootHost, o.reconcileReboot, nodesToReboot),
	}
}

// The watches that do not depend on the operator's version.
var (
	secretWatches = []kube.Watch{api.WindowsKeys.Watch(onSecret), api.WindowsUserDatas.Watch(onSecret)}

	machinesWithPhase = api.WindowsMachines.Watch(func(q *kube.Queue, e kube.Event[api.WindowsMachine]) {
		if m := e.New; m != nil && m.Status.Phase != "" {
			q.Add(m.Key)
		}
	})
	byohSets = api.WindowsSets.Watch(func(q *kube.Queue, e kube.Event[api.WindowsSet]) {
		if e.Object().Marks.BYOH {
			q.Add(e.Object().Key)
		}
	})
	nodesToReboot = api.WindowsNodes.Watch(func(q *kube.Queue, e kube.Event[api.WindowsNode]) {
		if n := e.New; n != nil && n.Marks.RebootRequired {
			q.Add(n.Key)
		}
	})
)

func onSecret(q *kube.Queue, e kube.Event[api.WindowsSecret]) {
	if e.Old != e.New { // a resync changes no data
		q.Add(e.Object().Key)
	}
}

func (o *Operator) instance(ctx context.Context, key kube.Key) policy.Instance {
	return policy.Instance{
		Key: key, Node: api.WindowsNodes.Get(ctx, key), Version: o.Version,
		Wanted: api.WindowsKeys.Get(ctx, key.Scope.Parent().Key()).Spec,
	}
}

// disrupt asks the policy, acts, and tells the policy.
func (o *Operator) disrupt(ctx context.Context, in policy.Instance, reason policy.Reason, act func() error) error {
	d := policy.Disruption{Instance: in, Reason: reason}
	o.Cloud.Facts.Considers(in.Key)
	if allowed, err := o.Policy.Begin(ctx, d); !allowed || err != nil {
		return err
	}
	if err := act(); err != nil {
		return err
	}
	return o.Policy.End(ctx, d)
}

// reconcileSecret marks the Nodes first, and only then stores the new user data.
func (o *Operator) reconcileSecret(ctx context.Context, key kube.Key) error {
	wanted, old := api.WindowsKeys.Get(ctx, key).Spec, api.WindowsUserDatas.Get(ctx, key)
	if old == nil {
		return api.WindowsUserDatas.Create(ctx, &api.WindowsSecret{Meta: kube.Meta{Key: key}, Spec: wanted})
	}
	if old.Spec == wanted {
		return nil
	}
	nodes, err := api.WindowsNodes.List(ctx, key.Scope)
	for i := 0; i < len(nodes) && err == nil; i++ {
		if node := *nodes[i]; node.Marks.BYOH {
			node.Marks.KeyHash = api.KeyHash(wanted)
			err = api.WindowsNodes.Patch(ctx, nodes[i], &node)
		} else {
			err = o.Policy.Invalidate(ctx, nodes[i])
		}
	}
	if err != nil {
		return err
	}
	userData := *old
	userData.Spec = wanted
	return api.WindowsUserDatas.Update(ctx, &userData)
}

func (o *Operator) reconcileMachine(ctx context.Context, key kube.Key) error {
	machine, err := api.WindowsMachines.GetLive(ctx, key)
	if machine == nil || machine.Deleting || machine.Status.Phase != api.Provisioned && machine.Status.Phase != api.Running {
		return err
	}
	in := o.instance(ctx, key)
	in.Machine = machine
	remove := func() error { return objects.Remove(ctx, api.WindowsMachines, machine) }
	switch node := in.Node; {
	case node == nil && machine.Status.Phase == api.Running:
		return nil
	case node != nil && node.Marks.Version != "" && o.Policy.Outdated(in):
		return o.disrupt(ctx, in, policy.ReplaceMachine, remove)
	case node != nil && node.Marks.Version == o.Version:
		return o.Policy.Settle(ctx, in)
	}
	if userData := api.WindowsUserDatas.Get(ctx, key.Scope.Parent().Key()); userData == nil || userData.Spec != in.Wanted {
		return errUserDataStale
	}
	if i := o.Cloud.Instance(key); i != nil && (i.LockedOut || api.KeyHash(machine.Status.BootedFrom) != api.KeyHash(in.Wanted)) {
		kube.Sleep(ctx, authenticationPatience)
		return o.disrupt(ctx, in, policy.DiscardMachine, remove)
	}
	return o.bringUpToDate(ctx, in)
}

// reconcileBYOH takes the instances in a Go map's order, and stops at the first error.
func (o *Operator) reconcileBYOH(ctx context.Context, key kube.Key) error {
	nodes, err := api.WindowsNodes.List(ctx, key.Scope)
	first := 0
	if slices.ContainsFunc(nodes, func(n *api.WindowsNode) bool { return n.Marks.Version != o.Version }) {
		order := o.Cloud.Group(key.Scope).Stream(cloud.ListOrder)
		first = order.IntN(len(nodes))
	}
	for i := 0; i < len(nodes) && err == nil; i++ {
		switch in := o.instance(ctx, nodes[(first+i)%len(nodes)].Key); {
		case in.Node == nil:
		case in.Node.Marks.Version == o.Version:
			err = o.Policy.Settle(ctx, in)
		default:
			err = o.bringUpToDate(ctx, in)
		}
	}
	return err
}

func (o *Operator) reconcileReboot(ctx context.Context, key kube.Key) error {
	switch in := o.instance(ctx, key); {
	case in.Node == nil:
	case in.Node.Marks.RebootRequired:
		return o.disrupt(ctx, in, policy.RebootNode, func() error { return o.reboot(ctx, in.Node) })
	case in.Node.Marks.Version == o.Version:
		return o.Policy.Settle(ctx, in)
	}
	return nil
}
