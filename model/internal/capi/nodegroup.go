package capi

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A nodeGroup is a MachineDeployment, or an in-place pool's MachineSet, as the autoscaler has last seen it.
type nodeGroup struct {
	api.Autoscale
	key      kube.Key
	inPlace  bool
	replicas int32
}

// deleteNodes marks each Machine and lowers replicas by one for it, down to a floor. Like upstream's,
// it does not ask whether a Machine was marked before, so one that stays costs a replica every time.
func (g *nodeGroup) deleteNodes(ctx context.Context, machines []*api.Machine, floor int32) error {
	if len(machines) == 0 {
		return nil
	}
	if err := g.readSize(ctx); err != nil {
		return kube.IgnoreNotFound(err)
	}
	for _, m := range machines {
		if g.replicas <= floor {
			break
		}
		if err := markForDeletion(ctx, m.Key, true); err != nil {
			return err
		}
		if err := g.setSize(ctx, g.replicas-1); err != nil {
			return errors.Join(err, markForDeletion(ctx, m.Key, false))
		}
	}
	return nil
}

// markForDeletion sets the delete-machine annotation, whatever the caller's copy says.
func markForDeletion(ctx context.Context, machine kube.Key, marked bool) error {
	before := api.Machine{Meta: kube.Meta{Key: machine}, Spec: api.MachineSpec{DeleteFirst: !marked}}
	after := before
	after.Spec.DeleteFirst = marked
	return api.Machines.Patch(ctx, &before, &after)
}

// readSize asks the server, so that a late cache cannot make the autoscaler count a removal twice.
func (g *nodeGroup) readSize(ctx context.Context) error {
	g.replicas = 0 // if the workload has gone
	if g.inPlace {
		set, err := api.MachineSets.GetLive(ctx, g.key)
		if set != nil {
			g.replicas = set.Spec.Replicas
		}
		return err
	}
	deployment, err := api.MachineDeployments.GetLive(ctx, g.key)
	if deployment != nil {
		g.replicas = deployment.Spec.Replicas
	}
	return err
}

// setSize patches replicas alone, with no resource version, as a write to the scale subresource does.
func (g *nodeGroup) setSize(ctx context.Context, replicas int32) error {
	meta := kube.Meta{Key: g.key}
	before, after := api.WorkloadSpec{Replicas: g.replicas}, api.WorkloadSpec{Replicas: replicas}
	g.replicas = replicas
	if g.inPlace {
		return api.MachineSets.Patch(ctx, &api.MachineSet{Meta: meta, Spec: before}, &api.MachineSet{Meta: meta, Spec: after})
	}
	return api.MachineDeployments.Patch(ctx,
		&api.MachineDeployment{Meta: meta, Spec: api.MachineDeploymentSpec{WorkloadSpec: before}},
		&api.MachineDeployment{Meta: meta, Spec: api.MachineDeploymentSpec{WorkloadSpec: after}})
}
