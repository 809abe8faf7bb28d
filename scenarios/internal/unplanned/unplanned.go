// Package unplanned keeps watch on the objects that no reader plans, so that a change
// which could roll nodes is never passed over in silence.
package unplanned

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

type key struct{ kind, group, namespace, name string }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.group, other.group),
		cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name))
}

type object struct {
	bearing bearing
	digest  string
	refers  []key
}

// A Dump holds digests of the objects that are not planned.
type Dump struct {
	objects  map[key]object
	bearings map[[2]string]bearing // by kind and group, since patterns are slow
	redactor *dump.Redactor
}

// New returns an empty dump. The redactor may be nil.
func New(redactor *dump.Redactor) *Dump {
	return &Dump{map[key]object{}, map[[2]string]bearing{}, redactor}
}

func (d *Dump) bearingOfKind(kind, group string) bearing {
	b, known := d.bearings[[2]string{kind, group}]
	if !known {
		b = bearingOfKind(kind, group)
		d.bearings[[2]string{kind, group}] = b
	}
	return b
}

// Watch looks at an object, and leaves it unchanged. It must come before the readers, which take objects apart.
func (d *Dump) Watch(n *tree.Node) {
	k := key{kind: manifest.Text(n, "kind"), group: manifest.Group(n)}
	b := d.bearingOf(n, k.kind, k.group)
	if b == none {
		return
	}
	k.namespace, k.name = manifest.Text(n, "metadata.namespace"), manifest.Text(n, "metadata.name")
	o := object{bearing: b, digest: digest(n)}
	if b == mayRoll {
		o.refers = references(n.Get("spec"), k.namespace)
	}
	if earlier, twice := d.objects[k]; twice && earlier.digest != o.digest {
		o.digest += earlier.digest // a change to either copy counts
	}
	d.objects[k] = o
}

// steering matches the labels and annotations that pause a controller, or pick the nodes that an object is for.
var steering = lazy.Regexp(`(cluster\.x-k8s\.io|machine(configuration)?\.openshift\.io|karpenter\.[\w.]+)/`)

// digest covers what a user sets, apart from the labels and annotations of deployment tools.
func digest(n *tree.Node) string {
	content := &tree.Node{Kind: tree.Table}
	for _, item := range n.Items {
		if item.Name != "apiVersion" && item.Name != "metadata" && item.Name != "status" {
			content.Items = append(content.Items, item)
		}
	}
	var marks []string
	for _, mark := range slices.Concat(manifest.Items(n, "metadata.labels"), manifest.Items(n, "metadata.annotations")) {
		if steering().MatchString(mark.Name) && !strings.HasSuffix(mark.Name, "/conversion-data") {
			marks = append(marks, mark.Name, mark.Text)
		}
	}
	return manifest.Digest(content) + manifest.DigestText(marks...)
}

// references returns the objects that a spec names by kind and name.
func references(n *tree.Node, namespace string) (keys []key) {
	if n == nil {
		return nil
	}
	if kind, name := manifest.Text(n, "kind"), manifest.Text(n, "name"); kind != "" && name != "" {
		group := cmp.Or(manifest.Text(n, "apiGroup"), manifest.Group(n))
		keys = append(keys, key{kind, group, cmp.Or(manifest.Text(n, "namespace"), namespace), name})
	}
	for _, item := range n.Items {
		keys = append(keys, references(item, namespace)...)
	}
	return keys
}

// Extend adds a gap for each change that could roll nodes, and notes for what is only assumed not to. After may be nil.
func Extend(f *forecast.Forecast, before, after *Dump) {
	after = cmp.Or(after, before)
	all := maps.Clone(before.objects)
	maps.Copy(all, after.objects)
	referred := referredThroughout(before, after)

	type change struct{ kind, verb string }
	var order []change
	names := map[change][]string{}
	for _, k := range slices.SortedFunc(maps.Keys(all), key.compare) {
		switch b, verb := all[k].bearing, verbOf(before, after, k); {
		case b == slowsDrains:
			o := before.named(k)
			note := "a " + k.kind + " was seen and not used: drains may take longer than planned"
			if k.group == "policy" {
				note += ", or never end; --guest CLUSTER=DUMP reads the budgets of a cluster's workloads"
			}
			f.Notes = append(f.Notes, dump.Note{Level: dump.Assumed, Object: o, Text: note})
		case verb == "":
		case b == mayRoll, referred[k]:
			o := before.named(k)
			c := change{o.Kind, verb}
			if names[c] == nil {
				order = append(order, c)
			}
			names[c] = append(names[c], strings.TrimPrefix(o.ID.String(), "/"))
		case b == unheardOf:
			o := before.named(k)
			f.Notes = append(f.Notes, dump.Note{Level: dump.Assumed, Object: o, Text: "changes to objects of kind " + o.Kind + " roll no nodes"})
		}
	}
	for _, c := range order {
		f.Gaps = append(f.Gaps, forecast.Gap{
			Why:    fmt.Sprintf("%s %s %s; that could roll nodes, and is not planned", c.kind, list(names[c]), c.verb),
			Supply: supplies[c.verb],
		})
	}
}

// referredThroughout returns what objects refer to in both dumps. A reference that moves is a change of its own object.
func referredThroughout(before, after *Dump) map[key]bool {
	referred := map[key]bool{}
	for k, o := range before.objects {
		for _, target := range o.refers {
			referred[target] = referred[target] || slices.Contains(after.objects[k].refers, target)
		}
	}
	return referred
}

const (
	changes = "changes"
	appears = "is not in the first dump"
	goes    = "is not in the second dump"
)

var supplies = map[string]string{
	changes: "review that change by itself, and plan the rest without it",
	appears: "add it to the first dump if it exists; if it is new, review it by itself and plan the rest without it",
	goes:    "add it to the second dump if it stays; if it goes, review that by itself and plan the rest without it",
}

// verbOf is empty for an object that is the same in both dumps.
func verbOf(before, after *Dump, k key) string {
	old, was := before.objects[k]
	updated, is := after.objects[k]
	switch {
	case !was:
		return appears
	case !is:
		return goes
	case old.digest != updated.digest:
		return changes
	}
	return ""
}

// named gives the kind its group, since several projects have a NodePool or a MachineSet.
func (d *Dump) named(k key) dump.Object {
	kind := strings.TrimSuffix(k.kind+"."+k.group, ".")
	if d.redactor != nil && strings.Contains(k.group, ".") && !strings.HasSuffix(k.group, "k8s.io") && !strings.HasSuffix(k.group, "openshift.io") {
		kind = "other" // a private group names its owner
	}
	return dump.Object{Kind: kind, ID: dump.ID{Namespace: d.redactor.Alias("namespace", k.namespace), Name: d.redactor.Alias("object", k.name)}}
}

func list(names []string) string {
	const most = 5
	switch others := len(names) - 1; {
	case others == 0:
		return names[0]
	case others < most:
		return fmt.Sprintf("%s (like %s)", names[0], strings.Join(names[1:], ", "))
	default:
		return fmt.Sprintf("%s (like %s and %s more)", names[0], strings.Join(names[1:most], ", "), text.Number(len(names)-most))
	}
}
