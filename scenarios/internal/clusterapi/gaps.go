package clusterapi

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// knownClusterFields holds the fields of a Cluster that have a rule, or from which no machine is made anew.
var knownClusterFields = []string{
	"paused", "clusterNetwork", "controlPlaneEndpoint", "controlPlaneRef", "infrastructureRef", "availabilityGates",
	"topology.class", "topology.classNamespace", "topology.classRef", "topology.version", "topology.variables", "topology.controlPlane",
	"topology.workers.machineDeployments", "topology.workers.machinePools",
	"topology.rolloutAfter", // v1beta1 has it, with no function
}

// findGaps tells of the edits of a Cluster that may replace nodes outside its MachineDeployments.
func (b *builder) findGaps(was, is *object) {
	const supply = "check that rollout by other means; only MachineDeployments are planned"
	from, to := flatten(was, was.Get("spec"), "spec"), flatten(is, is.Get("spec"), "spec")
	for _, path := range differing(from, to) {
		// A topology fills in the reference, so a live Cluster has one and its manifest does not.
		replaced := (path == "controlPlaneRef.name" || path == "controlPlaneRef.kind") && from.has(path) && to.has(path)
		if replaced || !within(path, knownClusterFields...) {
			b.gap(fmt.Sprintf("%s of %s differs, and its effect on nodes is not modelled", b.showPath("spec."+path), b.show(is)), "try the edit on a canary")
		}
	}
	if !hasTopology(was) || !hasTopology(is) {
		return
	}
	old, updated := b.before.topology(was), b.after.topology(is)
	report := func(what string, from, to fields) {
		if paths := differing(from, to); len(paths) > 0 {
			at := cmp.Or(to[paths[0]], from[paths[0]])
			b.gap(fmt.Sprintf("%s of %s may roll, since %s of %s differs", what, b.show(is), b.showPath(at.path), b.show(at.in)), supply)
		}
	}
	report("the control plane", old.controlPlaneSources(), updated.controlPlaneSources())
	report("the machine pools", old.machinePoolSources(), updated.machinePoolSources())
}

// sources returns what decides the machines of a target, given its part of the class and the paths of its references there.
func (t *topology) sources(to target, class fields, refs ...string) fields {
	all := fields{"0 version": field{in: t.cluster, path: "spec.topology.version"}.with(t.version())} // it sorts first
	for _, ref := range refs {
		for path, f := range t.recipe(to, class, ref).sources {
			all[ref+" "+path] = f
		}
	}
	return all
}

func (t *topology) controlPlaneSources() fields {
	const path = "spec.topology.controlPlane"
	own := manifest.At(t.cluster.Node, path)
	class := flatten(t.class, t.classAt("controlPlane"), "spec.controlPlane").
		moved([]move{{"ref", "templateRef"}, {"machineInfrastructure.ref", "machineInfrastructure.templateRef"}})
	all := t.sources(target{resource: "controlPlane", node: own, path: path}, class, "templateRef", "machineInfrastructure.templateRef")
	maps.Copy(all, flatten(t.cluster, own, path).only("rollout.after"))
	return all
}

func (t *topology) machinePoolSources() fields {
	all := fields{}
	for _, n := range manifest.Items(t.cluster.Node, "spec.topology.workers.machinePools") {
		name, className := manifest.Text(n, "name"), manifest.Text(n, "class")
		to := target{"machinePoolClass", className, n, "spec.topology.workers.machinePools[" + name + "]"}
		class := workerFields(t.class, named(t.classAt("workers.machinePools"), "class", className), "spec.workers.machinePools["+className+"]")
		// A provider decides which edits replace a machine pool's nodes, so all count.
		own := overlay(class, workerFields(t.cluster, n, to.path))
		for _, part := range []fields{own, t.sources(to, class, infrastructure.class, bootstrap.class)} {
			for path, f := range part {
				all[name+" "+path] = f
			}
		}
	}
	return all
}
