package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// The kinds that only a plain Cluster API cluster has. Each object has its scope's name.
var (
	Topologies      = kube.NewKind[kube.None, TopologySpec, kube.None](kube.KindOptions{Resource: "cluster", Stream: "Cluster"})
	TopologyEntries = kube.NewKind[kube.None, Manifest, kube.None](kube.KindOptions{Resource: "topology-entry", Stream: "Cluster"})
	ControlPlanes   = kube.NewKind[kube.None, ControlPlaneSpec, ControlPlaneStatus](kube.KindOptions{Resource: "control-plane"})
)

type (
	// A Topology is a Cluster's spec.topology, but for its list of MachineDeployments.
	Topology = kube.Object[kube.None, TopologySpec, kube.None]
	// A TopologyEntry is one item of that list, whose order is that of their scopes.
	TopologyEntry = kube.Object[kube.None, Manifest, kube.None]
	// A ControlPlane is what any provider's control plane shows to Cluster API.
	ControlPlane = kube.Object[kube.None, ControlPlaneSpec, ControlPlaneStatus]
)

// TopologySpec is the version that the user asks for, and how many pools may move to it at once.
type TopologySpec struct {
	Version     api.Release
	Concurrency int32
}

// ControlPlaneSpec is the version that a control plane is to run.
type ControlPlaneSpec struct{ Version api.Release }

// ControlPlaneStatus is the lowest version among its machines.
type ControlPlaneStatus struct{ Version api.Release }

// Upgrading reports whether a control plane has yet to reach its version.
func Upgrading(c *ControlPlane) bool { return c.Spec.Version != c.Status.Version }

// A Manifest is what a user writes for one pool: a MachineDeployment, and its MachineHealthCheck if it has one.
type Manifest struct {
	Deployment  api.MachineDeploymentSpec
	Autoscale   api.Autoscale
	AutoRepair  bool
	HealthCheck HealthCheckSpec

	DeferUpgrade, HoldUpgradeSequence bool
}

// Applied returns a MachineDeployment as applying the manifest leaves it. An autoscaled one keeps its replicas, within the range.
func (m *Manifest) Applied(d api.MachineDeployment) api.MachineDeployment {
	next := m.Deployment
	if d.UID != 0 && m.Autoscale.Enabled() {
		next.Replicas = m.Autoscale.Clamp(d.Spec.Replicas)
	}
	if next.Template.Matches(&d.Spec.Template) {
		next.Template = d.Spec.Template // the same references name the same content
	}
	d.Spec, d.Marks.Autoscale = next, m.Autoscale
	return d
}

// ApplyHealthCheck creates, updates or deletes the pool's MachineHealthCheck.
func (m *Manifest) ApplyHealthCheck(ctx context.Context, pool kube.Key) error {
	if !m.AutoRepair {
		return Remove(ctx, HealthChecks, HealthChecks.Get(ctx, pool))
	}
	return HealthChecks.CreateOrUpdate(ctx, pool, func(h HealthCheck) HealthCheck {
		h.Spec = m.HealthCheck
		return h
	})
}

// Upgrades reports whether a Machine of a deployment has another version than it. Like upstream's
// IsMachineDeploymentUpgrading, it does not ask whether the new ones are up.
func Upgrades(ctx context.Context, d *api.MachineDeployment) (bool, error) {
	versions, err := MachinesByVersion.Count(ctx, d.Scope, nil)
	other := func(g kube.Group[api.Release]) bool { return g.Key != d.Spec.Template.Version }
	return slices.ContainsFunc(versions, other), err
}

// MachinesByVersion groups Machines by the version that they were made with.
var MachinesByVersion = kube.NewIndex(api.Machines, func(m *api.Machine) api.Release { return m.Spec.Template.Version })

// Preflight is the checks that a cluster's MachineSets must pass. The zero value has none.
type Preflight struct {
	Checks   spec.Preflight
	Topology bool
}

// On reports whether there are any.
func (p Preflight) On() bool { return cmp.Or(p.Checks, spec.PreflightOff) != spec.PreflightOff }

// widestSkew is how many minor versions a kubelet may be behind the API server.
const widestSkew = 3

// Failure is upstream's runPreflightChecks. It says why a set may not create or repair a machine, or returns "".
func (p Preflight) Failure(ctx context.Context, set *api.MachineSet) string {
	if !p.On() {
		return ""
	}
	controlPlane := ControlPlanes.Get(ctx, set.Scope.Parent().Key())
	own, its := set.Spec.Template.Version, controlPlane.Spec.Version
	var check string
	switch {
	case Upgrading(controlPlane):
		return "ControlPlaneIsStable: the control plane is upgrading"
	case own.Minor > its.Minor, own.Minor+widestSkew < its.Minor:
		check = "KubernetesVersionSkew"
	case p.Checks == spec.PreflightKubeadm && own.Minor != its.Minor:
		check = "KubeadmVersionSkew"
	case p.Topology && own != its:
		check = "ControlPlaneVersionSkew"
	default:
		return ""
	}
	return fmt.Sprintf("%s: the MachineSet has %s, and the control plane %s", check, own, its)
}

// PlainInputs returns all that a machine of a plain cluster is built from.
func PlainInputs(t *api.MachineTemplate) kube.Map {
	return t.InfraInputs.With(api.InputRelease, t.Version.String())
}
