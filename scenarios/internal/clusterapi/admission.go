package clusterapi

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// checkAdmission follows the MachineDeployment's webhook, and the rules of the ClusterClass's that bear on one pool.
func (u *update) checkAdmission() {
	before, after := u.before, u.after
	if before == after && !u.created || u.deleted {
		return
	}
	noRoom := func(p *pool) bool {
		r := reader{fields: p.fields}
		return r.text(pathStrategy) != "OnDelete" && r.text(pathSurge) == "0" && r.amount(pathUnavailable, api.Amount{}) == api.Amount{}
	}
	const inner = "spec.template.spec.clusterName"
	switch {
	case before.cluster != after.cluster:
		u.refuse("spec.clusterName is immutable")
	case before.fields.text(inner) != after.fields.text(inner) && after.fields.has(inner) && after.fields.text(inner) != after.cluster.name:
		u.refuse(inner + " must be the same as spec.clusterName")
	case noRoom(after) && (u.created || !noRoom(before)):
		u.refuse("maxSurge and maxUnavailable cannot both be 0")
	case after.entry != nil:
		u.checkClass()
	}
}

func (u *update) checkClass() {
	was, is := u.before.entry, u.after.entry
	old, updated := was.template(infrastructure), is.template(infrastructure)
	stored, edited := was.dump.objects[updated], is.dump.objects[updated]
	otherKind := old.kind != "" && updated.kind != "" && old.kind != updated.kind
	switch {
	case is.class != nil && len(is.worker) == 0 && len(was.worker) > 0:
		u.refuse(fmt.Sprintf("%s has no worker class of the name that the entry gives", u.show(is.class)))
	case otherKind && was.className == is.className:
		u.refuse("the kind of a worker class's infrastructure template cannot change")
	case otherKind:
		u.account().Halted = "the new worker class has another kind of infrastructure template, which the topology does not reconcile"
		u.account().Condition = "TopologyReconciled=False"
	case stored != nil && edited != nil && refusesEdits(stored, edited):
		from, to := flatten(stored, stored.Get("spec"), "spec"), flatten(edited, edited.Get("spec"), "spec")
		for _, path := range differing(from, to) {
			u.edit("", from[path], to[path])
		}
		u.refuse(fmt.Sprintf("the spec of %s is immutable; give the edited template a new name, and refer to that in the class", u.show(edited)))
	case is.class != nil && is.class.annotation(pausedAnnotation) != nil && is.class != was.class:
		u.doubt(forecast.Doubt{
			Decisive: true, Why: u.show(is.class).String() + " is paused, so its Clusters may not follow it",
			Supply: "plan the edit without the class's paused annotation",
		})
	}
}

// clusterRefusal follows the Cluster's webhook. It is empty if that would accept the later Cluster.
func (b *builder) clusterRefusal(was, is *object, pools []*update) string {
	switch {
	case was == nil || is == nil || was == is:
		return ""
	case hasTopology(was) && !hasTopology(is):
		return "spec.topology cannot be removed from a Cluster"
	case !hasTopology(is):
		return ""
	case !hasTopology(was) && is.annotation("unsafe.topology."+group+"/disable-update-class-name-check") == nil:
		return "spec.topology cannot be added to a Cluster"
	case concurrencyOf(is) < 1:
		return "the annotation " + concurrencyAnnotation + " must be a number of at least 1"
	case is.annotation("unsafe.topology."+group+"/disable-update-version-check") != nil:
		return ""
	}
	return versionRefusal(b.before.topology(was), b.after.topology(is), pools)
}

// versionRefusal follows validateTopologyVersionUpdate.
func versionRefusal(was, is *topology, pools []*update) string {
	from, to := releaseOf(was.version()), releaseOf(is.version())
	listed := items(is.classAt("kubernetesVersions"))
	stable := func(r api.Release) api.Release { return api.Release{Major: r.Major, Minor: r.Minor, Patch: r.Patch} }
	switch {
	case from == noRelease || to == noRelease || from == to:
		return ""
	case stable(to).Compare(stable(from)) < 0:
		return fmt.Sprintf("spec.topology.version cannot be lowered from %s to %s", was.version(), is.version())
	case to.Minor > from.Minor+1 && is.class != nil && !is.chainsUpgrades():
		return fmt.Sprintf("spec.topology.version cannot skip a minor version, from %s to %s", was.version(), is.version())
	case len(listed) > 0 && !slices.ContainsFunc(listed, func(n *tree.Node) bool { return n.Text == is.version() }):
		return fmt.Sprintf("%s is not among the kubernetesVersions of the ClusterClass", is.version())
	}
	for _, u := range pools {
		if u.created || u.before.entry == nil || u.before.deployment == nil {
			continue
		}
		for _, o := range append(u.before.activeSets(), u.before.deployment) {
			if withV(o.text(pathVersion)) != was.version() {
				return fmt.Sprintf("spec.topology.version cannot change until %s has reached every MachineDeployment", was.version())
			}
		}
	}
	return ""
}

// chainsUpgrades reports whether the class can take a cluster through several minor versions.
func (t *topology) chainsUpgrades() bool {
	return len(items(t.classAt("kubernetesVersions"))) > 0 || t.classAt("upgrade.external.generateUpgradePlanExtension") != nil
}

// concurrencyOf is below one if the annotation is not valid.
func concurrencyOf(cluster *object) int {
	written := withDefaults(manifest.TextOf(cluster.annotation(concurrencyAnnotation)))
	if written == "" || unfilled(written) {
		return 1
	}
	n, _ := strconv.Atoi(written) // zero if it is no number
	return n
}
