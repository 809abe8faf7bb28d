package clusterapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/sim/host"
)

// apply stores what the world round the controllers has done.
func (r *run) apply(ctx context.Context, in *engine.Input) error {
	c := r.clusters[in.Cluster]
	switch in.Kind {
	case engine.ApplyPool:
		return r.applyPool(ctx, r.pools[in.Pool], &in.Manifest)
	case engine.Delete:
		return r.delete(ctx, c, in)
	case engine.MarkMachine, engine.UnmarkMachine:
		machine := &clusterv1.Machine{ObjectMeta: c.meta(in.Name)}
		return r.edit(ctx, machine, func() { annotate(machine, clusterv1.DeleteMachineAnnotation, in.Kind == engine.MarkMachine) })

	case engine.Provisioned:
		return r.patchProviderObject(ctx, infraMachine.named(c.id, in.Name), providerObject{
			Spec:   providerSpec{ProviderID: providerIDPrefix + in.Name},
			Status: providerStatus{Initialization: initialization{Provisioned: true}},
		})
	case engine.ProvisionFailed:
		return r.patchProviderObject(ctx, infraMachine.named(c.id, in.Name), providerObject{Status: providerStatus{FailureReason: "CreateError"}})
	case engine.Terminated:
		return r.patchProviderObject(ctx, infraMachine.named(c.id, in.Name), providerObject{Metadata: providerMetadata{Finalizers: []string{}}})
	case engine.SetNode:
		return r.setNode(ctx, c, in.Name, in.Node)
	case engine.Drained:
		r.noteDrained(machineName{r.pools[in.Pool], in.Name})
		return client.IgnoreNotFound(r.user.Delete(ctx, &corev1.Pod{ObjectMeta: c.meta(in.Name)}, client.GracePeriodSeconds(0)))

	case engine.UpgradeControlPlane:
		return r.upgradeControlPlane(ctx, c, in.Version)
	case engine.FinishControlPlane:
		return r.patchProviderObject(ctx, controlPlane.named(c.id, c.id), providerObject{Status: providerStatus{Version: in.Version}})
	case engine.StopManager:
		r.forgetCrash(c)
		return host.RestartProcess(ctx, c.id, forever)
	case engine.StartManager:
		return host.RestartProcess(ctx, c.id, 0)

	case engine.BeginFault:
		return r.beginFault(in.Fault)
	case engine.EndFault:
		r.endFault(in.Fault.ID)
		return nil
	}
	return errors.New("no such kind of input")
}

// An inputError is why an input could not be stored, such as a webhook's refusal of an edit.
type inputError struct {
	input   *engine.Input
	cluster string
	cause   error
}

func (e *inputError) Error() string {
	return fmt.Sprintf("%s %s: %v", e.input.Kind, path.Join(e.cluster, e.input.Name), e.cause)
}

func (c *cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.id, Name: name}
}

func (r *run) delete(ctx context.Context, c *cluster, in *engine.Input) error {
	var object client.Object
	switch in.Resource {
	case deployments:
		object = &clusterv1.MachineDeployment{ObjectMeta: c.meta(r.pools[in.Pool].id)}
	case sets:
		object = &clusterv1.MachineSet{ObjectMeta: c.meta(in.Name)}
	case machines:
		object = &clusterv1.Machine{ObjectMeta: c.meta(in.Name)}
	case nodes:
		object = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: in.Name}}
	default:
		return fmt.Errorf("no such resource as %q", in.Resource)
	}
	return client.IgnoreNotFound(r.user.Delete(ctx, object))
}

// upgradeControlPlane moves a topology's version too, or a preflight check would take the upgrade for pending.
func (r *run) upgradeControlPlane(ctx context.Context, c *cluster, version string) error {
	err := r.patchProviderObject(ctx, controlPlane.named(c.id, c.id), providerObject{Spec: providerSpec{Version: version}})
	if err != nil || !c.Topology {
		return err
	}
	object := &clusterv1.Cluster{ObjectMeta: c.meta(c.id)}
	return r.edit(ctx, object, func() { object.Spec.Topology.Version = version })
}

// edit reads an object, and patches what change does to it. One that has gone is no error.
func (r *run) edit(ctx context.Context, object client.Object, change func()) error {
	if err := r.user.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change()
	return client.IgnoreNotFound(r.user.Patch(ctx, object, patch))
}

func annotate(object metav1.Object, key string, on bool) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	if on {
		annotations[key] = "true"
	} else {
		delete(annotations, key)
	}
	object.SetAnnotations(annotations)
}

// createProviderObject leaves alone one that exists.
func (r *run) createProviderObject(ctx context.Context, object *unstructured.Unstructured, content providerObject) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&content)
	if err != nil {
		return err
	}
	maps.Copy(fields, object.Object)
	object.Object = fields
	return client.IgnoreAlreadyExists(r.user.Create(ctx, object))
}

// patchProviderObject does nothing to one that has gone.
func (r *run) patchProviderObject(ctx context.Context, object *unstructured.Unstructured, content providerObject) error {
	patch, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(r.user.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)))
}
