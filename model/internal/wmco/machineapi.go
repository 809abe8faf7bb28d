package wmco

import (
	"cmp"
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	errNoUserData = errors.New("the user-data Secret is missing")

	setWatches     = []kube.Watch{api.WindowsSets.WatchSelf(), api.WindowsMachines.WatchScope()}
	machineWatches = []kube.Watch{api.WindowsMachines.WatchSelf(), api.WindowsNodes.WatchSelf()}
)

// MachineAPI returns the MachineSet and Machine controllers of machine-api-operator 951196122f.
func MachineAPI(s *cloud.Cloud) []kube.Controller {
	return []kube.Controller{
		{Name: string(objects.MachineSetController), Watches: setWatches, Reconcile: syncSet, Exact: true},
		{Name: "machine", Watches: machineWatches, Reconcile: machineAPI{s}.reconcile, Exact: true},
	}
}

// syncSet ignores a Machine once its deletion starts, so the replacement is
// created alongside the drain. A Failed one still counts.
func syncSet(ctx context.Context, key kube.Key) error {
	set := api.WindowsSets.Get(ctx, key)
	if set == nil || set.Marks.BYOH {
		return nil
	}
	groups, err := machinesByStanding.Count(ctx, key.Scope, make([]kube.Group[standing], 0, standings))
	surplus := -int(set.Spec.Replicas)
	for _, g := range groups {
		if g.Key != deleting {
			surplus += int(g.Count)
		}
	}
	if err != nil || surplus == 0 {
		return err
	}
	for ; surplus < 0 && err == nil; surplus++ {
		machine := NewMachine(key.Scope)
		err = api.WindowsMachines.Create(ctx, &machine)
	}
	if surplus > 0 {
		machines := machinesByStanding.Find(ctx, key.Scope, surplus, func(s standing) bool { return s == notRunning })
		machines = append(machines, machinesByStanding.Find(ctx, key.Scope, surplus, func(s standing) bool { return s == running })...)
		for i := 0; i < surplus && err == nil; i++ {
			err = objects.Remove(ctx, api.WindowsMachines, machines[i])
		}
	}
	return errors.Join(err, api.WindowsMachines.AwaitCache(ctx, key.Scope))
}

// A standing is what a MachineSet tells its Machines apart by. Those that are not running go first.
type standing uint8

const (
	notRunning standing = iota
	running
	deleting
	standings
)

var machinesByStanding = kube.NewIndex(api.WindowsMachines, func(m *api.WindowsMachine) standing {
	switch {
	case m.Deleting:
		return deleting
	case m.Status.Phase == api.Running:
		return running
	}
	return notRunning
})

// NewMachine returns a set's next Machine.
func NewMachine(set *kube.Scope) api.WindowsMachine {
	return api.WindowsMachine{Meta: kube.Meta{Key: kube.Key{Scope: set, Name: set.GenerateName(set.Name())}, Finalizers: objects.Finalizer}}
}

type machineAPI struct{ cloud *cloud.Cloud }

func (c machineAPI) reconcile(ctx context.Context, key kube.Key) error {
	old, node := api.WindowsMachines.Get(ctx, key), api.WindowsNodes.Get(ctx, key)
	if old == nil {
		return nil
	}
	if old.Deleting {
		return c.delete(ctx, old, node)
	}
	m := *old
	switch {
	case m.Status.Phase == "":
		if err := c.provision(ctx, &m); err != nil {
			return err
		}
	case m.Status.Phase == api.Provisioned && node != nil:
		m.Status.Phase = api.Running
	}
	return kube.IgnoreNotFound(api.WindowsMachines.PatchStatus(ctx, old, &m))
}

// provision reads the user data when it creates the instance, and not again.
func (c machineAPI) provision(ctx context.Context, m *api.WindowsMachine) error {
	i := c.cloud.Instance(m.Key)
	if i == nil {
		userData, err := api.WindowsUserDatas.GetLive(ctx, m.Scope.Parent().Key())
		if userData == nil {
			return cmp.Or(err, errNoUserData)
		}
		if i, err = c.cloud.Launch(m.Key, userData.Spec); err != nil {
			return err
		}
	}
	switch {
	case i.Provision.Wait(ctx):
	case i.Provision.Failed:
		m.Status.Phase = api.Failed
	default:
		m.Status.Phase, m.Status.BootedFrom = api.Provisioned, i.Inputs
	}
	return nil
}

// delete drains, terminates the instance, and deletes the Node, with any label that it carries.
func (c machineAPI) delete(ctx context.Context, m *api.WindowsMachine, node *api.WindowsNode) error {
	if i := c.cloud.Instance(m.Key); node != nil && i != nil && i.Alive() {
		if !node.Spec.Unschedulable {
			if err := kube.IgnoreNotFound(objects.Cordon(ctx, api.WindowsNodes, m.Key, true)); err != nil {
				return err
			}
		}
		if (cloud.Task{End: c.cloud.EvictForDeletion(ctx, m.Key, node.Status)}).Wait(ctx) {
			return nil
		}
	}
	if !c.cloud.Shutdown(ctx, m.Key) {
		return nil
	}
	if err := objects.Remove(ctx, api.WindowsNodes, node); err != nil {
		return err
	}
	return objects.SetFinalizers(ctx, api.WindowsMachines, m, kube.Finalizers{})
}
