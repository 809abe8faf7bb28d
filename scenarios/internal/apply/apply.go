// Package apply merges manifests over the objects of a dump as "oc apply" would, which gives a second dump.
// It holds the manifests, and sees the dump one object at a time.
package apply

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Remark is something to tell the user about an object.
type Remark struct {
	Place                 tree.Place
	Kind, Namespace, Name string
	Text                  string // it names no object
	// Supply is empty for an assumption. Otherwise the object's fate is unknown, and this says how to settle it.
	Supply string
}

// A name is an object's identity, but for its namespace.
type name struct{ group, kind, name string }

func nameOf(n *tree.Node) name {
	return name{manifest.Group(n), strings.ToLower(manifest.Text(n, "kind")), manifest.Text(n, "metadata.name")}
}

func namespaceOf(n *tree.Node) string { return manifest.Text(n, "metadata.namespace") }

// A Set is manifests to apply. Give it them all with [Set.Add], then the dump with [Set.Over], and then call [Set.Finish].
type Set struct {
	Remarks []Remark

	emit      func(*tree.Node)
	names     []name // in the order of their first manifests
	manifests map[name][]*tree.Node
	// live holds the dump's objects that share a name with a manifest. Which namespace a manifest
	// means may turn on all of them.
	live map[name][]*tree.Node
	// fleetNamespaces holds those in which the dump has clusters or pools.
	fleetNamespaces map[string]bool
}

// New returns an empty set, which calls emit with each object of the second dump.
func New(emit func(*tree.Node)) *Set {
	return &Set{emit: emit, manifests: map[name][]*tree.Node{}, live: map[name][]*tree.Node{}, fleetNamespaces: map[string]bool{}}
}

// Add takes a manifest, which may hold nulls.
func (s *Set) Add(n *tree.Node) {
	id := nameOf(n)
	if id.name == "" {
		s.remark(n, "has no metadata.name, and is not applied", "give it a name")
		return
	}
	if s.manifests[id] == nil {
		s.names = append(s.names, id)
	}
	s.manifests[id] = append(s.manifests[id], n)
}

// Empty reports whether there is nothing to apply.
func (s *Set) Empty() bool { return len(s.names) == 0 }

// Over takes an object of the dump, and leaves it unchanged.
func (s *Set) Over(n *tree.Node) {
	id := nameOf(n)
	if fleetKinds[id.kind+"."+id.group] {
		s.fleetNamespaces[namespaceOf(n)] = true
	}
	if s.manifests[id] == nil {
		s.emit(n.Clone())
	} else {
		s.live[id] = append(s.live[id], n.Clone())
	}
}

// Finish emits the objects that manifests change or create.
func (s *Set) Finish() {
	usual := s.usualNamespace()
	for _, id := range s.names {
		byNamespace := map[string][]*tree.Node{}
		var namespaces []string
		for _, m := range s.manifests[id] {
			if namespace, known := s.namespaceFor(m, usual); known {
				key := cmp.Or(namespace, "default")
				byNamespace[key], namespaces = append(byNamespace[key], m), append(namespaces, namespace)
			}
		}
		applied := map[string]bool{}
		for _, live := range s.live[id] {
			key := cmp.Or(namespaceOf(live), "default")
			applied[key] = true
			s.emit(s.update(live, byNamespace[key]))
		}
		for _, namespace := range namespaces {
			if key := cmp.Or(namespace, "default"); !applied[key] {
				applied[key] = true
				s.emit(create(namespace, byNamespace[key]))
			}
		}
	}
}

// create needs only the last of an object's manifests, since each removes what the one before it set.
func create(namespace string, manifests []*tree.Node) *tree.Node {
	n := withoutNulls(intent(manifests[len(manifests)-1]))
	if namespace != "" {
		putAt(n, "metadata.namespace", scalar(n, namespace))
	}
	StoreSecret(n)
	return n
}

// update applies manifests to an object in turn.
func (s *Set) update(live *tree.Node, manifests []*tree.Node) *tree.Node {
	last, spec := lastApplied(live), manifest.Digest(live.Get("spec"))
	for i, m := range manifests {
		wanted := intent(m)
		if i > 0 && manifest.Digest(wanted) != manifest.Digest(last) {
			s.remark(live, "an object with several manifests gets each in turn, so the last wins", "")
		}
		merged := mergeVersions(live, last, wanted)
		switch {
		case merged == nil:
			s.remark(live, fmt.Sprintf("is %s in the dump and %s in its manifest, and the two cannot be compared",
				manifest.Text(live, "apiVersion"), manifest.Text(m, "apiVersion")),
				`dump it in the manifest's version, as in "kubectl get KIND.VERSION.GROUP"`)
			continue
		case sameVersion(live, m) && covers(m.Get("spec"), merged.Get("spec")) && covers(m.Get("data"), merged.Get("data")):
		case sameVersion(live, m) && isLaterState(m, live):
			s.remark(live, "lacks fields in the API server's output that applying that output would not remove",
				"put the output in a copy of the dump in place of the object, and give that as --after")
		case last == nil:
			s.remark(live, "fields that a manifest leaves out stay, where the dump has no last-applied annotation; "+
				"server-side apply and Helm may remove them", "")
		}
		live, last = merged, wanted
		StoreSecret(live)
	}
	if g := generation(live); g > 0 && manifest.Digest(live.Get("spec")) != spec {
		putAt(live, "metadata.generation", scalar(live, strconv.Itoa(g+1))) // so its status is of the old spec
	}
	return live
}

func sameVersion(a, b *tree.Node) bool {
	return manifest.Text(a, "apiVersion") == manifest.Text(b, "apiVersion")
}

// isLaterState reports whether the API server made a manifest, by editing this very object.
func isLaterState(m, live *tree.Node) bool {
	uid := manifest.Text(m, "metadata.uid")
	return uid != "" && uid == manifest.Text(live, "metadata.uid") && generation(m) > generation(live)
}

// mergeVersions returns a merged copy of live in its own API version, or nil if the versions stand in the way.
// Like kubectl, it merges in the version of the manifest.
func mergeVersions(live, last, wanted *tree.Node) *tree.Node {
	if sameVersion(live, wanted) {
		return merge(live.Clone(), last, wanted)
	}
	version := manifest.Text(live, "apiVersion")
	if converted := live.Clone(); convert(converted, manifest.Text(wanted, "apiVersion")) {
		if converted = merge(converted, last, wanted); convert(converted, version) {
			return converted
		}
	}
	// With no conversion at hand, only a spec that stays as it is can be planned.
	merged := merge(live.Clone(), last, wanted)
	sameSpec := func(a, b *tree.Node) bool { return manifest.Digest(a.Get("spec")) == manifest.Digest(b.Get("spec")) }
	nothingDropped := last == nil || covers(wanted.Get("spec"), last.Get("spec"))
	if !nothingDropped || !sameSpec(merged, live) && (!sameVersion(last, wanted) || !sameSpec(last, wanted)) {
		return nil
	}
	put(merged, "apiVersion", scalar(live, version))
	if spec := live.Get("spec"); spec != nil {
		put(merged, "spec", spec)
	}
	return merged
}

func (s *Set) remark(n *tree.Node, text, supply string) {
	s.Remarks = append(s.Remarks, Remark{n.Place, manifest.Text(n, "kind"), namespaceOf(n), manifest.Text(n, "metadata.name"), text, supply})
}
