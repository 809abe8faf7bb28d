// Package inplace holds the policies that decide which nodes are updated next.
package inplace

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

var errSlicePanic = errors.New("recovered from a panic: more capacity than candidates")

// CountUpdating is HyperShift's in-place upgrader at 3ee9615567. It counts only
// the nodes that it is itself updating, and picks and waits for one that is being deleted like any other.
type CountUpdating struct{}

// Stage is idle as soon as the MachineSet's two hashes agree, whatever the nodes are on.
func (CountUpdating) Stage(u *policy.Upgrade) policy.Stage {
	switch {
	case u.Set.Marks.Current == u.Set.Marks.Target:
		return policy.Idle
	case !slices.ContainsFunc(u.Nodes, func(n *api.Node) bool { return offTarget(n, u.Set) }):
		return policy.Done
	}
	return policy.Busy
}

// Next is getNodesToUpgrade.
func (CountUpdating) Next(_ context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	target, capacity := u.Set.Marks.Target, int(u.Set.Marks.MaxUnavailable)
	var next, candidates []*api.Node
	for _, n := range u.Nodes {
		switch m := n.Marks; {
		case m.Current != m.Desired:
			if capacity--; m.Desired != target {
				next = append(next, n)
			}
		case m.Current != target:
			candidates = append(candidates, n)
		}
	}
	// Upstream takes candidates[:capacity] unchecked. Go allows that up to the
	// slice's own capacity, and the nil nodes then panic after the real ones.
	switch n := len(candidates); {
	case n == 0 || capacity <= 0:
		return next, nil
	case capacity <= n:
		return append(next, candidates[:capacity]...), nil
	case capacity <= 1<<bits.Len(uint(n-1)):
		return append(next, candidates...), errSlicePanic
	}
	return nil, errSlicePanic
}

func offTarget(n *api.Node, set *api.MachineSet) bool {
	return n.Marks.Current != set.Marks.Target || !n.Marks.Settled()
}
