// Package inplace holds the policies that decide which nodes are updated next.
package inplace

import (
	"context"
	"errors"
	"math"
	"math/bits"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// all asks a census for every node that matches.
const all = math.MaxInt

var errSlicePanic = errors.New("recovered from a panic: more capacity than candidates")

// CountUpdating is HyperShift's in-place upgrader at 3ee9615567. It counts only
// the nodes that it is itself updating, and picks and waits for one that is being deleted like any other.
type CountUpdating struct{}

// StageByCensus is idle as soon as the MachineSet's two hashes agree, whatever the nodes are on.
func (CountUpdating) StageByCensus(set *api.MachineSet, nodes policy.Census) policy.Stage {
	switch {
	case set.Marks.Current == set.Marks.Target:
		return policy.Idle
	case nodes.Count(offTarget) == 0:
		return policy.Done
	}
	return policy.Busy
}

// NextByCensus is getNodesToUpgrade.
func (CountUpdating) NextByCensus(_ context.Context, set *api.MachineSet, nodes policy.Census) ([]*api.Node, error) {
	updating := func(n policy.NodeState) bool { return n.Current != n.Desired }
	misdirected := func(n policy.NodeState) bool { return n.Current != n.Desired && n.Desired != n.Target }
	candidate := func(n policy.NodeState) bool { return n.Current == n.Desired && n.Current != n.Target }

	capacity := int(set.Marks.MaxUnavailable) - nodes.Count(updating)
	next := append(nodes.First(all, misdirected), nodes.First(capacity, candidate)...)
	// Upstream takes candidates[:capacity] unchecked. Go allows that up to the
	// slice's own capacity, and the nil nodes then panic after the real ones.
	switch n := nodes.Count(candidate); {
	case n == 0 || capacity <= n:
		return next, nil
	case capacity <= 1<<bits.Len(uint(n-1)):
		return next, errSlicePanic
	}
	return nil, errSlicePanic
}

// Stage is StageByCensus for lists.
func (p CountUpdating) Stage(u *policy.Upgrade) policy.Stage {
	return p.StageByCensus(u.Set, (*lists)(u))
}

// Next is NextByCensus for lists.
func (p CountUpdating) Next(ctx context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	return p.NextByCensus(ctx, u.Set, (*lists)(u))
}

func offTarget(n policy.NodeState) bool { return n.Current != n.Target || !n.Settled() }
