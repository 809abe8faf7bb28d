package clusterapi

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
)

const (
	addSets = `add "kubectl get machinesets.cluster.x-k8s.io -o yaml" to the first dump`
	giveNow = `say when the plan applies, as with --now "$(date -u +%FT%TZ)"`
)

// rolling returns, of the paths at which two machine templates differ, those that make a new MachineSet.
func rolling(a, b fields) []string {
	return slices.DeleteFunc(differing(a, b), func(path string) bool { return causeOf(path) == "" })
}

// wanted returns the machine template that a pool's MachineDeployment is to have.
// A topology names its copies at random, so their names are those of the first dump.
func (u *update) wanted(p *pool) fields {
	if p.entry == nil || u.before.deployment == nil {
		return p.fields
	}
	f := maps.Clone(p.fields)
	maps.Copy(f, deploymentFields(u.before.deployment).only(infrastructure.ref, bootstrap.ref))
	if p.entry.class == nil && !f.has(pathFailureDomain) && !u.before.fields.has(pathFailureDomain) {
		maps.Copy(f, deploymentFields(u.before.deployment).only(pathFailureDomain)) // it comes from the class
	}
	return f
}

// findRunning follows FindNewAndOldMachineSets. It compares the second dump with the machines
// that exist, as the MachineSets show them, or else with what the first dump asks for.
func (u *update) findRunning() {
	old, target := u.wanted(u.before), u.wanted(u.after)
	var made []fields
	for _, set := range u.before.activeSets() {
		made = append(made, deploymentFields(set))
	}
	switch {
	case len(made) > 0:
	case u.before.deployment != nil:
		made = []fields{deploymentFields(u.before.deployment)}
	default:
		made = []fields{old}
	}
	u.running = made[0]
	if i := slices.IndexFunc(made, func(f fields) bool { return len(rolling(f, target)) > 0 }); i >= 0 {
		u.running = made[i]
	}
	for _, path := range rolling(u.running, target) {
		was, is := u.running[path], target[path]
		if mayBeEqual(was.text(), is.text()) {
			u.guess(causeOf(path), u.showPath(cmp.Or(is, was).path)+" differs in an unfilled variable", `fill the variables, as "clusterctl generate" does`)
		} else {
			u.moved[causeOf(path)] = true
		}
		if old.text(path) == is.text() { // it was asked for before the first dump
			u.edit(causeOf(path), was, is)
		}
	}
	u.findUnderway(made, old)
}

// findUnderway tells a rollout that has begun from one that waits.
func (u *update) findUnderway(made []fields, old fields) {
	behind := slices.ContainsFunc(made, func(f fields) bool { return len(rolling(f, old)) > 0 })
	sets := len(u.before.activeSets())
	switch {
	case sets > 1 || sets == 0 && u.before.reportsRollout():
		if !u.certain() {
			u.moved[causeRestart] = true
			u.remark("it has machines that are out of date, and the dump does not show why")
		}
		if e := u.after.entry; e != nil && e.deferred && !u.hasVersion(e.topology) {
			u.doubt(forecast.Doubt{
				Decisive: true, Why: "its upgrade is deferred or held, but an earlier rollout is under way and goes on",
				Supply: "dump the cluster again once that rollout has ended",
			})
		}
	case !behind || u.before.paused() || u.before.entry != nil && u.before.entry.deferred || !u.rolls():
		return
	}
	u.Underway[u.name] = true
	u.note(dump.Assumed, u.before.source, "a rollout under way starts from its first node, so its figures are upper bounds")
}

// checkBacklog doubts a pool that may have edits from before the first dump still to roll out.
func (u *update) checkBacklog() {
	before, after := u.before, u.after
	hasSets := len(before.activeSets()) > 0
	doubt := func(why, supply string) { u.doubt(forecast.Doubt{Why: why, Supply: supply}) }
	switch {
	case after.paused() || u.to.Replicas == 0:
	case before.paused() && !hasSets:
		doubt("its pause ends, and without MachineSets the dump does not show whether edits have waited for that", addSets)
	case before.entry != nil && before.stopped():
		doubt("its pause ends, and the dump does not show whether edits of the class or variables have waited for that",
			"give as the first dump the Cluster and its class as they were when the pause began")
	case u.from.Upgrade == api.OnDelete && u.to.Upgrade != api.OnDelete && !hasSets && !before.hasStatus():
		doubt("it is no longer OnDelete, and without MachineSets the dump does not show whether old machines are left", addSets)
	case before.unobserved() && !hasSets:
		doubt("the MachineDeployment has an edit that its status does not reflect yet", addSets)
	case before.entry == nil || !before.entry.deferred || before.deployment != nil:
	case after.entry.deferred:
		u.note(dump.Assumed, before.source, "a deferred pool whose MachineDeployment is not in the dump has the first dump's topology.version")
	default:
		doubt("its upgrade is no longer deferred, and the dump does not show the version that it runs",
			`add "kubectl get machinedeployments -o yaml" to the first dump`)
	}
}

// checkOwner doubts an edit of a MachineDeployment that a topology owns, since its controller undoes that.
func (u *update) checkOwner() {
	was, is := u.before.deployment, u.after.deployment
	if was == nil || is == nil || standsAlone(is) || len(rolling(deploymentFields(was), deploymentFields(is))) == 0 {
		return
	}
	u.doubt(forecast.Doubt{
		Decisive: u.after.entry == nil,
		Why:      u.show(is).String() + " differs, but a topology owns it and undoes what its Cluster does not ask for",
		Supply:   "put the Cluster and its ClusterClass in both dumps, and make the edit there",
	})
}

// checkHiddenClass doubts a topology's pool if something is edited that its class may use, and the dumps do not show the link.
func (u *update) checkHiddenClass() {
	p := u.after
	edited, hidden := u.editedParts[p.cluster.namespace], !standsAlone(p.source)
	if p.entry != nil {
		edited, hidden = u.editedParts[p.entry.classKey.namespace], p.entry.class == nil
	}
	if hidden && edited != nil {
		u.doubt(forecast.Doubt{
			Why:    u.show(edited).String() + " differs, and the dumps do not show whether the pool's topology uses it",
			Supply: "put the Cluster and its ClusterClass in both dumps",
		})
	}
}

// checkRestart decides whether rollout.after replaces machines.
func (u *update) checkRestart() {
	written := withDefaults(u.after.fields.text(pathRolloutAfter))
	after := timeOf(written)
	edited := !after.Equal(timeOf(withDefaults(u.before.fields.text(pathRolloutAfter))))
	born, known := u.before.born()
	switch {
	case written == "" || u.certain():
	case after.IsZero():
		u.guess(causeRestart, "rollout.after is an unfilled variable", `fill the variables, as "clusterctl generate" does`)
	case !born.Before(after):
	case !edited && !known && !u.now.IsZero() && !after.After(cmp.Or(u.dumped, u.now)):
		u.note(dump.Assumed, u.after.source, "a rollout.after that had passed in the first dump has been carried out")
	case u.now.IsZero():
		u.guess(causeRestart, "rollout.after is set, and nothing tells the time", giveNow)
	case after.After(u.now) && u.nowIsBound: // a quiet cluster writes no timestamp for months, so the time may have come
		u.guess(causeRestart, "it rolls once its rollout.after, "+written+", has come, and the dumps' newest timestamp is earlier", giveNow)
	case after.After(u.now):
		u.remark("rollout.after will replace its machines at %s", written)
	default:
		u.moved[causeRestart] = true
		if !known {
			u.note(dump.Assumed, u.after.source, "a pool with no MachineSets in the dump has made none since its new rollout.after")
		}
	}
}

// born returns when the pool's oldest MachineSet with machines was made, or else a time before that.
func (p *pool) born() (t time.Time, known bool) {
	if sets := p.activeSets(); len(sets) > 0 && !sets[0].created().IsZero() {
		return sets[0].created(), true
	}
	if p.deployment != nil {
		return p.deployment.created(), false
	}
	return time.Time{}, false
}

// releases returns the version that the pool runs and the one that it is to have.
// They differ just if the version is a cause, even where a dump gives none that can be read.
func (u *update) releases(standIn api.Release) (from, to api.Release) {
	from, to = releaseOf(u.running.text(pathVersion)), releaseOf(u.after.fields.text(pathVersion))
	from = cmp.Or(from, to, standIn)
	if _, moved := u.moved[api.InputRelease]; !moved {
		return from, from
	}
	if to = cmp.Or(to, from); to == from {
		from.Pre = "previous"
	}
	return from, to
}
