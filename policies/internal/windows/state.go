package windows

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// state is the Windows objects of one set, or of a whole cluster, as one controller last listed them.
// Every waiting machine asks again and again, so a list costs only what has changed since the last.
type state struct {
	sets      []*api.WindowsSet
	instances map[kube.Key]instance
	counts    map[*kube.Scope]counts // by set

	machines, nodes kube.Bookmark
}

// An instance is the Machine and the Node of one key. Either may be nil.
type instance struct {
	machine *api.WindowsMachine
	node    *api.WindowsNode
}

// counts is how many of a set's instances are healthy, and how many serve.
type counts struct{ healthy, serving int }

// read lists the sets, the Machines and the Nodes. The result is valid until the controller's next read.
func read(ctx context.Context, scope *kube.Scope, cached bool) (s *state, err error) {
	both := kube.Memory[struct{ live, cached state }](ctx, scope)
	s = &both.live
	listSets, listMachines, listNodes := api.WindowsSets.ListLive, api.WindowsMachines.ListLiveSince, api.WindowsNodes.ListLiveSince
	if cached {
		s = &both.cached
		listSets, listMachines, listNodes = api.WindowsSets.List, api.WindowsMachines.ListSince, api.WindowsNodes.ListSince
	}
	if s.sets, err = listSets(ctx, scope); err != nil {
		return s, err
	}
	machines, err := listMachines(ctx, scope, &s.machines)
	if err != nil {
		return s, err
	}
	for _, e := range machines {
		s.update(e.Object().Key, func(in instance) instance { return instance{e.New, in.node} })
	}
	nodes, err := listNodes(ctx, scope, &s.nodes)
	for _, e := range nodes {
		s.update(e.Object().Key, func(in instance) instance { return instance{in.machine, e.New} })
	}
	return s, err
}

func (s *state) update(key kube.Key, change func(instance) instance) {
	if s.instances == nil {
		s.instances, s.counts = map[kube.Key]instance{}, map[*kube.Scope]counts{}
	}
	before := s.instances[key]
	after := change(before)
	if s.instances[key] = after; after == (instance{}) {
		delete(s.instances, key)
	}
	c := s.counts[key.Scope]
	c.healthy += one(after.healthy()) - one(before.healthy())
	c.serving += one(after.serves()) - one(before.serves())
	s.counts[key.Scope] = c
}

// stays reports whether the instance has a Machine that is not being deleted.
func (in instance) stays() bool { return in.machine != nil && !in.machine.Deleting }

// healthy is isWindowsMachineHealthy. It means configured: it ignores Ready and cordons.
func (in instance) healthy() bool { return in.stays() && in.node != nil && in.node.Marks.Version != "" }

// serves reports whether the instance takes pods, and is going to stay.
func (in instance) serves() bool {
	return in.node != nil && serving(in.node) && (in.node.Marks.BYOH || in.stays())
}

func serving(n *api.WindowsNode) bool {
	return n.Status.Ready && !n.Spec.Unschedulable && n.Marks.Version != ""
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
