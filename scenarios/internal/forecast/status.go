package forecast

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
)

// underway winds a pool back to before its rollout, since a run starts settled.
func (b *builder) underway(name string, out *document.Pool, p *dump.Pool, running, target api.Release) {
	change := document.Change{Table: document.Table{Comment: "Under way in the dump."}}
	change.Pools = name
	if p.Status.Deleting {
		change.Delete = true
		b.pending = append(b.pending, change)
		return
	}
	rewind := func(input string) {
		change.Set = change.Set.With(input, out.Inputs.Get(input))
		out.Inputs = out.Inputs.With(input, "previous")
		b.note(dump.Assumed, p.Object, "the dump does not say what an update under way changes, so it is put down to %s", input)
	}
	if p.Status.UpdatingConfig {
		rewind("config")
	}
	if p.Status.UpdatingTemplate && running == target { // a new release brings a new boot image
		rewind("platform_config")
	}
	if running != target {
		change.Release = target
	}
	if change.Set != nil || running != target {
		b.pending, b.Underway[name] = append(b.pending, change), true
		b.note(dump.Assumed, p.Object, "a rollout under way starts from its first node, so its figures are upper bounds")
	} else if p.Status.Stale {
		b.doubt(name, Doubt{
			Why:    "the pool has an edit that its status does not reflect yet",
			Supply: "dump it again once the operator has reacted, or give this dump as --after and an older one before it",
		})
	}
}

// hashed holds the built-in inputs that can start a rollout.
var hashed = func() map[string]bool {
	names := map[string]bool{}
	for _, input := range spec.BuiltinInputs() {
		names[input.Name] = input.Feeds != 0
	}
	return names
}()

func mayRoll(change *document.Change) bool {
	return change.Release != noRelease || slices.ContainsFunc(change.Set, func(v spec.Value) bool { return hashed[v.Name] })
}

// laterStatus adds to a pool's edit the rollout that only the second dump's status
// shows, as after an operator upgrade. If edited is true, other changes may explain it.
func (b *builder) laterStatus(name string, p pair[dump.Pool], edit *document.Change, edited bool) {
	was, is := p.before.Status, p.after.Status
	config, template := is.UpdatingConfig && !was.UpdatingConfig, is.UpdatingTemplate && !was.UpdatingTemplate
	if edited = edited || mayRoll(edit) || b.Underway[name]; !edited && (config || template) {
		input := "config"
		if !config {
			input = "platform_config"
		}
		edit.Set, b.Underway[name] = edit.Set.With(input, "next"), true
		b.note(dump.Assumed, p.after.Object, "the dump does not say what an update under way changes, so it is put down to %s", input)
		return
	}
	var sign string
	for _, mark := range slices.Sorted(maps.Keys(p.after.Marks)) {
		if was.Shown && is.Shown && p.after.Marks[mark] != "" && p.before.Marks[mark] != p.after.Marks[mark] {
			sign = "the annotation " + mark
		}
	}
	if was.Shown && is.Shown && p.before.CanonicalImages() != p.after.CanonicalImages() {
		sign = "the annotation canonical-data-plane-images"
	}
	if config || template || is.UpdatingVersion && !was.UpdatingVersion || was.Shown && is.Running != noRelease && is.Running != was.Running {
		sign = "the status"
	}
	if sign != "" {
		b.doubt(name, Doubt{
			Why:    sign + " in the second dump tells of a rollout that no edit explains",
			Supply: "set in --change the input that moved, such as manifest_rendering for an operator upgrade",
		})
	}
}

// halted doubts a pool that the operator cannot act on. The dump shows neither
// what is queued behind the fault, nor whether a change cures it.
func (b *builder) halted(name string, p pair[dump.Pool]) {
	latest := p.after.Status
	if !latest.Shown {
		latest = p.before.Status
	}
	if latest.Halted != "" && b.Account(name).Halted == "" {
		b.doubt(name, Doubt{
			Decisive: true,
			Why:      fmt.Sprintf("the pool's status has %s, which holds back any rollout; the figures are for a healthy pool", latest.Halted),
			Supply:   "mend what the condition's message names and dump again; if the change is the cure, take the condition out of the dump",
		})
	}
}
