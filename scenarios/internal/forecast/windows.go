package forecast

import (
	"cmp"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
)

func (b *builder) windows() {
	byCluster := map[dump.ID][]dump.ID{}
	for _, id := range sortedIDs(b.before.Sets, b.after.Sets) {
		set := cmp.Or(b.before.Sets[id], b.after.Sets[id])
		byCluster[set.Cluster] = append(byCluster[set.Cluster], id)
	}
	for _, cluster := range sortedIDs(byCluster) {
		w := document.Windows{Name: clusterName(cluster)}
		for _, id := range byCluster[cluster] {
			b.windowsSet(&w, b.before.Sets[id], b.after.Sets[id])
		}
		if len(w.Sets) > 0 {
			b.Document.Windows = append(b.Document.Windows, w)
		}
	}
	switch windows := b.Document.Windows; {
	case b.before.BYOH == 0:
	case len(windows) == 1:
		windows[0].BYOH = b.before.BYOH
	default:
		b.Document.Windows = append(windows, document.Windows{Name: "windows", BYOH: b.before.BYOH})
	}
	for _, w := range b.Document.Windows {
		if w.BYOH > 0 {
			b.Nodes[w.Name+"/"+spec.BYOHSet] = dump.WindowsNode(nil)
		}
	}
	if b.compared() && len(b.Document.Windows) > 0 {
		b.windowsEdits()
	}
}

// windowsEdits compares WMCO's Secrets. A dump is of one cluster, so they are for all its sets.
func (b *builder) windowsEdits() {
	var set document.Values
	for _, s := range []struct{ secret, input, old, updated string }{
		{"cloud-private-key", api.InputWindowsKey, b.before.WindowsKey, b.after.WindowsKey},
		{"windows-user-data", api.InputWindowsUserData, b.before.WindowsUserData, b.after.WindowsUserData},
	} {
		if s.old == "" || s.updated == "" {
			b.note(dump.Assumed, dump.Object{}, "WMCO's Secret %s is not in both dumps, and has not changed; if it has, set %s in a change", s.secret, s.input)
		} else if s.old != s.updated && set == nil { // a new key explains new user data
			set = set.With(s.input, s.updated)
		}
	}
	for _, w := range b.Document.Windows {
		if set != nil {
			change := document.Change{Set: set}
			change.Clusters = w.Name
			b.edits = append(b.edits, change)
		}
	}
	if b.after.BYOH != 0 && b.after.BYOH != b.before.BYOH {
		b.note(dump.Assumed, dump.Object{}, "the BYOH instances are those of the first dump, although the second has others")
	}
}

// windowsSet gives a set that only one dump has no replicas in the other.
func (b *builder) windowsSet(w *document.Windows, before, after *dump.WindowsSet) {
	o := cmp.Or(before, after).Object
	name := w.Name + "/" + o.Name
	b.Nodes[name] = cmp.Or(before, after).Node
	before, after = cmp.Or(before, &dump.WindowsSet{}), cmp.Or(after, &dump.WindowsSet{})
	if problem := cmp.Or(before.Problem, after.Problem); problem != nil {
		b.leftOut(name, o, problem)
		return
	}
	labels := b.Labels(b.before.Redactor(), o, before.Labels, after.Labels)
	w.Sets = append(w.Sets, spec.WindowsSet{Name: o.Name, Replicas: before.Replicas, Labels: labels})
	if before.Template != "" && after.Template != "" && before.Template != after.Template {
		b.note(dump.Assumed, o, "an edit to a Windows set's template reaches only new machines, as the Machine API replaces none for it")
	}
	if after.Replicas != before.Replicas {
		var change document.Change
		change.Pools, change.Edit.Replicas = name, &after.Replicas
		b.edits = append(b.edits, change)
	}
}
