package clusterapi

import (
	"cmp"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// The paths of a v1beta2 MachineDeployment that have rules of their own.
const (
	pathVersion       = "spec.template.spec.version"
	pathFailureDomain = "spec.template.spec.failureDomain"
	pathDrainTimeout  = "spec.template.spec.deletion.nodeDrainTimeoutSeconds"
	pathReplicas      = "spec.replicas"
	pathPaused        = "spec.paused"
	pathRolloutAfter  = "spec.rollout.after"
	pathStrategy      = "spec.rollout.strategy.type"
	pathSurge         = "spec.rollout.strategy.rollingUpdate.maxSurge"
	pathUnavailable   = "spec.rollout.strategy.rollingUpdate.maxUnavailable"
	pathAnnotations   = "metadata.annotations."
)

const (
	clusterLabel     = group + "/cluster-name"
	deploymentLabel  = group + "/deployment-name"
	entryLabel       = "topology." + group + "/deployment-name"
	pausedAnnotation = group + "/paused"
)

// The causes that are not inputs of package api.
const (
	causeConfig  = "config"
	causeRestart = "restart"
)

// A role is one of the two templates that a machine is made from.
type role struct {
	cause  string
	ref    string // the path of a MachineDeployment's reference
	class  string // that of a worker class's
	suffix string // of its kinds
}

var (
	infrastructure = role{api.InputInstanceType, "spec.template.spec.infrastructureRef", "infrastructure.templateRef", "MachineTemplate"}
	bootstrap      = role{causeConfig, "spec.template.spec.bootstrap.configRef", "bootstrap.templateRef", "ConfigTemplate"}
	roles          = []role{infrastructure, bootstrap}
)

// causeOf returns the input that a field feeds, if it is one that MachineTemplateUpToDate compares.
func causeOf(path string) string {
	switch {
	case path == pathVersion:
		return api.InputRelease
	case path == pathFailureDomain:
		return api.InputFailureDomain
	case within(path, infrastructure.ref):
		return infrastructure.cause
	case within(path, "spec.template.spec.bootstrap"):
		return bootstrap.cause
	}
	return ""
}

// inPlace holds what computeDesiredMS passes on without a new MachineSet, and what only governs a rollout.
var inPlace = []string{
	"metadata", "spec.template.metadata", pathReplicas, pathPaused, pathRolloutAfter, pathStrategy, pathSurge, pathUnavailable,
	"spec.remediation", "spec.deletion", "spec.machineNaming", "spec.template.spec.deletion", "spec.template.spec.minReadySeconds",
	"spec.template.spec.readinessGates", "spec.template.spec.taints", "healthCheck",
}

// deploymentMoves follows the conversion of a MachineDeployment to v1beta2.
var deploymentMoves = []move{
	{"spec.strategy.rollingUpdate.deletePolicy", "spec.deletion.order"},
	{"spec.strategy.remediation", "spec.remediation"},
	{"spec.strategy", "spec.rollout.strategy"},
	{"spec.rolloutAfter", pathRolloutAfter},
	{"spec.machineNamingStrategy", "spec.machineNaming"},
	{"spec.minReadySeconds", "spec.template.spec.minReadySeconds"},
	{"spec.template.spec.nodeDrainTimeout", pathDrainTimeout},
	{"spec.template.spec.nodeVolumeDetachTimeout", "spec.template.spec.deletion.nodeVolumeDetachTimeoutSeconds"},
	{"spec.template.spec.nodeDeletionTimeout", "spec.template.spec.deletion.nodeDeletionTimeoutSeconds"},
}

// deploymentFields reads a MachineDeployment, or the machine template of a MachineSet, as v1beta2.
func deploymentFields(o *object) fields {
	f := flatten(o, o.Node, "").only("spec", "metadata.annotations")
	if o.beta1() {
		f = f.moved(deploymentMoves)
		f.remove("spec.revisionHistoryLimit", "spec.progressDeadlineSeconds")
	}
	// The webhook and the controllers add these, so a live object has them and its manifest need not.
	for _, label := range []string{clusterLabel, deploymentLabel} {
		f.remove("spec.selector.matchLabels."+label, "spec.template.metadata.labels."+label)
	}
	f.remove(pathAnnotations+"kubectl.kubernetes.io/last-applied-configuration", pathAnnotations+group+"/conversion-data",
		pathAnnotations+"machinedeployment.clusters.x-k8s.io/revision")
	return f.normalize()
}

// A poolKey names a MachineDeployment, or an entry of a topology.
type poolKey struct {
	cluster key
	name    string
}

// A pool is what one dump asks of a MachineDeployment.
type pool struct {
	poolKey
	dump   *index
	source *object // the MachineDeployment, or the Cluster whose topology has the entry
	// deployment is nil for an entry whose MachineDeployment is not in the dump.
	deployment *object
	fields     fields // as a v1beta2 MachineDeployment
	entry      *entry // nil without a topology
}

// pools returns the pools of a dump. Those of a topology are in its order.
func (x *index) pools() (all []*pool) {
	for _, cluster := range x.all(kindCluster) {
		all = append(all, x.entries(cluster)...)
	}
	for _, o := range x.all(kindDeployment) {
		cluster := clusterOf(o)
		if o.label(entryLabel) == "" || !hasTopology(x.objects[cluster]) {
			all = append(all, &pool{poolKey: poolKey{cluster, o.name}, dump: x, source: o, deployment: o, fields: deploymentFields(o)})
		}
	}
	return all
}

// identity is the same in both dumps for one pool, even if its immutable clusterName was edited.
func (p *pool) identity() poolKey {
	if p.entry != nil {
		return p.poolKey
	}
	return poolKey{cluster: p.source.key}
}

func (p *pool) deleting() bool {
	cluster := p.dump.objects[p.cluster]
	return p.entry == nil && p.source.deleting() || cluster != nil && cluster.deleting()
}

// template returns the key of the template that a MachineDeployment refers to.
func (p *pool) template(r role) key {
	if p.entry != nil {
		return p.entry.template(r)
	}
	return key{p.fields.text(r.ref + ".kind"), p.cluster.namespace, p.fields.text(r.ref + ".name")}
}

// stopped reports whether nothing reconciles the pool at all, as EnsurePausedCondition decides.
// A Cluster's annotation stops only its own controllers, of which the topology's is one.
func (p *pool) stopped() bool {
	cluster := p.dump.objects[p.cluster]
	return p.fields.has(pathAnnotations+pausedAnnotation) || p.deployment != nil && p.deployment.annotation(pausedAnnotation) != nil ||
		cluster != nil && (isTrue(cluster.text(pathPaused)) || p.entry != nil && cluster.annotation(pausedAnnotation) != nil)
}

// paused reports whether the pool may make no new MachineSet.
func (p *pool) paused() bool {
	return p.stopped() || p.deployment != nil && isTrue(p.deployment.text(pathPaused))
}

// activeSets returns the pool's MachineSets that have machines, the oldest first.
func (p *pool) activeSets() []*object {
	if p.deployment == nil {
		return nil
	}
	sets := slices.DeleteFunc(slices.Clone(p.dump.sets[p.deployment.key]), func(set *object) bool {
		return set.text(pathReplicas) == "0" && cmp.Or(set.text("status.replicas"), "0") == "0"
	})
	slices.SortStableFunc(sets, func(a, b *object) int { return a.created().Compare(b.created()) })
	return sets
}

// hasStatus reports whether the dump counts the pool's machines.
func (p *pool) hasStatus() bool {
	return p.deployment != nil && p.deployment.text("status.replicas") != ""
}

// reportsRollout reports whether the status counts machines that are out of date.
func (p *pool) reportsRollout() bool {
	if p.deployment == nil {
		return false
	}
	status := p.deployment.Get("status")
	all := manifest.Text(status, "replicas")
	current := cmp.Or(manifest.Text(status, "upToDateReplicas"), manifest.Text(status, "updatedReplicas"))
	rolling := slices.ContainsFunc(manifest.Items(status, "conditions"), func(c *tree.Node) bool {
		return manifest.Text(c, "type") == "RollingOut" && isTrue(manifest.Text(c, "status"))
	})
	return rolling || all != "" && current != "" && all != current
}

// unobserved reports whether the MachineDeployment has an edit that its controller has not seen.
func (p *pool) unobserved() bool {
	if p.deployment == nil {
		return false
	}
	written, seen := p.deployment.text("metadata.generation"), p.deployment.text("status.observedGeneration")
	return written != "" && seen != "" && written != seen
}
