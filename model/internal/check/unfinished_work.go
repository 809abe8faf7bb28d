package check

import (
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

// checkUnfinishedWork: no pool ends with work pending. One that does is stuck, unless
// it waits on something other than a controller; then it is blocked, which is no violation.
func checkUnfinishedWork(j *Judge, missed *missedRollouts) {
	j.fleet.On.Ended.Add(func(p *facts.Pool) {
		noun, pending := "pool", pendingInPool
		if p.Windows {
			noun, pending = "set", pendingInWindowsSet
		}
		left := pending(p, missed.reported(p))
		if left.kind == noWork {
			return
		}
		b := j.blockerOf(p, left.kind)
		metric := record.Blocked
		if b.reason == record.ControllerIdle {
			metric, b = record.Stuck, traceStallToClusterAPI(p, left.kind, b)
		}
		j.report(p, verdict{
			metric: metric, reason: b.reason, cause: b.cause,
			signature: b.signature.Key(noun).Index(uint64(left.kind)) + left.signature,
			message:   fmt.Sprintf("The %s ends with %s, and waits on %s.", noun, left.words, b.words),
		})
	})
}

// work is what a pool has left to do.
type work struct {
	kind      workKind
	words     string
	signature sim.Seed
}

type workKind uint8

const (
	noWork workKind = iota
	deletion
	noWorkload
	offTarget
	tooFewNodes
	wrongMachines
	updating
	scaling
	change
	refusedSpec
	staleStatus
	unmirrored
	leftCordoned
	leftLabelled
	unrepaired
	belowDemand
	aboveDemand
)

func workOf(kind workKind, words string) work { return work{kind: kind, words: words} }

func upgradeTo(version api.Release) work {
	return work{change, fmt.Sprintf("its upgrade to %s not begun", version), signature(api.InputRelease)}
}

// concerned returns the controllers that have a part in some work. A fault on any other explains nothing.
func concerned(p *facts.Pool, kind workKind) []facts.Controller {
	switch {
	case p.Windows && (kind == leftCordoned || kind == leftLabelled || p.Budget.Quiet()):
		return []facts.Controller{facts.WMCO}
	case p.Windows:
		return []facts.Controller{facts.WMCO, facts.MachineAPI}
	case kind == noWorkload, kind == scaling, kind == change, kind == refusedSpec:
		return []facts.Controller{p.Owner()}
	case kind == belowDemand:
		return []facts.Controller{facts.Autoscaler}
	case kind == unmirrored:
		return []facts.Controller{p.Owner(), facts.Mirror}
	}
	all := []facts.Controller{
		facts.DeploymentController, facts.SetController, facts.MachineController, facts.Provider, facts.HealthChecker,
	}
	if p.Strategy == api.InPlace {
		all = append(all, facts.Upgrader, facts.Drainer)
	}
	needsPayload := p.Counts.Nodes < p.Counts.Staying || p.Strategy == api.InPlace
	if needsPayload && !p.Plain {
		all = append(all, facts.IgnitionServer)
	}
	// Once the operator has handed a workload over, it has a part only in the payload's Secrets and in the pool's status.
	handedOver := p.Live() && !p.WorkloadGone && !p.WorkloadPaused && p.AimedRight()
	token, userData := unusableSecrets(p)
	if !handedOver || kind == staleStatus || needsPayload && (token || userData) {
		all = append(all, p.Owner())
	}
	return all
}

// pendingInPool leaves out what is a missed rollout and no more: a change that no
// controller has taken up, though nothing kept them from it.
func pendingInPool(p *facts.Pool, missedRollout bool) work {
	c := &p.Counts
	heldUp := func(since facts.Moment, kind workKind) bool {
		_, found := p.LastingFault(since.At, concerned(p, kind)...)
		return found
	}
	unhealthy, _ := p.RepairsHeldBack()
	switch {
	case p.Spec == nil && c.Total == 0:
		return work{}
	case !p.Live():
		return workOf(deletion, "its deletion unfinished")
	case p.Target == nil:
		return workOf(noWorkload, "no MachineDeployment or MachineSet")
	case p.AwaitsVersion():
		return upgradeTo(p.Spec.Release)
	case c.OutdatedNodes > 0 && (p.Strategy != api.InPlace || p.Upgrading || c.Updating > 0 || !missedRollout):
		return workOf(offTarget, plural(c.OutdatedNodes, "node")+" off its target")
	case wrongSize(p):
		return resizing(p)
	case c.Updating > 0:
		return workOf(updating, plural(c.Updating, "node")+" being updated")
	case !p.Spec.Autoscale.Enabled() && p.Spec.Replicas != p.Replicas.Now:
		return workOf(scaling, fmt.Sprintf("a scaling from %d to %d replicas not begun", p.Replicas.Now, p.Spec.Replicas))
	case p.Spec.Autoscale.Enabled() && p.Replicas.Now < p.Demanded():
		return workOf(belowDemand, fmt.Sprintf("%s for a demand of %d", plural(p.Replicas.Now, "replica"), p.Demanded()))
	case !p.AimedRight() && (p.Halted() || heldUp(p.WantedSince, change)):
		inputs := p.Unaimed()
		return work{change, "a change of " + strings.Join(inputs, ", ") + " not begun", signature(inputs...)}
	case p.Spec.RolloutAfter != p.Target.Template.RolloutAfter:
		return work{change, "a restart not begun", signature("restart")}
	case p.Topology && p.AskedVersion() != p.Spec.Release:
		return upgradeTo(p.AskedVersion())
	case p.Refused():
		return workOf(refusedSpec, "a spec that the operator refuses")
	case !p.Plain && p.NodePool.Status.Updating():
		return workOf(staleStatus, "its status still reporting an update")
	case p.CopyLacking && heldUp(p.CopiesChanged, unmirrored): // with no fault, that is a config gap
		return workOf(unmirrored, "its KubeletConfig not mirrored")
	case unhealthy > 0:
		return workOf(unrepaired, plural(unhealthy, "unhealthy machine"))
	case p.Spec.Autoscale.Enabled() && p.Replicas.Now > p.Demanded() && pinnedMachine(p) != nil:
		return workOf(aboveDemand, fmt.Sprintf("%s for a demand of %d", plural(p.Replicas.Now, "replica"), p.Demanded()))
	}
	return work{}
}

func pendingInWindowsSet(p *facts.Pool, missedRollout bool) work {
	wanted := p.Wanted.Now.Must
	// WMCO can tell from a Node that it needs a reboot, another version or another key. It cannot tell old user data.
	var visiblyDue, cordoned, labelled int32
	for _, m := range p.Machines {
		oldKey := m.Runs.Must.Get(api.InputWindowsKey) != wanted.Get(api.InputWindowsKey)
		if m.Joined && (m.RebootRequired || m.Version != wanted.Get(facts.WMCOInput) || oldKey) {
			visiblyDue++
		}
		if m.Cordoned {
			cordoned++
		}
		if m.Labelled {
			labelled++
		}
	}
	switch unwanted := p.Counts.Unwanted; {
	case visiblyDue > 0 || unwanted > 0 && !missedRollout:
		return workOf(offTarget, plural(max(visiblyDue, unwanted), "node")+" yet to be replaced, upgraded or rebooted")
	case wrongSize(p):
		return resizing(p)
	case cordoned > 0:
		return workOf(leftCordoned, plural(cordoned, "node")+" left cordoned")
	case labelled > 0:
		return workOf(leftLabelled, "the upgrade label left on "+plural(labelled, "node"))
	}
	return work{}
}

func joined(p *facts.Pool) int32 { return p.Counts.Arrived + p.Counts.OutdatedNodes }

func wrongSize(p *facts.Pool) bool {
	return joined(p) != p.Replicas.Now || p.Counts.Total != p.Replicas.Now
}

func resizing(p *facts.Pool) work {
	replicas := plural(p.Replicas.Now, "replica")
	if joined(p) < p.Replicas.Now {
		return workOf(tooFewNodes, fmt.Sprintf("%d of %s joined", joined(p), replicas))
	}
	return workOf(wrongMachines, plural(p.Counts.Total, "machine")+" for "+replicas)
}
