package dump

import (
	"cmp"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Labels are as an object has them, before any redaction.
type Labels map[string]string

// LabelOS is the label by which the kubelet tells its operating system.
const LabelOS = "kubernetes.io/os"

// ReadLabels reads a table of labels, which may be nil.
func ReadLabels(table *tree.Node) Labels {
	labels := Labels{}
	if table != nil && table.Kind == tree.Table {
		for _, item := range table.Items {
			labels[item.Name] = manifest.TextOf(item)
		}
	}
	return labels
}

// LabelsOf returns an object's own labels.
func LabelsOf(n *tree.Node) Labels { return ReadLabels(manifest.At(n, "metadata.labels")) }

// A Node is what a pool tells of each of its nodes, for pods to choose them by.
type Node struct {
	Labels Labels
	Taints []Taint
}

// A Taint is a node's, or what a toleration matches.
type Taint struct{ Key, Value, Effect string }

// ReadTaint reads a taint or a toleration.
func ReadTaint(n *tree.Node) Taint {
	return Taint{manifest.Text(n, "key"), manifest.Text(n, "value"), manifest.Text(n, "effect")}
}

// ReadNode reads a table of labels and a list of taints.
func ReadNode(labels *tree.Node, taints []*tree.Node) Node {
	node := Node{Labels: ReadLabels(labels)}
	for _, taint := range taints {
		node.Taints = append(node.Taints, ReadTaint(taint))
	}
	return node
}

// poolNode adds to a NodePool's nodeLabels those that HyperShift and the kubelet give.
func poolNode(n *tree.Node) Node {
	s := n.Get("spec")
	node := ReadNode(s.Get("nodeLabels"), manifest.Items(s, "taints"))
	node.Labels["hypershift.openshift.io/nodePool"] = manifest.Text(n, "metadata.name")
	node.Labels["node-role.kubernetes.io/worker"] = ""
	node.Labels["kubernetes.io/arch"] = cmp.Or(manifest.Text(s, "arch"), "amd64")
	node.Labels[LabelOS] = "linux"
	if manifest.Text(s, "platform.aws.imageType") == "Windows" {
		node.Labels[LabelOS] = "windows"
	}
	if size := cmp.Or(manifest.Text(s, "platform.aws.instanceType"), manifest.Text(s, "platform.azure.vmSize")); size != "" {
		node.Labels["node.kubernetes.io/instance-type"] = size
	}
	return node
}

// WindowsTaint is what WMCO registers each of its nodes with, to keep Linux pods off it. No MachineSet shows it.
var WindowsTaint = Taint{Key: "os", Value: "Windows", Effect: "NoSchedule"}

// WindowsNode reads the spec of a Machine of the Machine API, which is nil for a BYOH instance.
func WindowsNode(machine *tree.Node) Node {
	node := ReadNode(manifest.At(machine, "metadata.labels"), manifest.Items(machine, "taints"))
	node.Labels[LabelOS] = "windows"
	node.Taints = append(node.Taints, WindowsTaint)
	return node
}
