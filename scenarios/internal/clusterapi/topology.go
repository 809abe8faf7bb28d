package clusterapi

import (
	"cmp"
	"maps"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const (
	pathDefer             = pathAnnotations + "topology." + group + "/defer-upgrade"
	pathHold              = pathAnnotations + "topology." + group + "/hold-upgrade-sequence"
	concurrencyAnnotation = "topology." + group + "/upgrade-concurrency"
)

// A topology is a Cluster with its ClusterClass.
type topology struct {
	dump     *index
	cluster  *object
	classKey key
	class    *object // nil if the dump lacks it
}

func hasTopology(cluster *object) bool {
	return cluster != nil && manifest.At(cluster.Node, "spec.topology") != nil
}

func (x *index) topology(cluster *object) *topology {
	t := manifest.At(cluster.Node, "spec.topology")
	k := key{
		kindClass, cmp.Or(manifest.Text(t, "classRef.namespace"), manifest.Text(t, "classNamespace"), cluster.namespace),
		cmp.Or(manifest.Text(t, "classRef.name"), manifest.Text(t, "class")),
	}
	return &topology{x, cluster, k, x.objects[k]}
}

func (t *topology) version() string { return withV(t.cluster.text("spec.topology.version")) }

// classAt returns part of the class's spec, or nil.
func (t *topology) classAt(path string) *tree.Node {
	if t.class == nil {
		return nil
	}
	return manifest.At(t.class.Node, "spec."+path)
}

// named returns the item of a list that has a name under a key. The list may be nil.
func named(list *tree.Node, key, name string) *tree.Node {
	for _, item := range items(list) {
		if manifest.Text(item, key) == name {
			return item
		}
	}
	return nil
}

func items(list *tree.Node) []*tree.Node {
	if list == nil {
		return nil
	}
	return list.Items
}

// An entry is one of a topology's MachineDeployments.
type entry struct {
	*topology
	node      *tree.Node
	path      string // in the Cluster
	className string
	worker    fields // its class, which is empty if the dump lacks that
	// deferred follows isMachineDeploymentDeferred.
	deferred bool
}

func (e *entry) template(r role) key {
	return key{e.worker.text(r.class + ".kind"), e.classKey.namespace, e.worker.text(r.class + ".name")}
}

// workerMoves follows the conversion of a worker class or an entry to v1beta2.
var workerMoves = []move{
	{"template.metadata", "metadata"},
	{"template.bootstrap.ref", bootstrap.class},
	{"template.infrastructure.ref", infrastructure.class},
	{"strategy.rollingUpdate.deletePolicy", "deletion.order"},
	{"strategy.remediation", "healthCheck.remediation"},
	{"strategy", "rollout.strategy"},
	{"machineHealthCheck", "healthCheck"},
	{"namingStrategy", "naming"},
	{"nodeDrainTimeout", "deletion.nodeDrainTimeoutSeconds"},
	{"nodeVolumeDetachTimeout", "deletion.nodeVolumeDetachTimeoutSeconds"},
	{"nodeDeletionTimeout", "deletion.nodeDeletionTimeoutSeconds"},
}

// entryMoves says where computeMachineDeployment puts the values of a class or an entry.
var entryMoves = []move{
	{"replicas", pathReplicas},
	{"rollout", "spec.rollout"},
	{"failureDomain", pathFailureDomain},
	{"deletion.order", "spec.deletion.order"},
	{"deletion", "spec.template.spec.deletion"},
	{"healthCheck.remediation.maxInFlight", "spec.remediation.maxInFlight"},
	{"minReadySeconds", "spec.template.spec.minReadySeconds"},
	{"readinessGates", "spec.template.spec.readinessGates"},
	{"taints", "spec.template.spec.taints"},
}

func workerFields(o *object, n *tree.Node, path string) fields {
	f := flatten(o, n, path)
	if n != nil && o.beta1() {
		f = f.moved(workerMoves).moved(healthCheckMoves)
	}
	return f.moved(entryMoves)
}

// entries returns the pools of a Cluster's topology.
func (x *index) entries(cluster *object) (all []*pool) {
	t, held := x.topology(cluster), false
	for _, n := range manifest.Items(cluster.Node, "spec.topology.workers.machineDeployments") {
		name := manifest.Text(n, "name")
		e := &entry{topology: t, node: n, path: "spec.topology.workers.machineDeployments[" + name + "]", className: manifest.Text(n, "class")}
		e.worker = workerFields(t.class, named(t.classAt("workers.machineDeployments"), "class", e.className),
			"spec.workers.machineDeployments["+e.className+"]")
		own := workerFields(cluster, n, e.path)
		held = held || own.has(pathHold)
		e.deferred = held || own.has(pathDefer)

		p := &pool{poolKey: poolKey{cluster.key, name}, dump: x, source: cluster, entry: e, fields: overlay(e.worker, own)}
		p.fields[pathVersion] = field{in: cluster, path: "spec.topology.version"}.with(t.version())
		if p.deployment = x.owned[p.poolKey]; p.deployment != nil {
			// The topology leaves alone the fields that it does not set.
			for path, value := range deploymentFields(p.deployment).only(pathReplicas, pathRolloutAfter) {
				p.fields[path] = cmp.Or(p.fields[path], value)
			}
		}
		all = append(all, p)
	}
	return all
}

// overlay puts an entry's values over its class's. Its rollout and its health check replace the class's whole.
func overlay(class, own fields) fields {
	f := maps.Clone(class)
	f.remove(pathDefer, pathHold) // they count only on an entry
	if own.hasBelow("spec.rollout") {
		f.remove("spec.rollout")
	}
	if own.hasBelow("healthCheck.checks") || own.hasBelow("healthCheck.remediation") {
		f.remove("healthCheck")
	}
	maps.Copy(f, own)
	// These reach machines only through the templates, if at all.
	f.remove("name", "class", "naming", "variables", infrastructure.class, bootstrap.class)
	return f.normalize()
}

// matchesClass follows matchesSelector, which knows a star at either end of a name.
func matchesClass(pattern, class string) bool {
	suffix, anyStart := strings.CutPrefix(pattern, "*")
	prefix, anyEnd := strings.CutSuffix(pattern, "*")
	return pattern == class || anyStart && strings.HasSuffix(class, suffix) || anyEnd && strings.HasPrefix(class, prefix)
}
