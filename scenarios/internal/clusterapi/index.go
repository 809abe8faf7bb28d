package clusterapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// An index finds the objects of one dump.
type index struct {
	objects map[key]*object
	kinds   map[string]bool
	// sets holds MachineSets by their MachineDeployment, and checks MachineHealthChecks by their Cluster.
	sets, checks map[key][]*object
	// owned holds the MachineDeployments that topologies made.
	owned map[poolKey]*object
}

func newIndex(objects []*object, namespace string) *index {
	x := &index{objects: map[key]*object{}, kinds: map[string]bool{}}
	for _, written := range objects {
		o := *written
		o.namespace = cmp.Or(o.namespace, namespace)
		if first := x.objects[o.key]; first == nil {
			x.objects[o.key], x.kinds[o.kind] = &o, true
		} else if manifest.Digest(first.Get("spec")) != manifest.Digest(o.Get("spec")) {
			first.ambiguous = true
		}
	}
	return x
}

// link relates the objects to each other, once all are there.
func (x *index) link() {
	x.sets, x.checks, x.owned = map[key][]*object{}, map[key][]*object{}, map[poolKey]*object{}
	for _, set := range x.all(kindSet) {
		owner := deploymentOf(set)
		x.sets[owner] = append(x.sets[owner], set)
	}
	for _, check := range x.all(kindHealthCheck) {
		cluster := clusterOf(check)
		x.checks[cluster] = append(x.checks[cluster], check)
	}
	for _, deployment := range x.all(kindDeployment) {
		if entry := deployment.label(entryLabel); entry != "" {
			x.owned[poolKey{clusterOf(deployment), entry}] = deployment
		}
	}
}

// complete takes from an earlier dump what this one was not asked for: each kind that it lacks altogether,
// and the objects whose absence deletes no pool.
func (x *index) complete(earlier *index) {
	for k, o := range earlier.objects {
		deletesPools := k.kind == kindCluster && hasTopology(o) || k.kind == kindDeployment && standsAlone(o)
		if x.objects[k] == nil && (!x.kinds[k.kind] || !deletesPools && k.kind != kindHealthCheck) {
			x.objects[k] = o
		}
	}
	maps.DeleteFunc(x.objects, func(k key, o *object) bool { // a topology's MachineDeployments go with their Cluster
		return k.kind == kindDeployment && !standsAlone(o) && earlier.objects[clusterOf(o)] != nil && x.objects[clusterOf(o)] == nil
	})
}

// all returns the objects of a kind, in order.
func (x *index) all(kind string) (found []*object) {
	for k, o := range x.objects {
		if k.kind == kind {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return a.compare(b.key) })
	return found
}

// hasTemplates reports whether the dump's own files hold templates of a role.
func (x *index) hasTemplates(r role) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(x.kinds)), func(kind string) bool { return strings.HasSuffix(kind, r.suffix) })
}

func clusterOf(o *object) key { return key{kindCluster, o.namespace, o.text("spec.clusterName")} }

// deploymentOf has no name for a MachineSet that stands alone.
func deploymentOf(set *object) key {
	name := set.label(deploymentLabel)
	for _, owner := range manifest.Items(set.Node, "metadata.ownerReferences") {
		if manifest.Text(owner, "kind") == kindDeployment {
			name = manifest.Text(owner, "name")
		}
	}
	return key{kindDeployment, set.namespace, name}
}

// impliedNamespace is that of the objects which name none. It is the one in which
// the dumps have their namesakes, so that a manifest meets its live object, or a class its Clusters.
func impliedNamespace(objects []*object) string {
	bare := map[key]bool{}
	for _, o := range objects {
		if o.namespace == "" {
			bare[o.key] = true
		}
	}
	namespaces := map[string]bool{}
	for _, o := range objects {
		class := key{kind: kindClass, name: cmp.Or(o.text("spec.topology.classRef.name"), o.text("spec.topology.class"))}
		if o.namespace != "" && (bare[key{kind: o.kind, name: o.name}] || bare[class]) {
			namespaces[o.namespace] = true
		}
	}
	if all := slices.Collect(maps.Keys(namespaces)); len(all) == 1 {
		return all[0]
	}
	return "default"
}
