package world

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/capi"
	"github.com/rollsim/rollsim/model/internal/hcco"
	"github.com/rollsim/rollsim/model/internal/ignition"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/nodepool"
	"github.com/rollsim/rollsim/model/internal/provider"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/wmco"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	defaultResync = 10 * time.Hour
	// handOver is a clean restart: the old process releases its lease, and the new one polls for it.
	handOver = 20 * time.Second

	// The kubelet's CrashLoopBackOff. It forgets a container's crashes once that has run for twice the longest delay.
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
)

// crashDowntime is start-up, plus a whole lease for the processes that hold one.
func crashDowntime(name spec.Process) time.Duration {
	switch name {
	case spec.Operator, spec.HCCO:
		return 90 * time.Second
	case spec.CAPI, spec.MachineAPI:
		return 25 * time.Second
	default:
		return 10 * time.Second
	}
}

// A process builds its controllers, and so its policies, anew at each start.
type process struct {
	*kube.Process
	scopes      []*kube.Scope
	controllers func() []kube.Controller
	stopped     func() // may be nil
	started     func() // may be nil; it is called after a restart
	upAt        time.Duration
	restarts    int
	// backOff is the least downtime after its next crash. It is zero until its pod has crashed once.
	backOff time.Duration
}

func (w *World) newProcess(name spec.Process, resync time.Duration, controllers func() []kube.Controller, scopes ...*kube.Scope) *process {
	return &process{Process: w.Server.NewProcess(string(name), resync, scopes...), scopes: scopes, controllers: controllers}
}

// crash notes that the process dies now, and returns how long the kubelet waits to restart it.
func (p *process) crash(now time.Duration) time.Duration {
	switch ranFor := now - p.upAt; {
	case ranFor < 0:
		return 0 // it is down already
	case ranFor > 2*longestBackOff:
		p.backOff = 0
	}
	wait := p.backOff
	p.backOff = min(max(2*wait, firstBackOff), longestBackOff)
	return wait
}

// restart stops a process for at least this long. fault is nil if that is for an upgrade.
func (w *World) restart(p *process, down time.Duration, fault *kube.Trigger) {
	if fault == nil {
		p.backOff = 0 // it gets a new pod
	} else {
		down = max(down, p.crash(w.Kernel.Now()))
	}
	p.Stop()
	if p.stopped != nil {
		p.stopped()
	}
	p.upAt = max(p.upAt, sim.Add(w.Kernel.Now(), down))
	p.restarts++
	for _, scope := range p.scopes {
		w.Facts.Stopped(scope, spec.Process(p.Name()), "", sim.Add(w.Kernel.Now(), down), fault)
	}
	cause, restarts := w.Server.Cause(), p.restarts
	w.Kernel.At(p.upAt, func() {
		if p.restarts == restarts {
			w.Server.SetCause(cause)
			p.Start(p.controllers()...)
			if p.started != nil {
				p.started()
			}
		}
	})
}

// versions is the line of a program's versions.
type versions struct {
	seen    [][]string // the lineage of each version that has run
	current []string
}

// start makes a version current. One that has run before ships what it shipped then.
func (v *versions) start(version string) {
	i := slices.IndexFunc(v.seen, func(lineage []string) bool { return lineage[len(lineage)-1] == version })
	if i < 0 {
		i, v.seen = len(v.seen), append(v.seen, append(slices.Clip(v.current), version))
	}
	v.current = v.seen[i]
}

func (v *versions) version() string { return v.current[len(v.current)-1] }

// The operator is the one process that serves every hosted cluster.
type operator struct {
	*process // nil if there are none
	versions
	inputs kube.Map
}

func (w *World) addOperator(scopes []*kube.Scope) {
	o := &w.operator
	o.process = w.newProcess(spec.Operator, defaultResync, func() []kube.Controller {
		return w.noteAnswers(nodepool.New(w.script.Catalog, o.inputs, w.source(policy.Build{Operator: o.current})).Controllers())
	}, scopes...)
}

// A cluster is a hosted control plane, a plain Cluster API cluster, or a Windows cluster.
type cluster struct {
	*script.Cluster
	scope *kube.Scope

	capi, ignition, hcco *process
	server               ignition.Server
	// Each runs the code of the release that it was last given.
	capiRelease, hccoRelease api.Release
	upgrade                  sim.Process
	frozen                   bool // its control-plane operator awaits replacement

	manifests map[*kube.Scope]*plainPool // of a plain cluster, for the pools that its user wants

	wmco, machineAPI *process
	versions         // WMCO's
}

// clusterOf relies on namespaces being numbered first.
func (w *World) clusterOf(pool *kube.Scope) *cluster { return w.clusters[pool.Parent().ID()] }

func (c *cluster) processes() []*process {
	if c.Windows != nil {
		return []*process{c.wmco, c.machineAPI}
	}
	if c.Plain != nil {
		return []*process{c.capi}
	}
	return []*process{c.capi, c.ignition, c.hcco}
}

func (w *World) policiesOf(release api.Release) *policy.Set {
	set := w.releases[release]
	if set == nil {
		built := w.source(policy.Build{Release: release})
		set, w.releases[release] = &built, &built
	}
	return set
}

func (w *World) addControlPlane(c *cluster) {
	c.capiRelease, c.hccoRelease, c.server.Cloud = c.Hosted.Release, c.Hosted.Release, &w.Cloud
	c.capi = w.newProcess(spec.CAPI, capi.Resync, func() []kube.Controller {
		manager := &capi.Manager{
			Cloud: &w.Cloud, Planner: w.policiesOf(c.capiRelease).Planner(), Release: c.capiRelease,
			HealthChecks: c.AutoRepair, Autoscaler: c.Autoscale,
		}
		return append(manager.Controllers(), provider.New(&w.Cloud, &c.server, c.Hosted.Platform, c.capiRelease).Controller())
	}, c.scope)
	c.capi.stopped = func() { capi.DropStrays(w.Outside, c.scope) }
	c.ignition = w.newProcess(spec.IgnitionServer, defaultResync, c.server.Controllers, c.scope)
	c.ignition.stopped = c.server.Stop
	c.hcco = w.newProcess(spec.HCCO, defaultResync, func() (controllers []kube.Controller) {
		if c.InPlace {
			controllers = hcco.InPlace(&w.Cloud, w.policiesOf(c.hccoRelease).InPlace())
		}
		if c.Mirror && inputs.Mirrors(c.hccoRelease) {
			controllers = append(controllers, hcco.Mirror(&w.Cloud, c.hccoRelease, w.policiesOf(c.hccoRelease).Mirror()))
		}
		return controllers
	}, c.scope)
}

func (w *World) addWindowsOperators(c *cluster) {
	c.start(spec.FirstVersion)
	c.wmco = w.newProcess(spec.WMCO, defaultResync, func() []kube.Controller {
		o := &wmco.Operator{Cloud: &w.Cloud, Policy: w.source(policy.Build{WMCO: c.current}).Windows(), Version: c.version()}
		return o.Controllers()
	}, c.scope)
	c.machineAPI = w.newProcess(spec.MachineAPI, capi.Resync, func() []kube.Controller { return wmco.MachineAPI(&w.Cloud) }, c.scope)
}
