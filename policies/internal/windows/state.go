package windows

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// state is the Windows objects of one set, or of a whole cluster.
type state struct {
	sets     []*api.WindowsSet
	machines []*api.WindowsMachine
	nodes    []*api.WindowsNode
}

func read(ctx context.Context, scope *kube.Scope, cached bool) (s state, err error) {
	sets, machines, nodes := api.WindowsSets.ListLive, api.WindowsMachines.ListLive, api.WindowsNodes.ListLive
	if cached {
		sets, machines, nodes = api.WindowsSets.List, api.WindowsMachines.List, api.WindowsNodes.List
	}
	if s.sets, err = sets(ctx, scope); err != nil {
		return s, err
	}
	if s.machines, err = machines(ctx, scope); err != nil {
		return s, err
	}
	s.nodes, err = nodes(ctx, scope)
	return s, err
}

func (s *state) node(key kube.Key) *api.WindowsNode { return find(s.nodes, key) }

func (s *state) machine(key kube.Key) *api.WindowsMachine { return find(s.machines, key) }

// find relies on the order of a list, since the ledger calls it for every node.
func find[M, S, T comparable](objects []*kube.Object[M, S, T], key kube.Key) *kube.Object[M, S, T] {
	if key.Scope == nil {
		return nil // a claim on a node that has gone
	}
	i, found := slices.BinarySearchFunc(objects, key, func(o *kube.Object[M, S, T], key kube.Key) int {
		return cmp.Or(cmp.Compare(o.Scope.ID(), key.Scope.ID()), strings.Compare(o.Name, key.Name))
	})
	if !found {
		return nil
	}
	return objects[i]
}
