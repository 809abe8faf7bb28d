package facts

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// plain is what sets a pool of a plain Cluster API cluster apart.
type plain struct {
	// Plain is true of a MachineDeployment with no NodePool, and Topology if a topology writes it.
	Plain, Topology bool

	preflight objects.Preflight
	// templateView is the view of whoever last wrote the template.
	templateView time.Duration
}

// MakePlain says that a cluster, whose pools have been added, is plain Cluster API.
func (f *Fleet) MakePlain(cluster *kube.Scope, preflight objects.Preflight) {
	for _, p := range f.clusters[cluster.ID()].Pools {
		p.plain = plain{Plain: true, Topology: preflight.Topology, preflight: preflight}
	}
}

// Declare notes what its user now asks of a plain pool. [Fleet.Want] must follow.
func (f *Fleet) Declare(scope *kube.Scope, asked api.NodePoolSpec) {
	p := f.pool(scope)
	p.Spec, p.Strategy = &asked, asked.Strategy
}

// Withdraw notes that its user no longer wants a plain pool.
func (f *Fleet) Withdraw(scope *kube.Scope) {
	p := f.pool(scope)
	p.DeletedPaused, p.Spec = p.Paused(), nil
	p.retire()
	p.restartProgress()
	p.update()
}

// onPlainDeployment takes a spec for the pool's target only once no pause hides it from the controller.
func (p *Pool) onPlainDeployment(old, d *api.MachineDeployment) {
	if old == nil || old.Spec.Template != d.Spec.Template {
		p.templateView = p.fleet.Now()
		if p.fleet.writer != "" {
			p.templateView = p.viewOf(TopologyController, p.fleet.server.ReconcileStart())
		}
	}
	switch {
	case old == nil, !d.Marks.Paused && (old.Marks.Paused || old.Generation != d.Generation):
		surge, unavailable := d.Spec.Limits()
		p.onWorkload(&d.Spec.WorkloadSpec, surge, unavailable)
	case old.Status != d.Status && p.Live() && ShowsComplete(d) && d.Spec.Template.Matches(&p.Target.Template) && !p.Target.Recorded:
		p.Target.Recorded = true
		send(p.fleet, &p.fleet.On.TargetRecorded, p)
	}
}

// ShowsComplete is what a careful reader waits for: the generation has been observed, and every counter of both
// API versions equals replicas. Those of v1beta2 alone say so for a moment at the start of each rollout.
func ShowsComplete(d *api.MachineDeployment) bool {
	s, n := &d.Status, d.Spec.Replicas
	return s.ObservedGeneration >= d.Generation && s.Replicas == n &&
		s.Legacy.Updated == n && s.Legacy.Available == n && s.Native.UpToDate == n && s.Native.Available == n
}

// AwaitsVersion reports whether the pool's topology has a version that it has not handed on.
func (p *Pool) AwaitsVersion() bool {
	if !p.Topology || !p.Live() {
		return false
	}
	d := api.MachineDeployments.Get(p.fleet.server.Outside(), p.Scope.Key())
	return d != nil && d.Spec.Template.Version != p.Spec.Release
}

// AskedVersion returns the topology's version. It is ahead of Spec.Release while the one before is still under way.
func (p *Pool) AskedVersion() api.Release {
	return objects.Topologies.Get(p.fleet.server.Outside(), p.Scope.Parent().Key()).Spec.Version
}

// A Turn is what keeps a topology's version from a pool. The zero value is nothing.
type Turn struct {
	Reason record.Reason
	Behind *Pool // the pool that holds it up; nil for the control plane, or for its own annotation
}

// AwaitedTurn says why the topology controller is right to leave the pool as it is, if it is.
func (p *Pool) AwaitedTurn() Turn {
	if !p.Topology || !p.Live() {
		return Turn{}
	}
	outside, cluster := p.fleet.server.Outside(), p.Scope.Parent().Key()
	awaits, awaitsNext := p.AwaitsVersion(), p.AskedVersion() != p.Spec.Release
	var upgrading, waiting []*Pool
	for _, sibling := range p.Cluster.Pools {
		entry := objects.TopologyEntries.Get(outside, sibling.Scope.Key())
		switch {
		case entry == nil:
		case awaits && sibling == p && entry.Spec.DeferUpgrade:
			return Turn{Reason: record.UpgradeDeferred}
		case awaits && sibling.Index <= p.Index && entry.Spec.HoldUpgradeSequence:
			return Turn{record.UpgradeHeld, sibling}
		case sibling.upgrades():
			upgrading = append(upgrading, sibling)
		case sibling.AwaitsVersion():
			waiting = append(waiting, sibling)
		}
	}
	unborn := p.Target == nil || p.WorkloadGone
	others := slices.DeleteFunc(slices.Concat(upgrading, waiting), func(sibling *Pool) bool { return sibling == p })
	switch {
	case (awaits || awaitsNext || unborn) && objects.Upgrading(objects.ControlPlanes.Get(outside, cluster)):
		return Turn{Reason: record.UpgradePending}
	case awaits && len(upgrading) >= int(objects.Topologies.Get(outside, cluster).Spec.Concurrency):
		return Turn{record.UpgradePending, upgrading[0]}
	case !awaits && awaitsNext && len(others) > 0 && !p.upgrades():
		return Turn{record.UpgradePending, others[0]}
	}
	return Turn{}
}

func (p *Pool) upgrades() bool {
	outside := p.fleet.server.Outside()
	d := api.MachineDeployments.Get(outside, p.Scope.Key())
	if d == nil {
		return false
	}
	upgrades, _ := objects.Upgrades(outside, d) // a list from outside cannot fail
	return upgrades
}

// FailedPreflight says which preflight check keeps one of the pool's sets from creating a machine, or returns "".
func (p *Pool) FailedPreflight() string {
	outside := p.fleet.server.Outside()
	all, _ := api.MachineSets.List(outside, p.Scope) // a list from outside cannot fail
	for _, set := range all {
		failure := p.preflight.Failure(outside, set)
		if failure != "" && set.Status.Replicas < set.Spec.Replicas && !set.Marks.NoCreate {
			return failure
		}
	}
	return ""
}

// Owner returns the controller that turns what is asked of the pool into its workload.
func (p *Pool) Owner() Controller {
	if p.Plain {
		return TopologyController // with no topology, nothing is ever left for it to do
	}
	return Operator
}
