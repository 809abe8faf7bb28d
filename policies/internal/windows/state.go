package windows

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// state is the Windows objects of one set, or of a whole cluster, as one controller last listed them.
// Every waiting machine asks again and again, so a list costs only what has changed since the last.
type state struct {
	instances map[string]instance // by name, which is unique in a cluster
	sets      map[*kube.Scope]set
	shortfall int // the sum of the sets'

	bookmarks struct{ sets, machines, nodes kube.Bookmark }
}

// An instance is the Machine and the Node of one name. Either may be nil.
type instance struct {
	machine *api.WindowsMachine
	node    *api.WindowsNode
}

// A set is a MachineSet, or the BYOH instances, with counts of its instances.
type set struct {
	exists                     bool
	replicas, healthy, serving int
}

func (s set) shortfall() int { return max(s.replicas-s.serving, 0) }

// read lists the sets, the Machines and the Nodes. The result is valid until the controller's next read.
func read(ctx context.Context, scope *kube.Scope, cached bool) (*state, error) {
	both := kube.Memory[struct{ live, cached state }](ctx, scope)
	s := &both.live
	sets, machines, nodes := api.WindowsSets.ListLiveSince, api.WindowsMachines.ListLiveSince, api.WindowsNodes.ListLiveSince
	if cached {
		s = &both.cached
		sets, machines, nodes = api.WindowsSets.ListSince, api.WindowsMachines.ListSince, api.WindowsNodes.ListSince
	}
	if s.sets == nil {
		s.instances, s.sets = map[string]instance{}, map[*kube.Scope]set{}
	}
	if err := s.onSets(sets(ctx, scope, &s.bookmarks.sets)); err != nil {
		return s, err
	}
	if err := s.onMachines(machines(ctx, scope, &s.bookmarks.machines)); err != nil {
		return s, err
	}
	return s, s.onNodes(nodes(ctx, scope, &s.bookmarks.nodes))
}

func (s *state) onSets(events []kube.Event[api.WindowsSet], err error) error {
	for _, e := range events {
		next := s.sets[e.Object().Scope]
		if next.exists, next.replicas = e.New != nil, 0; next.exists {
			next.replicas = int(e.New.Spec.Replicas)
		}
		s.putSet(e.Object().Scope, next)
	}
	return err
}

func (s *state) onMachines(events []kube.Event[api.WindowsMachine], err error) error {
	for _, e := range events {
		before := s.instances[e.Object().Name]
		s.replace(e.Object().Key, before, instance{e.New, before.node})
	}
	return err
}

func (s *state) onNodes(events []kube.Event[api.WindowsNode], err error) error {
	for _, e := range events {
		before := s.instances[e.Object().Name]
		s.replace(e.Object().Key, before, instance{before.machine, e.New})
	}
	return err
}

func (s *state) replace(key kube.Key, before, after instance) {
	if after == (instance{}) {
		delete(s.instances, key.Name)
	} else {
		s.instances[key.Name] = after
	}
	healthy, serving := one(after.healthy())-one(before.healthy()), one(after.serves())-one(before.serves())
	if healthy != 0 || serving != 0 {
		next := s.sets[key.Scope]
		next.healthy, next.serving = next.healthy+healthy, next.serving+serving
		s.putSet(key.Scope, next)
	}
}

func (s *state) putSet(scope *kube.Scope, next set) {
	s.shortfall += next.shortfall() - s.sets[scope].shortfall()
	s.sets[scope] = next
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
