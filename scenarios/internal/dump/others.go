package dump

import (
	"cmp"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A WindowsSet is a Machine API MachineSet whose nodes WMCO runs.
type WindowsSet struct {
	Object
	Cluster  ID
	Labels   Labels
	Node     Node
	Replicas int32
	Template string // a digest
	Problem  error
}

func (d *Dump) addSet(o Object, n *tree.Node) {
	labels := manifest.At(n, "spec.template.metadata.labels")
	if !strings.EqualFold(manifest.TextOf(labels.Get("machine.openshift.io/os-id")), "Windows") {
		d.note(Ignored, o, "Linux sets of the Machine API")
		return
	}
	if strings.EqualFold(manifest.TextOf(labels.Get("windowsmachineconfig.openshift.io/ignore")), "true") {
		d.note(Ignored, o, "Windows sets with WMCO's ignore label; count their instances in byoh if WMCO runs them")
		return
	}
	const clusterLabel = "machine.openshift.io/cluster-api-cluster"
	cluster := manifest.TextOf(cmp.Or(labels.Get(clusterLabel), manifest.At(n, "metadata.labels").Get(clusterLabel)))
	if cluster == "" || document.CheckName(o.Namespace+"."+cluster, true) != nil {
		cluster = "windows"
	}
	set := &WindowsSet{Object: o, Cluster: ID{o.Namespace, d.redactor.Alias("windows", cluster)}, Replicas: 1}
	set.Labels, set.Node = LabelsOf(n), WindowsNode(manifest.At(n, "spec.template.spec"))
	set.Template = manifest.Digest(manifest.At(n, "spec.template"))
	if replicas := manifest.At(n, "spec.replicas"); replicas != nil {
		set.Replicas, set.Problem = count(replicas, "replicas")
	}
	if set.Problem != nil {
		d.note(Warning, o, "left out: %v", set.Problem)
	}
	if manifest.At(n, "metadata.annotations").Get("machine.openshift.io/cluster-api-autoscaler-node-group-max-size") != nil {
		d.note(Assumed, o, "an autoscaled Windows set keeps its size")
	}
	d.Sets[o.ID] = set
}

// A Machine holds the times of a Cluster API Machine's start. Those that its status lacks are zero.
type Machine struct {
	Pool                         ID // zero if it names none
	Created, Provisioned, Joined time.Time
}

func (d *Dump) addMachine(_ Object, n *tree.Node) {
	conditions := d.conditions(n, "status.deprecated.v1beta1.conditions", "status.v1beta2.conditions", "status.conditions")
	since := func(types ...string) time.Time {
		for _, name := range types {
			if c := conditions[name]; c.status == "true" {
				return c.since
			}
		}
		return time.Time{}
	}
	m := Machine{
		Created:     d.date(manifest.Text(n, "metadata.creationTimestamp")),
		Provisioned: since("InfrastructureReady"),
		Joined:      since("NodeReady", "NodeHealthy"),
	}
	if m.Joined.IsZero() && text.Fold(manifest.Text(n, "status.phase")) == "running" {
		m.Joined = d.date(manifest.Text(n, "status.lastUpdated")) // when the phase last changed
	}
	if ready := since("Ready"); m.Joined.IsZero() && ready.After(m.Provisioned) {
		m.Joined = ready
	}
	namespace, name, _ := strings.Cut(manifest.TextOf(annotation(n, "nodePool")), "/")
	m.Pool = ID{d.redactor.Alias("namespace", namespace), d.redactor.Alias("NodePool", name)}
	d.Machines = append(d.Machines, m)
}
