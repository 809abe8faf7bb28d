package observe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// loopPeriod bounds the time between two turns of a loop that replaces machines.
func (p *pool) loopPeriod() time.Duration {
	period := 2 * time.Hour
	if p.object != nil && p.object.Spec.AutoRepair {
		period += p.object.Spec.StartupTimeout
	}
	return period
}

// obstacles holds what stands in a pool's way by no controller's doing.
type obstacles struct {
	byMachine    []obstacle
	remediation  act // the latest
	repeated     obstacle
	advanced     time.Duration // when the pool last made progress
	workingUntil time.Duration // when the phases that followed from that end
}

type obstacle struct {
	machine string
	until   time.Duration
	what    string
	act     act
}

// Obstacle notes that something outside the controllers holds a machine up until some time.
func (o *Observer) Obstacle(machine kube.Key, until time.Duration, what string) {
	p := o.pool(machine.Scope)
	p.byMachine = slices.DeleteFunc(p.byMachine, func(b obstacle) bool {
		return p.machines[b.machine] == nil || b.machine == machine.Name && (what == "" || b.what == what)
	})
	if what != "" {
		p.repeated = obstacle{machine.Name, until, what, o.act()}
		p.byMachine = append(p.byMachine, p.repeated)
	}
}

// Working notes that a machine has begun a phase which no fault has struck. One that
// begins long after the pool's last progress is a turn of a loop, and earns no time.
func (o *Observer) Working(machine kube.Key, until time.Duration) {
	if p := o.pool(machine.Scope); p.now()-p.advanced < p.patience {
		p.workingUntil = max(p.workingUntil, until)
	}
}

// cutShort reports whether the run has ended before the pool's controllers were due to act.
func (p *pool) cutShort() bool { return p.now()-max(p.advanced, p.workingUntil) < p.patience }

// delayed reports whether anything has ever held a machine up.
func (p *pool) delayed(machine string) bool {
	return slices.ContainsFunc(p.byMachine, func(b obstacle) bool { return b.machine == machine })
}

func (p *pool) finish(lasting func(*kube.Scope) string) {
	if p.target != nil {
		p.retire(p.target)
	}
	p.unavailable.set(p, record.UnavailableNodeSeconds, 0)
	p.surge.set(p, record.SurgeNodeSeconds, 0)
	p.orphans.set(p, record.OrphanSecretSeconds, 0)
	unmirrored := p.gap.value > 0
	p.gap.set(p, record.ConfigGapSeconds, 0)
	p.closeLanes()

	var fault string
	if p.now()-p.cluster.troubleUntil <= longestBackOff+p.margin {
		fault = lasting(p.scope)
	}
	if refused := p.live() && p.object != nil && p.object.Status.Invalid != ""; fault == "" && !refused {
		p.reportOrphanedSecrets()
		p.reportOrphanedConfigs()
	}
	pending := p.pending(fault != "")
	if pending == "" && unmirrored && fault != "" {
		pending = "its KubeletConfig not mirrored" // with no fault, that is a config gap
	}
	if pending == "" {
		return
	}
	metric, noun := record.Blocked, "pool"
	if p.windows {
		noun = "set"
	}
	reason, behind := p.blocker(fault)
	if reason == "" {
		metric, reason, behind = record.Stuck, "a controller", p.last
	}
	p.report(metric, p.name, behind, fmt.Sprintf("The %s ends with %s, and waits on %s.", noun, pending, reason))
}

// pending says what work is left. A wish that no controller has taken up is a
// missed rollout and no more, unless something has kept them from it.
func (p *pool) pending(hindered bool) string {
	c, t := &p.counts, p.target
	switch {
	case p.windows:
		return p.pendingOnWindows()
	case p.object == nil && c.total == 0:
		return ""
	case !p.live():
		return "its deletion unfinished"
	case t == nil:
		return "no MachineDeployment or MachineSet"
	case c.outdatedNodes > 0 && (p.strategy != api.InPlace || p.upgrading || c.busy > 0 || !p.missed.barked):
		return plural(c.outdatedNodes, "node") + " off its target"
	case c.arrived+c.outdatedNodes != p.replicas.now || c.total != p.replicas.now:
		return p.wrongSize()
	case c.busy > 0:
		return plural(c.busy, "node") + " being updated"
	case !p.object.Spec.Autoscale.Enabled() && p.object.Spec.Replicas != p.replicas.now:
		return fmt.Sprintf("a scaling from %d to %d replicas not begun", p.replicas.now, p.object.Spec.Replicas)
	case t.intent.must != p.wanted.now.must && (hindered || p.halted()):
		return "a change of " + strings.Join(t.intent.must.Differences(p.wanted.now.must), ", ") + " not begun"
	case p.object.Status.Invalid != "":
		return "a spec that the operator refuses"
	case p.object.Status.Updating():
		return "its status still reporting an update"
	}
	return ""
}

func (p *pool) wrongSize() string {
	c, replicas := &p.counts, plural(p.replicas.now, "replica")
	if joined := c.arrived + c.outdatedNodes; joined < p.replicas.now {
		return fmt.Sprintf("%d of %s joined", joined, replicas)
	}
	return plural(c.total, "machine") + " for " + replicas
}

func (p *pool) pendingOnWindows() string {
	c := &p.counts
	var known, cordoned, labelled int32
	for _, m := range p.machines {
		wanted := p.wanted.now.must
		if m.joined && (m.rebootRequired || m.version != wanted.Get(wmcoInput) || m.runs.must.Get(api.InputWindowsKey) != wanted.Get(api.InputWindowsKey)) {
			known++
		}
		if m.cordoned {
			cordoned++
		}
		if m.labelled {
			labelled++
		}
	}
	switch {
	case known > 0 || c.unwanted > 0 && !p.missed.barked:
		return plural(max(known, c.unwanted), "node") + " yet to be replaced, upgraded or rebooted"
	case c.arrived+c.outdatedNodes != p.replicas.now || c.total != p.replicas.now:
		return p.wrongSize()
	case cordoned > 0:
		return plural(cordoned, "node") + " left cordoned"
	case labelled > 0:
		return "the upgrade label left on " + plural(labelled, "node")
	}
	return ""
}

// blocker says what the pool waits on, unless that is a controller.
func (p *pool) blocker(fault string) (string, act) {
	now := p.now()
	switch {
	case p.live() && p.object != nil && p.object.Spec.Paused:
		return "its user, who has paused it", p.wantedAct
	case p.live() && p.halted():
		return "its user: " + p.object.Status.Invalid, p.wantedAct
	}
	for _, sibling := range p.budget.pools {
		for _, b := range sibling.byMachine {
			if b.until > now && sibling.machines[b.machine] != nil {
				return b.what, b.act
			}
		}
		if b := sibling.repeated; b.until > now && now-b.act.at < p.loopPeriod() && b.act.at > p.progress {
			return b.what + ", in a loop that replaces each new machine", b.act
		}
	}
	var loop string
	if p.remediation.at > p.advanced && now-p.remediation.at < p.loopPeriod() {
		loop = ": auto-repair is in a loop, and has deleted " + plural(int32(p.metrics[record.Remediations]), "machine")
	}
	switch {
	case fault != "":
		return "the end of " + fault + loop, p.last
	case loop != "":
		return "its user" + loop, p.remediation
	case p.strategy == api.OnDelete && p.live() && p.counts.outdatedNodes > 0 && p.counts.total == p.replicas.now:
		return "its user, since on-delete replaces only machines that are deleted", p.target.set
	case slices.ContainsFunc(p.budget.pools, (*pool).cutShort):
		return "more time than settle gives it", p.last
	}
	return "", act{}
}

// span rounds a duration for a sentence.
func span(d time.Duration) string {
	if d < time.Minute {
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}
