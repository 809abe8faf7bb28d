package clusterapi

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
)

// applyPool creates or updates a pool's templates, MachineDeployment and health check, as its user would.
func (r *run) applyPool(ctx context.Context, p *pool, m *engine.Manifest) error {
	if err := r.createTemplates(ctx, p.cluster, m.Template); err != nil {
		return err
	}
	deployment := &clusterv1.MachineDeployment{ObjectMeta: p.cluster.meta(p.id)}
	if err := r.createOrPatch(ctx, deployment, func() { p.writeDeployment(deployment, m) }); err != nil {
		return err
	}
	p.restarts = m.Restarts
	check := &clusterv1.MachineHealthCheck{ObjectMeta: p.cluster.meta(p.id)}
	if !m.AutoRepair {
		return client.IgnoreNotFound(r.user.Delete(ctx, check))
	}
	return r.createOrPatch(ctx, check, func() { p.writeHealthCheck(check, m) })
}

func (r *run) createOrPatch(ctx context.Context, object client.Object, write func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, r.user, object, func() error {
		write()
		return nil
	})
	return err
}

func (r *run) createTemplates(ctx context.Context, c *cluster, t engine.Template) error {
	create := func(kind providerKind, name string) error {
		template := providerObject{Spec: providerSpec{Content: name}}
		return r.createProviderObject(ctx, kind.named(c.id, name), providerObject{Spec: providerSpec{Template: &template}})
	}
	return errors.Join(create(infraMachineTemplate, t.Infrastructure), create(bootstrapConfigTemplate, t.Bootstrap))
}

// labels are those of the pool's Machines.
func (p *pool) labels() map[string]string {
	return map[string]string{clusterv1.ClusterNameLabel: p.cluster.id, clusterv1.MachineDeploymentNameLabel: p.id}
}

func (p *pool) writeDeployment(d *clusterv1.MachineDeployment, m *engine.Manifest) {
	annotate(d, clusterv1.PausedAnnotation, m.Paused)
	d.Spec.ClusterName = p.cluster.id
	d.Spec.Replicas = new(m.Replicas)
	d.Spec.Selector.MatchLabels = p.labels()
	d.Spec.Rollout.Strategy = strategyOf(m)
	if m.Restarts > p.restarts {
		d.Spec.Rollout.After = metav1.Now()
	}

	d.Spec.Template.Labels = p.labels()
	machine := &d.Spec.Template.Spec
	machine.ClusterName = p.cluster.id
	machine.Version = m.Template.Version
	machine.Bootstrap.ConfigRef = bootstrapConfigTemplate.reference(m.Template.Bootstrap)
	machine.InfrastructureRef = infraMachineTemplate.reference(m.Template.Infrastructure)
	machine.Deletion.NodeDrainTimeoutSeconds = seconds(m.DrainTimeout)
}

func strategyOf(m *engine.Manifest) clusterv1.MachineDeploymentRolloutStrategy {
	if m.OnDelete {
		return clusterv1.MachineDeploymentRolloutStrategy{Type: clusterv1.OnDeleteMachineDeploymentStrategyType}
	}
	return clusterv1.MachineDeploymentRolloutStrategy{
		Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
		RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{
			MaxSurge: intOrPercent(m.MaxSurge), MaxUnavailable: intOrPercent(m.MaxUnavailable),
		},
	}
}

func (p *pool) writeHealthCheck(h *clusterv1.MachineHealthCheck, m *engine.Manifest) {
	h.Spec.ClusterName = p.cluster.id
	h.Spec.Selector.MatchLabels = p.labels()
	h.Spec.Checks = clusterv1.MachineHealthCheckChecks{
		NodeStartupTimeoutSeconds: seconds(m.StartupTimeout),
		UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: seconds(m.UnreadyTimeout)},
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: seconds(m.UnreadyTimeout)},
		},
	}
	h.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = intOrPercent(m.MaxUnhealthy)
}

func seconds(d time.Duration) *int32 { return new(int32(d / time.Second)) }

func intOrPercent(a api.Amount) *intstr.IntOrString { return new(intstr.Parse(a.String())) }
