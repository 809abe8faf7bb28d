// Package clusterapi adds the plain Cluster API objects of dumps to a forecast.
// Its rules follow Cluster API v1.13.4, and name the upstream functions that they come from.
package clusterapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const group = "cluster.x-k8s.io"

// The kinds of Cluster API's own group that are read.
const (
	kindCluster     = "Cluster"
	kindClass       = "ClusterClass"
	kindDeployment  = "MachineDeployment"
	kindSet         = "MachineSet"
	kindHealthCheck = "MachineHealthCheck"
)

var coreKinds = []string{kindCluster, kindClass, kindDeployment, kindSet, kindHealthCheck}

// A key names an object as its file does, before any redaction.
type key struct{ kind, namespace, name string }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name), cmp.Compare(k.kind, other.kind))
}

type object struct {
	key
	*tree.Node
	// ambiguous is true if the dump has another object of this name with other contents.
	ambiguous bool
}

func (o *object) text(path string) string { return manifest.Text(o.Node, path) }

func (o *object) label(name string) string {
	return manifest.TextOf(manifest.At(o.Node, "metadata.labels").Get(name))
}

func (o *object) annotation(name string) *tree.Node {
	return manifest.At(o.Node, "metadata.annotations").Get(name)
}

// created is zero for a manifest that no API server has stored.
func (o *object) created() time.Time { return timeOf(o.text("metadata.creationTimestamp")) }

func (o *object) deleting() bool { return o.text("metadata.deletionTimestamp") != "" }

// beta1 reports whether the object has the layout that came before v1beta2.
func (o *object) beta1() bool { return o.text("apiVersion") != group+"/v1beta2" }

// timeOf returns zero for what is not a time.
func timeOf(s string) time.Time {
	t, _ := time.Parse(time.RFC3339, strings.ToUpper(s))
	return t
}

// A Dump holds the plain Cluster API objects of some files.
type Dump struct {
	objects  []*object
	newest   time.Time // the latest timestamp
	notes    []dump.Note
	redactor *dump.Redactor
}

// New returns an empty dump. Dumps that are compared must share their redactor, which may be nil.
func New(redactor *dump.Redactor) *Dump { return &Dump{redactor: redactor} }

// Add reports whether it took the object. One that it did not take is unchanged.
func (d *Dump) Add(n *tree.Node) bool {
	kind := manifest.Text(n, "kind")
	apiGroup, _, _ := strings.Cut(manifest.Text(n, "apiVersion"), "/")
	provided := strings.HasSuffix(apiGroup, "."+group)
	template := provided && strings.HasSuffix(kind, "Template") || strings.HasSuffix(kind, "MachineTemplate")
	if apiGroup != group && !provided && !template || hosted(n) {
		return false
	}
	d.date(n)
	o := &object{key: key{kind, manifest.Text(n, "metadata.namespace"), manifest.Text(n, "metadata.name")}, Node: n}
	switch {
	case apiGroup == "controlplane."+group && !template:
		// Preflight checks need its version. Its own nodes are not planned here.
		o.Node = &tree.Node{Text: manifest.Text(n, "spec.version")}
		d.objects = append(d.objects, o)
		return false
	case !template && (apiGroup != group || !slices.Contains(coreKinds, kind)):
		return false
	case document.CheckName(o.name, true) != nil || document.CheckName(o.namespace+"."+o.name, true) != nil:
		d.notes = append(d.notes, dump.Note{
			Level: dump.Warning, Object: dump.Object{Place: n.Place},
			Text: "left out a " + kind + " whose name or namespace is missing or not valid",
		})
	default:
		n.Get("metadata").Remove("managedFields")
		d.objects = append(d.objects, o)
	}
	return true
}

// hosted reports whether HyperShift made the object, for a NodePool or a HostedCluster.
func hosted(n *tree.Node) bool {
	annotations := manifest.At(n, "metadata.annotations")
	return annotations.Get("hypershift.openshift.io/nodePool") != nil || annotations.Get("hypershift.openshift.io/cluster") != nil ||
		manifest.Text(n, "spec.controlPlaneRef.kind") == "HostedControlPlane"
}

func (d *Dump) date(n *tree.Node) {
	stamps := []string{manifest.Text(n, "metadata.creationTimestamp")}
	for _, condition := range manifest.Items(n, "status.conditions") {
		stamps = append(stamps, manifest.Text(condition, "lastTransitionTime"))
	}
	for _, stamp := range stamps {
		if t := timeOf(stamp); t.After(d.newest) {
			d.newest = t
		}
	}
}

// Empty reports whether the dump has no cluster or pool.
func (d *Dump) Empty() bool {
	return !slices.ContainsFunc(d.objects, func(o *object) bool { return o.kind == kindCluster || o.kind == kindDeployment })
}
