package clusterapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/sim/kube"
)

// quiet is longer than any controller rests between two reconciles of an object that has changed.
const quiet = 20 * time.Second

// settle has the controllers build the fleet themselves, so that it is exactly as they would leave it.
// That is cheap, because instances start at once and so nothing polls.
func (r *run) settle(ctx context.Context) (engine.Report, error) {
	var build, finish []engine.Input
	for _, c := range r.clusters {
		if err := r.createCluster(ctx, c); err != nil {
			return engine.Report{}, fmt.Errorf("cannot create the cluster %s: %w", c.Name, err)
		}
		// The preflight checks wait for a version, and so do not refuse a pool that is already behind it.
		finish = append(finish,
			engine.Input{Kind: engine.FinishControlPlane, Cluster: c.index, Version: c.Version},
			engine.Input{Kind: engine.UpgradeControlPlane, Cluster: c.index, Version: c.Version})
	}
	for _, p := range r.pools {
		if p.Manifest == nil {
			continue
		}
		p.restarts = p.Manifest.Restarts
		apply := engine.Input{Kind: engine.ApplyPool, Cluster: p.Cluster, Pool: p.index, Name: p.Name, Manifest: *p.Manifest}
		finish = append(finish, apply)
		apply.Manifest.Paused, apply.Manifest.AutoRepair = false, false
		build = append(build, apply)
	}
	for _, inputs := range [][]engine.Input{build, finish} {
		if err := r.runUntilQuiet(ctx, inputs); err != nil {
			return engine.Report{}, err
		}
	}
	return engine.Report{Events: r.begin()}, nil
}

// runUntilQuiet plays a provider whose instances are Ready nodes as soon as they are wanted.
func (r *run) runUntilQuiet(ctx context.Context, inputs []engine.Input) error {
	for deadline := time.Now().Add(30 * quiet); time.Now().Before(deadline); {
		report, err := r.advance(ctx, inputs, quiet)
		if err != nil || len(report.Events) == 0 {
			return err
		}
		inputs = nil
		for _, e := range report.Events {
			if e.Kind == engine.InstanceWanted {
				cluster := r.pools[e.Pool].Cluster
				inputs = append(inputs,
					engine.Input{Kind: engine.Provisioned, Cluster: cluster, Pool: e.Pool, Name: e.Name},
					engine.Input{Kind: engine.SetNode, Cluster: cluster, Pool: e.Pool, Name: e.Name, Node: engine.Node{Ready: true}})
			}
		}
	}
	return fmt.Errorf("the controllers have not settled the fleet in %s", 30*quiet)
}

// begin starts the run proper, and returns the writes that describe the fleet.
func (r *run) begin() []engine.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begun = true
	for _, p := range r.pools {
		p.work = kube.Work{}
	}
	events := slices.DeleteFunc(slices.Collect(maps.Values(r.objects)), func(e engine.Event) bool { return e.Kind == engine.NodeWritten })
	slices.SortFunc(events, compareObjects) // a name begins with its owner's, which so comes first
	return events
}

// createCluster stands in for the Cluster controller and a control plane provider, which do not run.
func (r *run) createCluster(ctx context.Context, c *cluster) error {
	if err := r.user.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.id}}); err != nil {
		return err
	}
	// Unless the control plane is said to be managed elsewhere, a cluster with no Machine of its own drains no node.
	managed := providerObject{Status: providerStatus{ExternalManagedControlPlane: true}}
	if err := r.createProviderObject(ctx, controlPlane.named(c.id, c.id), managed); err != nil {
		return err
	}
	object := &clusterv1.Cluster{ObjectMeta: c.meta(c.id), Spec: clusterv1.ClusterSpec{ControlPlaneRef: controlPlane.reference(c.id)}}
	if c.Topology {
		object.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: c.id}, Version: c.Version}
	}
	if err := r.user.Create(ctx, object); err != nil {
		return err
	}
	object.Status.Initialization = clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(true)}
	for _, condition := range []string{clusterv1.ClusterInfrastructureReadyCondition, clusterv1.ClusterControlPlaneInitializedCondition} {
		object.Status.Conditions = append(object.Status.Conditions,
			metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: clusterv1.ReadyReason, LastTransitionTime: metav1.Now()})
	}
	return r.user.Status().Update(ctx, object)
}
