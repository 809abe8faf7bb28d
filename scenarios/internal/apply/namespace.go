package apply

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A manifest with no namespace goes to that of kubectl's context, which no file shows. It is inferred from the dump.

// fleetKinds holds the kinds of cluster and pool, as "kind.group" in lower case.
var fleetKinds = map[string]bool{
	"hostedcluster.hypershift.openshift.io": true, "nodepool.hypershift.openshift.io": true,
	"cluster.cluster.x-k8s.io": true, "machinedeployment.cluster.x-k8s.io": true, "machineset.machine.openshift.io": true,
}

// namespacesOf returns those in which the dump has an object of this name.
func (s *Set) namespacesOf(id name) map[string]bool {
	namespaces := map[string]bool{}
	for _, live := range s.live[id] {
		namespaces[namespaceOf(live)] = true
	}
	return namespaces
}

// usualNamespace returns the namespaces that could be the context's: those that have every object
// which a manifest names without one. If no manifest is of that sort, they are the fleet's.
func (s *Set) usualNamespace() map[string]bool {
	var usual map[string]bool
	for _, id := range s.names {
		has := s.namespacesOf(id)
		bare := slices.ContainsFunc(s.manifests[id], func(m *tree.Node) bool { return namespaceOf(m) == "" })
		switch {
		case !bare || len(has) == 0 || has[""]: // the last may belong to no namespace at all
		case usual == nil:
			usual = has
		default:
			maps.DeleteFunc(usual, func(namespace string, _ bool) bool { return !has[namespace] })
		}
	}
	if usual == nil {
		return s.fleetNamespaces
	}
	return usual
}

// namespaceFor returns the namespace to which a manifest goes, unless that matters and cannot be told.
func (s *Set) namespaceFor(m *tree.Node, usual map[string]bool) (namespace string, known bool) {
	id := nameOf(m)
	has := s.namespacesOf(id)
	if namespace = namespaceOf(m); namespace != "" || has[""] || len(has) == 0 && !bearsOnPools(id) {
		return namespace, true
	}
	for _, candidates := range []map[string]bool{has, usual} {
		if len(candidates) == 1 {
			namespace = slices.Collect(maps.Keys(candidates))[0]
			if namespace != "" {
				placed := m.Clone()
				putAt(placed, "metadata.namespace", scalar(m, namespace))
				s.remark(placed, "a manifest with no namespace goes to the only one that fits the dump", "")
			}
			return namespace, true
		}
	}
	s.remark(m, "names no namespace, and the dump does not tell which is meant, so it is not applied",
		`set metadata.namespace, or give the output of "oc apply -n NAMESPACE --dry-run=server -o yaml"`)
	return "", false
}

// bearsOnPools reports whether a pool could be, or refer to, an object.
func bearsOnPools(id name) bool {
	return fleetKinds[id.kind+"."+id.group] || strings.HasSuffix(id.group, "cluster.x-k8s.io") ||
		id.group == "" && (id.kind == "configmap" || id.kind == "secret")
}
