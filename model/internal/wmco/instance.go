package wmco

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	authenticationPatience = 5 * time.Minute
	connectionTimeout      = 2 * time.Minute
	daemonDelay            = 30 * time.Second // from the end of the set-up until WICD reports
	versionPoll            = 15 * time.Second
	versionPatience        = 10 * time.Minute
)

var (
	errUnreachable = errors.New("the instance does not answer")
	errNoVersion   = errors.New("the node never reported its version")
)

// bringUpToDate is ensureInstanceIsUpToDate.
func (o *Operator) bringUpToDate(ctx context.Context, in policy.Instance) error {
	if in.Node == nil || in.Node.Marks.Version == "" {
		return o.disrupt(ctx, in, policy.ConfigureMachine, func() error { return o.configure(ctx, in) })
	}
	return o.disrupt(ctx, in, policy.UpgradeNode, func() error {
		if err := o.drain(ctx, in.Key); err != nil {
			return err
		}
		objects.Edit(o.Cloud.Outside, api.WindowsNodes, in.Key, func(n *api.WindowsNode) { n.Marks.Version = "" })
		return o.configure(ctx, in)
	})
}

// drain has no timeout, and no rule for an unreachable node: its pods stay until it is back.
func (o *Operator) drain(ctx context.Context, node kube.Key) error {
	if err := objects.Cordon(ctx, api.WindowsNodes, node, true); err != nil {
		return err
	}
	o.Cloud.AwaitEvictions(ctx, node)
	o.await(ctx, node, o.Cloud.Evict(ctx, node))
	for i := o.Cloud.Instance(node); i != nil && i.Alive() && !i.Reachable(); {
		kube.Sleep(ctx, connectionTimeout)
	}
	return nil
}

// await holds the worker until some time, or until the instance has gone from under it.
func (o *Operator) await(ctx context.Context, key kube.Key, until time.Duration) {
	for i := o.Cloud.Instance(key); i != nil && i.Alive() && kube.Now(ctx) < until; {
		kube.Sleep(ctx, min(until-kube.Now(ctx), connectionTimeout))
	}
}

func (o *Operator) uncordon(ctx context.Context, node kube.Key) error {
	o.Cloud.Uncordon(node)
	return objects.Cordon(ctx, api.WindowsNodes, node, false)
}

// connect returns the instance, if it is still there to be reached.
func (o *Operator) connect(key kube.Key) (*cloud.Instance, error) {
	if i := o.Cloud.Instance(key); i != nil && i.Alive() && !i.LockedOut {
		return i, nil
	}
	return nil, errUnreachable
}

// configure sets the instance up, cordons its Node, stamps the key, waits for the
// daemon on it to write the version, and uncordons it.
func (o *Operator) configure(ctx context.Context, in policy.Instance) error {
	s := o.Cloud
	i, err := o.connect(in.Key)
	if err != nil {
		return err
	}
	setUp := s.Begin(i, spec.Configure)
	i.LockedOut = setUp.Failed
	o.await(ctx, in.Key, setUp.End)
	if _, err := o.connect(in.Key); err != nil {
		return err
	}
	if api.WindowsNodes.Get(s.Outside, in.Key) == nil {
		objects.Add(s.Outside, api.WindowsNodes, &api.WindowsNode{
			Meta: kube.Meta{Key: in.Key}, Marks: api.WindowsNodeMarks{BYOH: in.Machine == nil},
			Spec: api.NodeSpec{Unschedulable: true}, Status: api.NodeStatus{Ready: true, Since: kube.Now(ctx)},
		})
	}
	before := api.WindowsNode{Meta: kube.Meta{Key: in.Key}}
	after := before
	after.Spec.Unschedulable, after.Marks.KeyHash = true, api.KeyHash(in.Wanted)
	if err := api.WindowsNodes.Patch(ctx, &before, &after); err != nil {
		return err
	}
	s.After(daemonDelay, i, "its daemon reported its version", func() {
		objects.Edit(s.Outside, api.WindowsNodes, in.Key, func(n *api.WindowsNode) { n.Marks.Version = in.Version })
	})
	for waited := time.Duration(0); waited < versionPatience; waited += versionPoll {
		if kube.Sleep(ctx, versionPoll); waited >= daemonDelay {
			if n := api.WindowsNodes.Get(ctx, in.Key); n != nil && n.Marks.Version == in.Version {
				return o.uncordon(ctx, in.Key)
			}
		}
	}
	return errNoVersion
}

// reboot is SafeReboot.
func (o *Operator) reboot(ctx context.Context, node *api.WindowsNode) error {
	if err := o.drain(ctx, node.Key); err != nil {
		return err
	}
	i, err := o.connect(node.Key)
	if err != nil {
		return err
	}
	kube.Sleep(ctx, o.Cloud.Reboot(i, func() {}))
	rebooted := *node
	rebooted.Marks.RebootRequired = false
	if err := api.WindowsNodes.Patch(ctx, node, &rebooted); err != nil {
		return err
	}
	if err := o.uncordon(ctx, node.Key); err != nil {
		return err
	}
	// Upstream's wait for the instance is long enough for its cache to catch up.
	return api.WindowsNodes.AwaitCache(ctx, node.Scope)
}
