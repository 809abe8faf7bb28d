package world

import (
	"fmt"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/capi"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/ignition"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/provider"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/wmco"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// settle makes the fleet, and puts its workloads on it.
func (w *World) settle() error {
	w.preparePods()
	if err := w.settleNodes(); err != nil {
		return err
	}
	w.seedWorkloads()
	return w.interrupted()
}

// interrupted fails the run if it has been cancelled. The kernel asks only between events, and a fleet is made without any.
func (w *World) interrupted() (err error) {
	if w.Kernel.Interrupt != nil {
		err = w.Kernel.Interrupt()
		w.Kernel.Fail(err)
	}
	return err
}

// settleNodes makes a fleet that has been healthy for long. The operators make their
// own Secrets, workloads and records, in no time, so that any policy finds what it
// would have left. Only the machines, which would take hours, are put in place.
func (w *World) settleNodes() error {
	w.operator.inputs = w.script.Operator
	w.operator.start(spec.FirstVersion)
	var hosted []*cluster
	var scopes []*kube.Scope
	for _, c := range w.clusters {
		if c.Hosted != nil {
			hosted, scopes = append(hosted, c), append(scopes, c.scope)
		}
	}
	if len(hosted) > 0 {
		w.addOperator(scopes)
	}
	for _, c := range w.clusters {
		if err := w.interrupted(); err != nil {
			return err
		}
		if c.Windows != nil {
			w.seedWindows(c)
		} else if c.Hosted != nil {
			w.seedCluster(c)
		}
	}
	w.settlePlain()
	if w.link != nil {
		if err := w.link.settle(); err != nil {
			return err
		}
	}
	if len(hosted) == 0 {
		return w.Kernel.Run(0)
	}
	if w.assumes(spec.GuestCopyDrivesRollout) {
		w.followGuestCopies()
	}
	w.restoreCoreConfigs()
	w.operator.Start(w.operator.controllers()...)
	for _, stage := range []func(*script.Pool, *kube.Scope){w.seedMachines, w.seedPause} {
		if err := w.Kernel.Run(0); err != nil {
			return err
		}
		for _, c := range hosted {
			for _, i := range c.Pools {
				if p := &w.script.Pools[i]; !p.Late {
					stage(p, w.pools[i])
				}
			}
		}
	}
	for _, c := range hosted {
		c.ignition.Start(c.ignition.controllers()...)
		if c.InPlace || c.Mirror {
			c.hcco.Start(c.hcco.controllers()...)
		}
	}
	err := w.Kernel.Run(0)
	for _, c := range hosted {
		c.capi.Resume(c.capi.controllers()...)
	}
	return err
}

func (w *World) seedCluster(c *cluster) {
	h := c.Hosted
	cluster := &api.HostedCluster{
		Meta:   kube.Meta{Key: c.scope.Key()},
		Spec:   api.HostedClusterSpec{Platform: h.Platform, Release: h.Release, Inputs: h.Inputs},
		Status: api.HostedClusterStatus{Newest: h.Release, Completed: h.Release, ObservedGeneration: 1},
	}
	objects.Add(w.Outside, api.HostedClusters, cluster)
	w.writeCoreConfigs(c)
	w.addControlPlane(c)
	for _, i := range c.Pools {
		if p := &w.script.Pools[i]; !p.Late {
			pool := api.NodePool{Meta: kube.Meta{Key: w.pools[i].Key(), Finalizers: objects.Finalizer}, Spec: script.NodePoolSpec(p.Spec, h.Release)}
			pool.Spec.Paused = false
			w.createPool(&pool)
		}
	}
}

func (w *World) seedMachines(p *script.Pool, scope *kube.Scope) {
	n := p.Replicas
	settled := api.MachineSetStatus{Initialized: true, Replicas: n, Available: n, UpToDate: n, LegacyAvailable: n, Paused: p.Spec.Paused}
	var set api.MachineSet
	if old := api.MachineDeployments.Get(w.Outside, scope.Key()); old != nil {
		d := *old
		d.Finalizers, d.Spec.Replicas = objects.Finalizer, n
		objects.Must(api.MachineDeployments.Update(w.Outside, &d))
		d.Status = api.MachineDeploymentStatus{
			ObservedGeneration: d.Generation, Paused: p.Spec.Paused, Replicas: n, Legacy: api.LegacyCounters{Updated: n, Available: n},
			Native: api.NativeCounters{Present: true, UpToDate: n, Ready: n, Available: n},
		}
		objects.Must(api.MachineDeployments.UpdateStatus(w.Outside, &d))
		d.Marks.Revision = 1
		objects.Must(api.MachineDeployments.Update(w.Outside, &d))
		set = capi.NewSet(&d, n, 1)
		set.Finalizers, settled.Paused = objects.Finalizer, false
		objects.Must(api.MachineSets.Create(w.Outside, &set))
	} else if old := api.MachineSets.Get(w.Outside, scope.Key()); old != nil {
		set = *old
		set.Finalizers, set.Spec.Replicas, settled.UpToDate = objects.Finalizer, n, 0
		objects.Must(api.MachineSets.Update(w.Outside, &set))
	} else {
		return // its policy has made no workload, and the pool will end stuck
	}
	set.Status = settled
	set.Status.ObservedGeneration = set.Generation
	objects.Must(api.MachineSets.UpdateStatus(w.Outside, &set))

	h := set.Spec.Template.UserData
	var config kube.Map
	objects.Edit(w.Outside, api.Tokens, api.TokenKey(scope, h), func(t *api.Token) {
		config, t.Marks.Reached, t.Spec.Rendered = t.Spec.Config, n > 0, true
		t.Marks.IssuedAt = -w.Group(scope).Draw(cloud.TokenAge, sim.Uniform(0, ignition.Rotation-1))
	})
	if w.clusterOf(scope).Plain != nil {
		config = objects.PlainInputs(&set.Spec.Template)
	}
	for i := range n {
		if i%1024 == 0 && w.interrupted() != nil {
			return
		}
		infra, machine := capi.NewMachine(&set)
		for w.Instance(machine.Key) != nil {
			infra, machine = capi.NewMachine(&set)
		}
		machine.Status = api.MachineStatus{Provisioned: true, HasNode: true, NodeReady: true, Ready: true, UpToDate: settled.UpToDate > 0}
		objects.Add(w.Outside, api.Machines, &machine)
		infra.Marks.Claimed, infra.Owners, infra.Status.Provisioned = true, kube.OwnedBy(machine.UID), true
		objects.Add(w.Outside, objects.InfraMachines, &infra)
		w.Add(machine.Key, config)
		provider.Join(&w.Cloud, machine.Key, h, config, 0)
	}
}

func (w *World) seedPause(p *script.Pool, scope *kube.Scope) {
	if p.Spec.Paused {
		objects.Edit(w.Outside, api.NodePools, scope.Key(), func(pool *api.NodePool) { pool.Spec.Paused = true })
	}
}

func (w *World) seedWindows(c *cluster) {
	w.addWindowsOperators(c)
	values := c.Windows.Inputs
	objects.Add(w.Outside, api.WindowsKeys, &api.WindowsSecret{Meta: kube.Meta{Key: c.scope.Key()}, Spec: values})
	objects.Add(w.Outside, api.WindowsUserDatas, &api.WindowsSecret{Meta: kube.Meta{Key: c.scope.Key()}, Spec: values})
	for _, i := range c.Pools {
		p, scope := &w.script.Pools[i], w.pools[i]
		objects.Add(w.Outside, api.WindowsSets, &api.WindowsSet{
			Meta: kube.Meta{Key: scope.Key()}, Marks: api.WindowsSetMarks{BYOH: p.BYOH}, Spec: api.WindowsSetSpec{Replicas: p.Replicas},
		})
		for n := range p.Replicas {
			if n%1024 == 0 && w.interrupted() != nil {
				return
			}
			key := kube.Key{Scope: scope, Name: fmt.Sprintf("%s-%d", p.Short, n+1)}
			if !p.BYOH {
				machine := wmco.NewMachine(scope)
				for w.Instance(machine.Key) != nil {
					machine = wmco.NewMachine(scope)
				}
				key, machine.Status = machine.Key, api.WindowsMachineStatus{Phase: api.Running, BootedFrom: values}
				objects.Add(w.Outside, api.WindowsMachines, &machine)
			}
			w.Add(key, values)
			objects.Add(w.Outside, api.WindowsNodes, &api.WindowsNode{
				Meta: kube.Meta{Key: key}, Status: api.NodeStatus{Ready: true},
				Marks: api.WindowsNodeMarks{KeyHash: api.KeyHash(values), Version: spec.FirstVersion, BYOH: p.BYOH},
			})
		}
	}
	w.wantWindows(c)
	c.wmco.Start(c.wmco.controllers()...) // not Resume: it reads Machines live, so none of its resyncs is idle
	c.machineAPI.Resume(c.machineAPI.controllers()...)
}
