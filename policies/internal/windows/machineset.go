// Package windows holds the policies that decide which Windows nodes may go down.
package windows

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	errSlotTaken    = errors.New("another node is upgrading")
	errSetUnhealthy = errors.New("the MachineSet has too many unhealthy machines")
)

// Options are the parameters of every Windows policy.
type Options struct {
	MaxParallel int
	Cached      bool // judge from the cache where the policy would ask the server
}

// PerMachineSet is WMCO at 0be4b9ccb9. It has two limiters that know nothing of
// each other: a label for upgrades in place, and for deletions a count within
// one MachineSet. Reboots pass both.
type PerMachineSet struct {
	Options
	locked bool // markNodeAsUpgrading's mutex
}

// Invalidate blanks the Node's key hash.
func (*PerMachineSet) Invalidate(ctx context.Context, node *api.WindowsNode) error {
	return blank(ctx, node)
}

// Outdated goes by the key hash alone.
func (*PerMachineSet) Outdated(in policy.Instance) bool {
	return in.Node.Marks.KeyHash != api.KeyHash(in.Wanted)
}

// Begin applies the limiter of the disruption's kind, if it has one.
func (p *PerMachineSet) Begin(ctx context.Context, d policy.Disruption) (bool, error) {
	var err error
	switch d.Reason {
	case policy.ReplaceMachine:
		err = p.allowDeletion(ctx, d.Scope)
	case policy.UpgradeNode:
		err = p.takeSlot(ctx, d.Node)
	default:
	}
	return err == nil, err
}

// End removes the label, as the last step of Configure does.
func (*PerMachineSet) End(ctx context.Context, d policy.Disruption) error {
	if d.Reason == policy.UpgradeNode || d.Reason == policy.ConfigureMachine {
		return label(ctx, d.Key, false)
	}
	return nil
}

// Settle does nothing, so nothing reclaims a stray label.
func (*PerMachineSet) Settle(context.Context, policy.Instance) error { return nil }

// takeSlot is markNodeAsUpgrading. It does not wait for the cache to show its
// label, so two calls within one lag both succeed.
func (p *PerMachineSet) takeSlot(ctx context.Context, node *api.WindowsNode) error {
	for p.locked {
		kube.Sleep(ctx, time.Millisecond)
	}
	p.locked = true
	defer func() { p.locked = false }()
	cluster := node.Scope.Parent()
	if _, err := nodesByLabel.Count(ctx, cluster, make([]kube.Group[bool], 0, 2)); err != nil {
		return err
	}
	switch holders := nodesByLabel.Find(ctx, cluster, math.MaxInt, func(labelled bool) bool { return labelled }); {
	case slices.ContainsFunc(holders, func(n *api.WindowsNode) bool { return n.Key == node.Key }):
		return nil
	case len(holders) >= p.MaxParallel:
		return errSlotTaken
	}
	return label(ctx, node.Key, true)
}

var nodesByLabel = kube.NewIndex(api.WindowsNodes, func(n *api.WindowsNode) bool { return n.Marks.Upgrading })

// allowDeletion is isAllowedDeletion.
func (p *PerMachineSet) allowDeletion(ctx context.Context, scope *kube.Scope) error {
	state, err := read(ctx, scope, p.Cached)
	set := state.sets[scope]
	if err != nil || !set.exists {
		return err
	}
	if set.replicas != p.MaxParallel && set.replicas-set.healthy >= p.MaxParallel {
		return errSetUnhealthy
	}
	return nil
}

func blank(ctx context.Context, node *api.WindowsNode) error {
	before := api.WindowsNode{Meta: kube.Meta{Key: node.Key}}
	after := before
	before.Marks.KeyHash = 1
	return api.WindowsNodes.Patch(ctx, &before, &after)
}

func label(ctx context.Context, node kube.Key, upgrading bool) error {
	before := api.WindowsNode{Meta: kube.Meta{Key: node}}
	after := before
	before.Marks.Upgrading, after.Marks.Upgrading = !upgrading, upgrading
	return api.WindowsNodes.Patch(ctx, &before, &after)
}
