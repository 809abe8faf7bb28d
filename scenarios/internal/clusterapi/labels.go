package clusterapi

import (
	"maps"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// labels returns none for an object that the dump lacks.
func (o *object) labels() dump.Labels {
	if o == nil {
		return nil
	}
	return dump.LabelsOf(o.Node)
}

// labelsAt returns the labels that the pool has, or will have, under a path of its MachineDeployment.
func (p *pool) labelsAt(path string) dump.Labels {
	labels := dump.Labels{}
	if p.deployment != nil {
		labels = dump.ReadLabels(manifest.At(p.deployment.Node, path))
	}
	if p.entry == nil {
		return labels
	}
	// A topology passes an entry's labels on to the MachineDeployment and to its Machines.
	for _, entry := range manifest.Items(p.source.Node, "spec.topology.workers.machineDeployments") {
		if manifest.Text(entry, "name") == p.name {
			maps.Copy(labels, dump.LabelsOf(entry))
		}
	}
	return labels
}

// syncedDomain matches the domains of the labels that Cluster API copies from a Machine to its Node by default.
var syncedDomain = lazy.Regexp(`^node-role\.kubernetes\.io$|(^|\.)(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io)$`)

// node returns what the pool tells of its nodes.
func (p *pool) node() (node dump.Node) {
	if p.deployment != nil {
		node = dump.ReadNode(nil, manifest.Items(p.deployment.Node, "spec.template.spec.taints"))
	}
	node.Labels = p.labelsAt("spec.template.metadata.labels")
	maps.DeleteFunc(node.Labels, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		return !syncedDomain().MatchString(domain)
	})
	return node
}
