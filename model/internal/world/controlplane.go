package world

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// The control-plane operator and the node tuning operator make no decision that a
// policy could, so they are played from outside and meet no API fault. These
// durations are guesses.
var (
	operatorStart = sim.Uniform(30*time.Second, time.Minute)
	apiServerRoll = sim.Uniform(2*time.Minute, 7*time.Minute)
	hccoRecreate  = sim.Uniform(20*time.Second, 90*time.Second)
	lastOperators = sim.Uniform(time.Minute, 3*time.Minute)
	tuningLag     = sim.Uniform(time.Second, 5*time.Second)
)

const statusDelay = 5 * time.Second

// upgradeControlPlane rolls a cluster's components in order. The old operators
// stop working at once, and mirroring stays frozen until HCCO is replaced.
func (w *World) upgradeControlPlane(c *cluster, release api.Release) {
	c.upgrade.Kill()
	c.frozen = true
	cause, group := w.Server.Cause(), w.Group(c.scope)
	wait := func(d time.Duration, done string, held ...facts.Controller) {
		for _, controller := range held {
			w.Facts.Stopped(c.scope, controller.Process, controller.Name, w.Kernel.Now()+d, nil)
		}
		w.Kernel.Sleep(d)
		w.Server.NoteOn("hostedcluster", c.scope.Key(), cause, done)
	}
	status := func(edit func(*api.HostedClusterStatus)) {
		objects.Edit(w.Outside, api.HostedClusters, c.scope.Key(), func(h *api.HostedCluster) {
			h.Status.ObservedGeneration = h.Generation
			edit(&h.Status)
		})
	}
	c.upgrade = w.Kernel.Go(func() {
		c.capiRelease = release
		w.restart(c.capi, handOver, nil)

		// The NodePool controller waits too, for the inputs that reach it in core ConfigMaps.
		wait(group.Draw(cloud.ControlPlane, operatorStart), "its new control-plane operator started", facts.Mirror, facts.Operator)
		c.frozen = false
		w.writeCoreConfigs(c)
		w.restart(c.ignition, 0, nil)

		wait(group.Draw(cloud.ControlPlane, apiServerRoll), "its etcd and API server finished rolling", facts.Mirror)
		status(func(s *api.HostedClusterStatus) { s.Newest = release })
		down := group.Draw(cloud.ControlPlane, hccoRecreate)
		c.hccoRelease = release
		w.restart(c.hcco, down, nil)

		wait(down+group.Draw(cloud.ControlPlane, lastOperators), "its control plane finished upgrading")
		status(func(s *api.HostedClusterStatus) { s.Completed = release })
	})
}

// renderCoreConfigs follows an edit of the cluster. No pool watches core
// ConfigMaps, so it is the status write afterwards that makes sure they are seen.
func (w *World) renderCoreConfigs(c *cluster) {
	if !w.writeCoreConfigs(c) {
		return
	}
	cause := w.Server.Cause()
	w.Kernel.After(statusDelay, func() {
		w.Server.SetCause(cause)
		objects.Edit(w.Outside, api.HostedClusters, c.scope.Key(), func(h *api.HostedCluster) { h.Status.ObservedGeneration = h.Generation })
	})
}

// followTrustBundle restarts the ignition server for a new trust bundle, which its pods mount. From 4.20
// the control-plane operator puts a hash of all that a component mounts into its pod template.
func (w *World) followTrustBundle(c *cluster, old, edited *api.HostedClusterSpec) {
	const bundle = api.InputTrustBundleContent
	if old.Inputs.Get(bundle) != edited.Inputs.Get(bundle) && edited.Release.Stream() >= 20 {
		w.restart(c.ignition, 0, nil)
	}
}

// restoreCoreConfigs has the control-plane operator write again what the HyperShift
// operator has deleted on a stale view of the cluster.
func (w *World) restoreCoreConfigs() {
	objects.CoreConfigs.Observe(w.Server, func(e kube.Event[objects.Config]) {
		if e.New == nil && w.Server.Writer() != "" {
			c := w.clusters[e.Old.Scope.ID()] // namespaces are numbered first
			w.Kernel.After(statusDelay, func() {
				if !c.frozen {
					w.renderCoreConfigs(c)
				}
			})
		}
	})
}

func (w *World) writeCoreConfigs(c *cluster) (changed bool) {
	values := api.HostedClusters.Get(w.Outside, c.scope.Key()).Spec.Inputs
	for _, config := range objects.CoreRoles {
		// The HyperShift operator deletes the HAProxy ConfigMap once it is no longer written.
		if value := values.Get(config.Input); value != "" || config.Input != api.InputLegacyHAProxy {
			key := kube.Key{Scope: c.scope, Name: config.Name}
			changed = w.writeConfig(objects.CoreConfigs, key, config.Input, value, config.Always) || changed
		}
	}
	return changed
}

// writeConfig makes a ConfigMap carry one input, or removes it, and reports whether that changed anything.
func (w *World) writeConfig(kind *kube.Kind[kube.None, kube.Map, kube.None], key kube.Key, input, value string, evenEmpty bool) bool {
	old := kind.Get(w.Outside, key)
	if value == "" && !evenEmpty {
		objects.Must(objects.Remove(w.Outside, kind, old))
		return old != nil
	}
	objects.Must(kind.CreateOrUpdate(w.Outside, key, func(c objects.Config) objects.Config {
		c.Spec = c.Spec.With(input, value)
		return c
	}))
	return kind.Get(w.Outside, key) != old
}

// writeTuningConfig generates a pool's tuning ConfigMap.
func (w *World) writeTuningConfig(scope *kube.Scope) {
	if pool := api.NodePools.Get(w.Outside, scope.Key()); pool != nil && !pool.Deleting {
		key := kube.Key{Scope: scope, Name: "nto-mc"}
		w.writeConfig(objects.TuningConfigs, key, api.InputTuningConfig, pool.Spec.Inputs.Get(api.InputTuningConfig), false)
	}
}

// restoreTuningConfig has the tuning operator render a deleted ConfigMap again, no sooner than some time.
func (w *World) restoreTuningConfig(scope *kube.Scope, notBefore time.Duration) {
	group, cause := w.Group(scope), w.Server.Cause()
	w.Kernel.At(max(notBefore, w.Kernel.Now()+group.Draw(cloud.Tuning, group.Timing.Render)), func() {
		w.Server.NoteOn("nodepool", scope.Key(), cause, "the tuning operator generated its ConfigMap again")
		w.writeTuningConfig(scope)
		if w.assumes(spec.GuestCopyDrivesRollout) {
			w.generateFromGuestCopy(scope)
		}
	})
}

// followGuestCopies is the assumption guest-copy-drives-rollout: a consumer that
// generates a ConfigMap, which is hashed, for as long as it sees a guest copy.
func (w *World) followGuestCopies() {
	api.GuestConfigs.Observe(w.Server, func(e kube.Event[api.MirroredConfig]) {
		if e.Old != nil && e.New != nil {
			return
		}
		scope, cause := e.Object().Scope, w.Server.Cause()
		w.Kernel.After(w.Group(scope).Draw(cloud.Tuning, tuningLag), func() {
			w.Server.NoteOn("nodepool", scope.Key(), cause, "the assumed consumer looked for its guest copy")
			w.generateFromGuestCopy(scope)
		})
	})
	for _, scope := range w.pools {
		pool := api.NodePools.Get(w.Outside, scope.Key())
		if pool != nil && pool.Spec.Inputs.Get(api.InputKubeletConfig) != "" && inputs.Mirrors(api.HostedClusters.Get(w.Outside, scope.Parent().Key()).Spec.Release) {
			w.writeGenerated(scope, "present")
		}
	}
}

func (w *World) generateFromGuestCopy(scope *kube.Scope) {
	value := ""
	if copies, _ := api.GuestConfigs.List(w.Outside, scope); len(copies) > 0 {
		value = "present"
	}
	if pool := api.NodePools.Get(w.Outside, scope.Key()); pool != nil && !pool.Deleting {
		w.writeGenerated(scope, value)
	}
}

func (w *World) writeGenerated(scope *kube.Scope, value string) {
	w.writeConfig(objects.TuningConfigs, kube.Key{Scope: scope, Name: "nto-kubelet"}, api.InputGeneratedKubelet, value, false)
}
