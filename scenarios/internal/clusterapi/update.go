package clusterapi

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

// An update is one pool in both dumps, and what follows from their differences.
type update struct {
	*builder
	before, after    *pool // the same, if only one dump has it
	created, deleted bool
	name             string // "CLUSTER/POOL"

	from, to spec.Pool
	// running is what the machines that must go were made from, as a MachineDeployment's fields.
	running fields
	// moved holds the causes for which machines will be replaced: true if that is certain, and false for a guess.
	moved map[string]bool
}

func (u *update) account() *forecast.Account { return u.Account(u.name) }

func (u *update) remark(format string, args ...any) {
	u.account().Notes = append(u.account().Notes, fmt.Sprintf(format, args...))
}

func (u *update) doubt(d forecast.Doubt) {
	d.Pool = u.name
	u.Doubts = append(u.Doubts, d)
}

// guess doubts a cause. The scenario has the rollout, so that the plan shows what it would cost.
func (u *update) guess(cause, why, supply string) {
	if !u.moved[cause] {
		u.moved[cause] = false
		u.doubt(forecast.Doubt{Inputs: []string{cause}, Why: why, Supply: supply})
	}
}

func (u *update) rolls() bool { return len(u.moved) > 0 }

// certain reports whether some cause is no guess.
func (u *update) certain() bool {
	for _, sure := range u.moved {
		if sure {
			return true
		}
	}
	return false
}

// keep leaves the pool as the first dump has it.
func (u *update) keep() { u.after, u.to, u.deleted = u.before, u.from, u.before.deleting() }

func (u *update) refuse(why string) {
	u.account().Refused = why
	for _, path := range differing(u.before.fields, u.after.fields) {
		u.edit("", u.before.fields[path], u.after.fields[path])
	}
	u.keep()
}

// read reports whether the pool can be in the scenario.
func (u *update) read() bool {
	u.moved = map[string]bool{}
	var err error
	u.from, err = u.before.settings(-1)
	if err != nil {
		u.unreadable(u.before, err)
		return false
	}
	u.to, err = u.after.settings(u.from.Replicas)
	if err != nil {
		u.unreadable(u.after, err)
		u.keep()
	}
	if u.before.source.ambiguous || u.after.source.ambiguous {
		u.doubt(forecast.Doubt{Decisive: true, Why: u.show(u.after.source).String() + " is in a dump twice, with different contents", Supply: "keep one of them"})
	}
	return true
}

func (u *update) unreadable(p *pool, problem error) {
	if u.redactor != nil {
		path, _, _ := strings.Cut(problem.Error(), " is ")
		problem = errors.New(u.showPath(path) + " is not valid")
	}
	u.note(dump.Warning, p.source, "left out: %v", problem)
	u.doubt(forecast.Doubt{
		Decisive: true, Why: fmt.Sprintf("%s could not be read: %v", u.show(p.source), problem),
		Supply: "correct the object, or its copy in the dump",
	})
}

// compare finds the causes for which the pool's machines will be replaced.
func (u *update) compare() {
	u.checkAdmission()
	u.running = u.before.fields
	if u.created || u.deleted {
		return
	}
	u.findRunning()
	for _, path := range differing(u.before.fields, u.after.fields) {
		u.compareField(path)
	}
	for _, r := range roles {
		if u.after.entry != nil {
			u.compareCopy(r)
		} else {
			u.checkTemplate(r)
		}
	}
	u.checkRestart()
	u.checkBacklog()
	u.checkOwner()
	u.checkHiddenClass()
	u.checkSize()
}

func (u *update) compareField(path string) {
	was, is := u.before.fields[path], u.after.fields[path]
	cause := causeOf(path)
	if path == pathRolloutAfter {
		cause = causeRestart
	}
	u.edit(cause, was, is)
	if at := cmp.Or(is, was); cause == "" && !within(path, inPlace...) {
		u.doubt(forecast.Doubt{
			Why:    fmt.Sprintf("%s of %s differs, and its effect on nodes is not modelled", u.showPath(at.path), u.show(at.in)),
			Supply: "try the edit on a canary; if that rolls, set the nearest input in --change, and if not, take the edit out of the second dump",
		})
	}
}

// checkSize doubts a rollout of a pool that may have no machines.
func (u *update) checkSize() {
	if size := u.after.fields[pathReplicas]; u.rolls() && unfilled(withDefaults(size.text())) {
		u.doubt(forecast.Doubt{
			Decisive: true, Why: "its replicas are an unfilled variable; unless that is 0 the pool rolls, and the figures are for one node",
			Supply: `fill the variables, as "clusterctl generate" does`,
		})
	}
	if u.rolls() && u.from.Autoscale.Enabled() && !u.before.fields.has(pathReplicas) {
		u.checkAutoscaledSize()
	}
	if u.before.fields.has(pathReplicas) && !u.after.fields.has(pathReplicas) && !u.to.Autoscale.Enabled() && u.from.Replicas != u.to.Replicas {
		u.note(dump.Warning, u.after.source, "has lost its replicas, which then default to %d", u.to.Replicas)
	}
}

// checkAutoscaledSize tells of a pool whose manifest leaves its size to the autoscaler.
func (u *update) checkAutoscaledSize() {
	emptied := u.after.fields.text(pathReplicas) == "0"
	if u.from.Replicas > 0 || emptied {
		u.note(dump.Assumed, u.before.source, "an autoscaled pool with no replicas in the dump is at its minimum size")
		return
	}
	u.doubt(forecast.Doubt{
		Decisive: true, Why: "it rolls if it has machines, but its size is left to the autoscaler, whose minimum is 0",
		Supply: `give as the first dump what "kubectl get machinedeployments -o yaml" prints`,
	})
}

var (
	// showable matches the values that fit on a line, and public those that name nobody.
	showable = lazy.Regexp(`^[^\n]{0,80}$`)
	public   = lazy.Regexp(`^(v?\d+\.\d+\.\d+|\d+%?|true|false|RollingUpdate|OnDelete|\d{4}-[\dTZ:+.-]+|)$`)
)

// edit records a field that differs, with its values.
func (u *update) edit(cause string, was, is field) {
	values := []string{was.text(), is.text()}
	for i, f := range []field{was, is} {
		if f.value != nil && (len(f.value.Items) > 0 || isMetadata(f.path) || !showable().MatchString(values[i])) {
			u.secretEdit(cause, was, is)
			return
		}
		if !public().MatchString(values[i]) {
			values[i] = u.redactor.Alias("value", values[i])
		}
	}
	u.secretEdit(cause, was, is)
	edits := u.account().Edits
	edits[len(edits)-1].From, edits[len(edits)-1].To = values[0], values[1]
}

// secretEdit records a field that differs, without its values.
func (u *update) secretEdit(cause string, was, is field) {
	at := cmp.Or(is, was)
	u.account().Edits = append(u.account().Edits, forecast.Edit{Cause: cause, Object: u.show(at.in).String(), Field: u.showPath(at.path)})
}

// inputs returns the pool's starting inputs, and those that its change sets.
func (u *update) inputs() (start, set document.Values) {
	for _, cause := range []string{infrastructure.cause, bootstrap.cause, api.InputFailureDomain} {
		from, to := u.input(cause, u.before, u.running), u.input(cause, u.after, u.after.fields)
		// A guess beside a certain cause would add nothing to the rollout.
		if sure, moved := u.moved[cause]; moved && (sure || !u.certain()) {
			if from == to {
				from = "previous"
			}
			set = set.With(cause, to)
		}
		if from != "" {
			start = start.With(cause, from)
		}
	}
	return start, set
}
