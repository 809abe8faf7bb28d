package clusterapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

type builder struct {
	*forecast.Forecast
	before, after *index // the same, if there is only one
	// now is when the plan applies, and dumped the first dump's newest timestamp. Either may be zero.
	now, dumped time.Time
	// nowIsBound is true if now comes from timestamps, which show only that the real time is no earlier.
	nowIsBound bool
	// editedParts holds, by namespace, a ClusterClass or template that differs between the dumps.
	editedParts map[string]*object
	redactor    *dump.Redactor
}

// Extend adds the clusters of before, and its differences from after unless that is nil. A zero now means that none was given.
func Extend(f *forecast.Forecast, before, after *Dump, now time.Time) {
	after = cmp.Or(after, before)
	f.Notes = slices.Concat(f.Notes, before.notes, after.notes)
	if len(before.objects)+len(after.objects) == 0 {
		return
	}
	b := &builder{Forecast: f, now: now, dumped: before.newest, editedParts: map[string]*object{}, redactor: before.redactor}
	if now.IsZero() {
		b.now, b.nowIsBound = slices.MaxFunc([]time.Time{before.newest, after.newest}, time.Time.Compare), true
		if b.now.After(f.Start) {
			f.Start = b.now.UTC()
		}
	}
	namespace := impliedNamespace(slices.Concat(before.objects, after.objects))
	b.before = newIndex(before.objects, namespace)
	b.after = b.before
	if after != before {
		b.after = newIndex(after.objects, namespace)
		b.after.complete(b.before)
		b.after.link()
	}
	b.before.link()
	b.checkObjects()

	members := b.members()
	for _, k := range slices.SortedFunc(maps.Keys(members), key.compare) {
		b.cluster(k, members[k])
	}
}

// members pairs the pools of both dumps, by cluster. They are in the later dump's order, which an upgrade follows.
func (b *builder) members() map[key][]*update {
	members := map[key][]*update{}
	for _, cluster := range b.before.all(kindCluster) {
		members[cluster.key] = nil
	}
	earlier, all := map[poolKey]*pool{}, b.before.pools()
	for _, p := range all {
		earlier[p.identity()] = p
	}
	add := func(before, after *pool) {
		u := &update{builder: b, before: cmp.Or(before, after), after: cmp.Or(after, before), created: before == nil}
		u.deleted = after == nil || after.deleting()
		members[u.before.cluster] = append(members[u.before.cluster], u)
	}
	for _, p := range b.after.pools() {
		add(earlier[p.identity()], p)
		delete(earlier, p.identity())
	}
	for _, p := range all {
		if earlier[p.identity()] != nil {
			add(p, nil)
		}
	}
	return members
}

// checkObjects tells of the objects that no pool accounts for.
func (b *builder) checkObjects() {
	for _, k := range slices.SortedFunc(maps.Keys(b.after.objects), key.compare) {
		o, old := b.after.objects[k], b.before.objects[k]
		if o.ambiguous || old != nil && old.ambiguous {
			b.note(dump.Warning, o, "is there twice with different contents; give a later dump as --after, and import each management cluster by itself")
			b.gap(b.show(o).String()+" is in a dump twice, with different contents", "keep one of them")
		}
		if hasPlaceholder(o.Get("spec")) {
			b.note(dump.Assumed, nil, `each unfilled ${VARIABLE} has the same value in both dumps, or its default; "clusterctl generate" fills them`)
		}
		edited := old != nil && manifest.Digest(old.Get("spec")) != manifest.Digest(o.Get("spec"))
		if edited && (k.kind == kindClass || strings.HasSuffix(k.kind, "Template")) {
			b.editedParts[k.namespace] = o
		}
		switch {
		case k.kind == kindSet && deploymentOf(o).name == "":
			b.note(dump.Ignored, o, "MachineSets that no MachineDeployment owns") // package unplanned tells of their edits
		case edited && refusesEdits(old, o):
			b.note(dump.Warning, o, "is edited in place, which its provider refuses; give the edited template a new name, and refer to that")
		}
	}
	if b.before.kinds[kindDeployment] && !b.after.kinds[kindDeployment] && slices.ContainsFunc(b.before.all(kindDeployment), standsAlone) {
		b.note(dump.Warning, nil, "the second dump has no MachineDeployment, so they are taken as unchanged")
	}
}

func standsAlone(deployment *object) bool { return deployment.label(entryLabel) == "" }

func hasPlaceholder(n *tree.Node) bool {
	// Scripts in bootstrap templates have shell variables of the same form, so only short values count.
	return n != nil && (!strings.ContainsAny(n.Text, " \n") && unfilled(n.Text) || slices.ContainsFunc(n.Items, hasPlaceholder))
}

// show returns an object's name as the user may see it.
func (b *builder) show(o *object) dump.Object {
	shown := b.showKey(o.key)
	shown.Place = o.Place
	return shown
}

func (b *builder) showKey(k key) dump.Object {
	return dump.Object{Kind: k.kind, ID: dump.ID{Namespace: b.redactor.Alias("namespace", k.namespace), Name: b.redactor.Alias(k.kind, k.name)}}
}

func (b *builder) clusterName(k key) string {
	shown := b.showKey(k)
	return shown.Namespace + "." + shown.Name
}

// privatePart matches the parts of a path that users name: keys of lists, labels and annotations.
var privatePart = lazy.Regexp(`\[[^\]]*\]|\.(labels|annotations|matchLabels|\w*[tT]ags)\..*`)

func (b *builder) showPath(path string) string {
	if b.redactor == nil {
		return path
	}
	return privatePart().ReplaceAllStringFunc(path, func(part string) string {
		if part[0] == '[' {
			return "[" + b.redactor.Alias("name", part) + "]"
		}
		parent, _, _ := strings.Cut(part[1:], ".")
		return "." + parent
	})
}

// note takes a nil object for a remark on the whole dump.
func (b *builder) note(level dump.Level, o *object, format string, args ...any) {
	n := dump.Note{Level: level, Text: fmt.Sprintf(format, args...)}
	if o != nil {
		n.Object = b.show(o)
	}
	b.Notes = append(b.Notes, n)
}

func (b *builder) gap(why, supply string) {
	b.Gaps = append(b.Gaps, forecast.Gap{Why: why, Supply: supply})
}
