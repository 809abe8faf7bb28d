package clusterapi

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/host"
)

// unset is how the model marks a counter that has no value yet.
const unset = -1

type objectKey struct {
	kind engine.EventKind
	pool int
	name string
}

// noteWrite reports a stored write, unless it changes nothing that the model reads.
func (r *run) noteWrite(w host.Write) error {
	object := cmp.Or(w.New, w.Old)
	c := r.byID[w.Namespace]
	if w.Kind.Kind == "Node" {
		c = r.byID[object.GetLabels()[clusterv1.ClusterNameLabel]]
	}
	if c == nil {
		return nil
	}
	p := c.poolOf(w.Kind.Kind, w.Name)
	if p == nil {
		return nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	e := engine.Event{Pool: p.index, Name: w.Name, Deleting: object.GetDeletionTimestamp() != nil, Gone: w.New == nil}
	var err error
	switch resourceOf(w.Kind.Kind) {
	case deployments:
		e.Kind = engine.DeploymentWritten
		e.Deployment, err = deploymentOf(object)
	case sets:
		e.Kind = engine.SetWritten
		e.Set, err = setOf(object)
	case machines:
		e.Kind = engine.MachineWritten
		e.Machine, err = machineOf(object)
		r.noteMachine(machineName{p, w.Name}, object)
	case nodes:
		e.Kind = engine.NodeWritten
		e.Node.Unschedulable, _, err = unstructured.NestedBool(object.Object, "spec", "unschedulable")
	case infraMachines:
		r.noteInfraMachine(machineName{p, w.Name}, object, eventBy(w.Actor, w.At, p, w.Name))
		return nil
	default:
		return nil
	}
	if r.remember(e) {
		e.Controller, e.Age = attribution(w.Actor, w.At)
		r.report(e)
	}
	return err
}

// remember reports whether an object differs from when it was last reported.
func (r *run) remember(e engine.Event) (changed bool) {
	key := objectKey{e.Kind, e.Pool, e.Name}
	changed = r.objects[key] != e
	r.objects[key] = e
	if e.Gone {
		delete(r.objects, key)
	}
	return changed
}

// eventBy returns an event that lacks only its kind, and what goes with that.
func eventBy(actor host.Actor, at time.Duration, p *pool, name string) engine.Event {
	e := engine.Event{Pool: p.index, Name: name}
	e.Controller, e.Age = attribution(actor, at)
	return e
}

// attribution returns the controller that has acted, if one has, and how long it had been reconciling.
func attribution(actor host.Actor, at time.Duration) (spec.Controller, time.Duration) {
	if actor.Controller == "" {
		return "", 0
	}
	return controllerOf(actor.Controller), at - actor.Started
}

func deploymentOf(object *unstructured.Unstructured) (engine.Deployment, error) {
	var status clusterv1.MachineDeploymentStatus
	err := decode(object, "status", &status)
	d := engine.Deployment{
		Generation: int32(object.GetGeneration()),
		Revision:   revisionOf(object),
		Status: api.MachineDeploymentStatus{
			ObservedGeneration: int32(status.ObservedGeneration),
			Paused:             meta.IsStatusConditionTrue(status.Conditions, clusterv1.PausedCondition),
			Replicas:           ptr.Deref(status.Replicas, 0),
		},
	}
	if cmp.Or(status.UpToDateReplicas, status.ReadyReplicas, status.AvailableReplicas) != nil {
		d.Status.Native = api.NativeCounters{
			Present:   true,
			UpToDate:  ptr.Deref(status.UpToDateReplicas, unset),
			Ready:     ptr.Deref(status.ReadyReplicas, unset),
			Available: ptr.Deref(status.AvailableReplicas, unset),
		}
	}
	if old := status.Deprecated; old != nil && old.V1Beta1 != nil {
		d.Status.Legacy = api.LegacyCounters{Updated: old.V1Beta1.UpdatedReplicas, Available: old.V1Beta1.AvailableReplicas} //nolint:staticcheck // Rollout policies read them.
	}
	return d, err
}

func setOf(object *unstructured.Unstructured) (engine.Set, error) {
	var set clusterv1.MachineSet
	err := errors.Join(decode(object, "spec", &set.Spec), decode(object, "status", &set.Status))
	machine, status := &set.Spec.Template.Spec, &set.Status
	s := engine.Set{
		Generation:   int32(object.GetGeneration()),
		Revision:     revisionOf(object),
		NoCreate:     object.GetAnnotations()[clusterv1.DisableMachineCreateAnnotation] == "true",
		Replicas:     ptr.Deref(set.Spec.Replicas, 0),
		Template:     engine.Template{Version: machine.Version, Bootstrap: machine.Bootstrap.ConfigRef.Name, Infrastructure: machine.InfrastructureRef.Name},
		DrainTimeout: drainTimeoutOf(machine),
		Status: api.MachineSetStatus{
			ObservedGeneration: int32(status.ObservedGeneration),
			Initialized:        meta.FindStatusCondition(status.Conditions, clusterv1.PausedCondition) != nil,
			Paused:             meta.IsStatusConditionTrue(status.Conditions, clusterv1.PausedCondition),
			Replicas:           ptr.Deref(status.Replicas, 0),
			Available:          ptr.Deref(status.AvailableReplicas, 0),
			UpToDate:           ptr.Deref(status.UpToDateReplicas, 0),
		},
	}
	if old := status.Deprecated; old != nil && old.V1Beta1 != nil {
		s.Status.LegacyAvailable = old.V1Beta1.AvailableReplicas //nolint:staticcheck // Planners read it.
	}
	return s, err
}

func machineOf(object *unstructured.Unstructured) (engine.Machine, error) {
	var machine clusterv1.Machine
	err := errors.Join(decode(object, "spec", &machine.Spec), decode(object, "status", &machine.Status))
	status := &machine.Status
	deletion := ptr.Deref(status.Deletion, clusterv1.MachineDeletionStatus{})
	m := engine.Machine{
		Set:          object.GetLabels()[clusterv1.MachineSetNameLabel],
		DrainTimeout: drainTimeoutOf(&machine.Spec),
		Status: api.MachineStatus{
			Provisioned: ptr.Deref(status.Initialization.InfrastructureProvisioned, false),
			HasNode:     status.NodeRef.IsDefined(),
			NodeReady:   meta.IsStatusConditionTrue(status.Conditions, clusterv1.MachineNodeReadyCondition),
			Ready:       meta.IsStatusConditionTrue(status.Conditions, clusterv1.MachineReadyCondition),
			UpToDate:    meta.IsStatusConditionTrue(status.Conditions, clusterv1.MachineUpToDateCondition),
			Unhealthy:   meta.IsStatusConditionFalse(status.Conditions, clusterv1.MachineHealthCheckSucceededCondition),
			Remediate:   meta.IsStatusConditionFalse(status.Conditions, clusterv1.MachineOwnerRemediatedCondition),
			Draining:    !deletion.NodeDrainStartTime.IsZero(),
			// The next step is the only sign that a drain has ended, whether by itself or by its timeout.
			Drained: !deletion.WaitForNodeVolumeDetachStartTime.IsZero(),
		},
	}
	if old := status.Deprecated; old != nil && old.V1Beta1 != nil { //nolint:staticcheck // Nothing has replaced it.
		m.Status.Failed = old.V1Beta1.FailureReason != nil //nolint:staticcheck // Nothing has replaced it.
	}
	return m, err
}

// decode reads one part of an object. Its metadata, with the managed fields, would cost more than all the rest.
func decode[T any](object *unstructured.Unstructured, part string, into *T) error {
	fields, _ := object.Object[part].(map[string]any)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into)
}

// revisionOf is zero until the controller has set one.
func revisionOf(object metav1.Object) int32 {
	revision, _ := strconv.ParseInt(object.GetAnnotations()[clusterv1.RevisionAnnotation], 10, 32)
	return int32(revision)
}

func drainTimeoutOf(machine *clusterv1.MachineSpec) time.Duration {
	return time.Duration(ptr.Deref(machine.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
}
