package world

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A windowsTally sums up what a Windows set's objects say, since a set has no conditions.
type windowsTally struct {
	nodes, leavingMachines int
	// serving counts the nodes that are Ready, uncordoned and in no need of a reboot, by WMCO's annotations.
	serving map[configured]int
}

// configured is what WMCO has put on a node. That of a BYOH instance does not depend on the key.
type configured struct {
	version string
	byoh    bool
	key     api.Hash
}

func (t *windowsTally) addNode(n *api.WindowsNode, sign int) {
	if n == nil {
		return
	}
	t.nodes += sign
	if !n.Status.Ready || n.Spec.Unschedulable || n.Marks.RebootRequired {
		return
	}
	with := configured{version: n.Marks.Version, byoh: n.Marks.BYOH}
	if !with.byoh {
		with.key = n.Marks.KeyHash
	}
	t.serving[with] += sign
}

func (t *windowsTally) addMachine(m *api.WindowsMachine, sign int) {
	if m != nil && m.Deleting {
		t.leavingMachines += sign
	}
}

// done reports whether the set has its size, and every node serves with this version and key.
func (t *windowsTally) done(replicas int32, version string, key api.Hash) bool {
	current := t.serving[configured{version: version, key: key}] + t.serving[configured{version: version, byoh: true}]
	return t.nodes == int(replicas) && current == t.nodes && t.leavingMachines == 0
}

// tallyWindowsSets counts the objects of each set, and follows them from now on.
func (s *statuses) tallyWindowsSets() {
	s.tallies = map[*kube.Scope]*windowsTally{}
	for _, scope := range s.pools {
		if s.clusterOf(scope).Windows != nil {
			s.tallies[scope] = s.tallyOf(scope)
		}
	}
	api.WindowsNodes.Observe(s.Server, func(e kube.Event[api.WindowsNode]) {
		t := s.tallies[e.Object().Scope]
		t.addNode(e.Old, -1)
		t.addNode(e.New, 1)
	})
	api.WindowsMachines.Observe(s.Server, func(e kube.Event[api.WindowsMachine]) {
		t := s.tallies[e.Object().Scope]
		t.addMachine(e.Old, -1)
		t.addMachine(e.New, 1)
	})
}

func (w *World) tallyOf(set *kube.Scope) *windowsTally {
	t := &windowsTally{serving: map[configured]int{}}
	// A list from outside cannot fail.
	nodes, _ := api.WindowsNodes.List(w.Outside, set)
	machines, _ := api.WindowsMachines.List(w.Outside, set)
	for _, n := range nodes {
		t.addNode(n, 1)
	}
	for _, m := range machines {
		t.addMachine(m, 1)
	}
	return t
}

func (s *statuses) windowsSetDone(scope *kube.Scope) bool {
	c, set := s.clusterOf(scope), api.WindowsSets.Get(s.Outside, scope.Key())
	return s.tallies[scope].done(set.Spec.Replicas, c.version(), api.KeyHash(api.WindowsKeys.Get(s.Outside, c.scope.Key()).Spec))
}
