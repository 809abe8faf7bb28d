package windows

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// ClusterLabel is WMCO PR 4155, which makes replacements take the upgrade label too.
type ClusterLabel struct {
	PerMachineSet
	// Rollback is the PR's answer to its review, at e34fe90e8c.
	Rollback bool
}

// Invalidate is the PR's first gate. A Node that is refused the label is skipped,
// and nothing remembers that it needed replacing.
func (p *ClusterLabel) Invalidate(ctx context.Context, node *api.WindowsNode) error {
	if err := p.takeSlot(ctx, node); err != nil {
		kube.Log(ctx, "skipped node", node.Name+":", err.Error())
		return nil // as upstream does
	}
	return p.rollBackIf(ctx, node, blank(ctx, node))
}

// Begin adds the second gate: the label first, then the MachineSet's count.
func (p *ClusterLabel) Begin(ctx context.Context, d policy.Disruption) (bool, error) {
	if d.Reason != policy.ReplaceMachine {
		return p.PerMachineSet.Begin(ctx, d)
	}
	err := p.takeSlot(ctx, d.Node)
	if err == nil {
		err = p.rollBackIf(ctx, d.Node, p.allowDeletion(ctx, d.Scope))
	}
	return err == nil, err
}

// rollBackIf returns the label after a failure. Upstream looks for it on the Node
// as it was read, so it misses one that this very pass has added.
func (p *ClusterLabel) rollBackIf(ctx context.Context, node *api.WindowsNode, err error) error {
	if err != nil && p.Rollback && node.Marks.Upgrading {
		return errors.Join(err, label(ctx, node.Key, false))
	}
	return err
}
