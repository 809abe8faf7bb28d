// Package guest turns the Deployments, StatefulSets and PodDisruptionBudgets
// that run on a cluster's nodes into the workloads of its scenario.
package guest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const kindBudget = "PodDisruptionBudget"

// An object has its name as the dump gives it, before any redaction.
type object struct {
	dump.Object
	digest string // of its spec
}

// An app is a Deployment or a StatefulSet.
type app struct {
	object
	replicas   int32
	labels     dump.Labels // of its pods
	placement  placement
	onePerNode bool
	// probeDelay is how long its slowest container runs before it is first probed.
	probeDelay time.Duration
	minReady   bool // it has minReadySeconds
	// otherRules is true if its pods have scheduling rules that are not simulated.
	otherRules bool
}

// A budget is a PodDisruptionBudget.
type budget struct {
	object
	selector                     *selector // nil selects no pod
	maxUnavailable, minAvailable *api.Amount
	alwaysAllow                  bool
	expectedPods                 int32 // by its status
}

// A Dump holds the objects of some files.
type Dump struct {
	apps    []*app
	budgets []*budget
	unused  int
	err     error // the first
}

// Add takes what it needs out of an object.
func (d *Dump) Add(n *tree.Node) {
	switch manifest.Text(n, "kind") + "." + manifest.Group(n) {
	case "Deployment.apps", "StatefulSet.apps":
		d.addApp(n)
	case kindBudget + ".policy":
		d.addBudget(n)
	default:
		d.unused++
	}
}

// Err returns what is wrong with the first object that no API server would have stored.
func (d *Dump) Err() error { return d.err }

// Empty reports whether the dump has no workload and no budget.
func (d *Dump) Empty() bool { return len(d.apps)+len(d.budgets) == 0 }

func (d *Dump) fail(at *tree.Node, format string, args ...any) {
	if d.err == nil {
		d.err = at.Errorf(format, args...)
	}
}

func (d *Dump) object(n *tree.Node) object {
	o := dump.Object{Kind: manifest.Text(n, "kind"), Place: n.Place}
	o.Namespace, o.Name = cmp.Or(manifest.Text(n, "metadata.namespace"), "default"), manifest.Text(n, "metadata.name")
	if err := cmp.Or(document.CheckName(o.Name, true), document.CheckName(o.Namespace, true)); err != nil {
		d.fail(n, "the name or namespace of a %s: %w", o.Kind, err)
	}
	return object{o, manifest.Digest(n.Get("spec"))}
}

func (d *Dump) addApp(n *tree.Node) {
	pod := manifest.At(n, "spec.template.spec")
	a := &app{
		object: d.object(n), replicas: d.count(manifest.At(n, "spec.replicas"), 1),
		labels: dump.ReadLabels(manifest.At(n, "spec.template.metadata.labels")), placement: d.placement(pod),
		minReady: d.count(manifest.At(n, "spec.minReadySeconds"), 0) > 0,
	}
	for _, container := range manifest.Items(pod, "containers") {
		// Both delays count from the container's start.
		for _, probe := range []string{"startupProbe", "readinessProbe"} {
			seconds := d.count(manifest.At(container, probe+".initialDelaySeconds"), 0)
			a.probeDelay = max(a.probeDelay, time.Duration(seconds)*time.Second)
		}
	}
	for _, term := range manifest.Items(pod, "affinity.podAntiAffinity."+required) {
		if manifest.Text(term, "topologyKey") == "kubernetes.io/hostname" && d.repelsItself(a, term) {
			a.onePerNode = true
		} else {
			a.otherRules = true
		}
	}
	binding := func(c *tree.Node) bool { return manifest.Text(c, "whenUnsatisfiable") == "DoNotSchedule" }
	a.otherRules = a.otherRules || len(manifest.Items(pod, "affinity.podAffinity."+required)) > 0 ||
		slices.ContainsFunc(manifest.Items(pod, "topologySpreadConstraints"), binding)
	d.apps = append(d.apps, a)
}

// repelsItself reports whether a term of anti-affinity selects the app's own pods.
func (d *Dump) repelsItself(a *app, term *tree.Node) bool {
	namespaces := texts(term.Get("namespaces"))
	return (len(namespaces) == 0 || slices.Contains(namespaces, a.Namespace)) && d.selector(term.Get("labelSelector")).matches(a.labels)
}

func (d *Dump) addBudget(n *tree.Node) {
	s := n.Get("spec")
	b := &budget{
		object: d.object(n), selector: d.selector(s.Get("selector")),
		maxUnavailable: d.amount(s.Get("maxUnavailable")), minAvailable: d.amount(s.Get("minAvailable")),
		alwaysAllow:  manifest.Text(s, "unhealthyPodEvictionPolicy") == "AlwaysAllow",
		expectedPods: d.count(manifest.At(n, "status.expectedPods"), 0),
	}
	if b.maxUnavailable != nil && b.minAvailable != nil {
		d.fail(s.Get("minAvailable"), "%s has both minAvailable and maxUnavailable; a budget takes one of them", b.Object)
	}
	if b.selector != nil && len(*b.selector) == 0 && manifest.Text(n, "apiVersion") == "policy/v1beta1" {
		b.selector = nil // only policy/v1 takes an empty selector for all pods
	}
	d.budgets = append(d.budgets, b)
}

func (d *Dump) count(n *tree.Node, absent int32) int32 {
	if n == nil {
		return absent
	}
	value, err := strconv.ParseInt(manifest.TextOf(n), 10, 32)
	if err != nil || value < 0 || value > spec.MaxCount {
		d.fail(n, "%s is %s; want a whole number from 0 to %d", n.Name, text.Quote(n.Text), spec.MaxCount)
	}
	return int32(value)
}

// amount returns nil for a key that is absent.
func (d *Dump) amount(n *tree.Node) *api.Amount {
	if n == nil {
		return nil
	}
	digits, percent := strings.CutSuffix(manifest.TextOf(n), "%")
	value, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || value < 0 || percent && value > 100 {
		d.fail(n, "%s is %s; want a whole number, or a percentage up to 100%%", n.Name, text.Quote(n.Text))
	}
	return &api.Amount{N: int32(min(value, spec.MaxCount)), Percent: percent}
}

func texts(list *tree.Node) (all []string) {
	if list != nil {
		for _, item := range list.Items {
			all = append(all, manifest.TextOf(item))
		}
	}
	return all
}
