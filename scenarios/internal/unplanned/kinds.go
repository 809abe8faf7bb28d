package unplanned

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A bearing is what a change to an object could do to nodes.
type bearing uint8

const (
	// none is for what the plan covers, what controllers derive from other objects, and what rolls no node.
	none bearing = iota
	// unheardOf is for a kind of which nothing is known, and whose name does not suggest nodes.
	unheardOf
	// referable is for a template, which matters here only if an object that may roll nodes refers to it.
	referable
	mayRoll
	// slowsDrains is for what bears on a rollout whether or not it changes.
	slowsDrains
)

// kinds is searched in order for the first pattern that matches all of "Kind.group".
var kinds = []struct {
	pattern func() *regexp.Regexp
	bearing bearing
}{
	{whole(`(HostedCluster|NodePool|HostedControlPlane)\.hypershift\.openshift\.io`), none},
	{whole(`PodDisruptionBudget\.policy|MachineDrainRule\.cluster\.x-k8s\.io`), slowsDrains},

	{whole(`(Cluster|ClusterClass|MachineDeployment|MachineHealthCheck)\.cluster\.x-k8s\.io`), none},
	{whole(`\w*Machine\.((infrastructure\.)?cluster\.x-k8s\.io|machine\.openshift\.io)|NodeClaim\.karpenter\.sh`), none},
	{whole(`\w*(Pool|Managed)\w*\.infrastructure\.cluster\.x-k8s\.io`), mayRoll},
	{whole(`\w*Cluster(Identity|Template)?\.infrastructure\.cluster\.x-k8s\.io|\w+\.addons\.cluster\.x-k8s\.io`), unheardOf},
	{whole(`\w+Template\.infrastructure\.cluster\.x-k8s\.io|\w+\.bootstrap\.cluster\.x-k8s\.io|AgentMachineTemplate\..*`), referable},
	{whole(`\w+\.(controlplane\.|operator\.)?cluster\.x-k8s\.io`), mayRoll},

	{whole(`MachineConfigNode\.machineconfiguration\.openshift\.io|MachineHealthCheck\.machine\.openshift\.io`), none},
	{whole(`\w+\.((machineconfiguration|machine|performance|tuned)\.openshift\.io|karpenter\..*)`), mayRoll},
	// The Machine Config Operator renders these into the config of every node.
	{whole(`(ClusterVersion|Proxy|Image\w*|ClusterImagePolicy|Node|APIServer|FeatureGate|Network|Infrastructure)\.config\.openshift\.io`), mayRoll},
	{whole(`(ImageContentSourcePolicy|Network)\.operator\.openshift\.io`), mayRoll},
	// These stand for objects that the files do not show.
	{whole(`(Application|ApplicationSet)\.argoproj\.io|(HelmRelease|Kustomization)\.\w+\.toolkit\.fluxcd\.io`), mayRoll},
	{whole(`MultiCluster(Engine|Hub)\..*|Plan\.upgrade\.cattle\.io|Shoot\.core\.gardener\.cloud`), mayRoll},

	{whole(`\w+\.(|apps|batch|autoscaling|policy|[\w.]+\.k8s\.io|monitoring\.coreos\.com|route\.openshift\.io)`), none},
	{whole(`\w*(Machine|Node|Pool|ControlPlane|InstanceGroup|Kubelet|Upgrade|Cluster(Config|Deployment|Curator)?\.).*`), mayRoll},
}

func whole(pattern string) func() *regexp.Regexp { return lazy.Regexp(`^(?i:` + pattern + `)$`) }

// bearingOfKind goes by the name alone. A kind that suggests nodes is taken to roll them.
func bearingOfKind(kind, group string) bearing {
	for _, k := range kinds {
		if k.pattern().MatchString(kind + "." + group) {
			return k.bearing
		}
	}
	return unheardOf
}

// operatorName matches the names under which the operators that render node configs are installed.
var operatorName = lazy.Regexp(`^hypershift/operator$|/(windows-machine-config-operator|multicluster-engine|hypershift-operator)`)

// bearingOf corrects the bearing of an object's kind by what the object itself shows.
func (d *Dump) bearingOf(n *tree.Node, kind, group string) bearing {
	b := d.bearingOfKind(kind, group)
	switch {
	case kind == "Deployment" || group == "operators.coreos.com":
		if operatorName().MatchString(manifest.Text(n, "metadata.namespace") + "/" + manifest.Text(n, "metadata.name")) {
			return mayRoll
		}
	case b == unheardOf && manifest.Contains(n, d.embedsFleet(n)):
		return mayRoll
	case b == mayRoll && isDerived(n, kind, group):
		return none
	}
	return b
}

// embedsFleet finds the manifests of clusters and pools in a wrapper, such as a ManifestWork or a Policy.
func (d *Dump) embedsFleet(wrapper *tree.Node) func(*tree.Node) bool {
	return func(n *tree.Node) bool {
		if n == wrapper || n.Get("kind") == nil || n.Get("metadata") == nil {
			return false
		}
		group := manifest.Group(n)
		return group == "hypershift.openshift.io" || strings.HasSuffix(group, "cluster.x-k8s.io") ||
			d.bearingOfKind(manifest.Text(n, "kind"), group) == mayRoll
	}
}

// isDerived reports whether an object of a kind that may roll nodes is accounted for elsewhere.
func isDerived(n *tree.Node, kind, group string) bool {
	if kind == "MachineSet" && group == "machine.openshift.io" {
		labels := manifest.At(n, "spec.template.metadata.labels")
		return strings.EqualFold(manifest.TextOf(labels.Get("machine.openshift.io/os-id")), "Windows")
	}
	if kind == "MachineSet" && manifest.At(n, "metadata.labels").Get("cluster.x-k8s.io/deployment-name") != nil {
		return true
	}
	// Cluster API makes the Cluster an owner of a MachineSet that has no other, so that owner does not count.
	return manifest.At(n, "metadata.annotations").Get("hypershift.openshift.io/nodePool") != nil ||
		slices.ContainsFunc(manifest.Items(n, "metadata.ownerReferences"), func(owner *tree.Node) bool {
			return manifest.Text(owner, "kind") == "MachineDeployment"
		})
}
