package guest

import (
	"slices"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// A placement says on which nodes a pod may run.
type placement struct {
	system       string // spec.os.name, if it has one
	nodeSelector selector
	terms        []selector // of required node affinity, of which one must hold
	tolerations  []toleration
}

type toleration struct {
	dump.Taint
	anyValue bool
}

func (t toleration) tolerates(taint dump.Taint) bool {
	return (t.Key == "" || t.Key == taint.Key) && (t.anyValue || t.Value == taint.Value) && (t.Effect == "" || t.Effect == taint.Effect)
}

func (d *Dump) placement(pod *tree.Node) placement {
	p := placement{system: manifest.Text(pod, "os.name"), nodeSelector: equalities(pod.Get("nodeSelector"))}
	for _, term := range manifest.Items(pod, "affinity.nodeAffinity."+required+".nodeSelectorTerms") {
		s := *d.selector(term)
		if term.Get("matchFields") != nil { // a node's name, which no pool tells
			s = append(s, requirement{key: "metadata.name", operator: exists})
		}
		p.terms = append(p.terms, s)
	}
	for _, t := range manifest.Items(pod, "tolerations") {
		p.tolerations = append(p.tolerations, toleration{dump.ReadTaint(t), manifest.Text(t, "operator") == "Exists"})
	}
	// A RuntimeClass is the usual way for a Windows pod to get this toleration, and only the Pod would show it.
	forWindows := p.system == "windows" || manifest.TextOf(manifest.At(pod, "nodeSelector").Get(dump.LabelOS)) == "windows"
	if forWindows && manifest.Text(pod, "runtimeClassName") != "" {
		p.tolerations = append(p.tolerations, toleration{Taint: dump.WindowsTaint})
	}
	return p
}

// A pool is a NodePool, MachineDeployment or Windows set, by its name within its cluster.
type pool struct {
	name string
	dump.Node
}

// controlPlaneRoles are on no node of a pool.
var controlPlaneRoles = []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}

// among returns the pools that the pods may run on. A label that no pool gives its nodes may come from
// elsewhere, as a zone does. A requirement on one is taken to hold, and makes the answer a guess.
func (p *placement) among(pools []pool) (names []string, guessed bool) {
	told := func(key string) bool {
		return slices.Contains(controlPlaneRoles, key) || slices.ContainsFunc(pools, func(pool pool) bool {
			_, has := pool.Labels[key]
			return has
		})
	}
	for _, pool := range pools {
		holds := func(s selector) bool {
			return !slices.ContainsFunc(s, func(r requirement) bool {
				guessed = guessed || !told(r.key)
				return told(r.key) && !r.matches(pool.Labels)
			})
		}
		if p.fitsSystem(pool) && p.tolerates(pool.Taints) && holds(p.nodeSelector) && (p.terms == nil || slices.ContainsFunc(p.terms, holds)) {
			names = append(names, pool.name)
		}
	}
	return names, guessed
}

func (p *placement) tolerates(taints []dump.Taint) bool {
	return !slices.ContainsFunc(taints, func(taint dump.Taint) bool {
		return taint.Effect != "PreferNoSchedule" && !slices.ContainsFunc(p.tolerations, func(t toleration) bool { return t.tolerates(taint) })
	})
}

// fitsSystem follows the kubelet, which refuses a pod that names another system. Of those that name none, it
// keeps off Windows nodes the pods that do not choose their nodes, since most images are for Linux.
func (p *placement) fitsSystem(pool pool) bool {
	system := pool.Labels[dump.LabelOS]
	if p.system != "" && system != "" {
		return p.system == system
	}
	return system != "windows" || len(p.nodeSelector)+len(p.terms) > 0
}
