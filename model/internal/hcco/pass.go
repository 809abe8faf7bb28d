package hcco

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A listPass reads the whole pool each time, as upstream does, and hands the policy lists.
type listPass struct {
	policy  policy.InPlace
	upgrade policy.Upgrade
}

func (p *listPass) read(ctx context.Context, set *api.MachineSet) (h health, err error) {
	up := &p.upgrade
	up.Set, up.Nodes = set, up.Nodes[:0]
	up.Machines, err = api.Machines.List(ctx, set.Scope)
	for _, m := range up.Machines {
		if !m.Status.HasNode {
			continue
		}
		if node := api.Nodes.Get(ctx, m.Key); node != nil {
			up.Nodes, h.degraded = append(up.Nodes, node), h.degraded || node.Marks.Degraded
		} else {
			h.nodeMissing = true
		}
	}
	return h, err
}

func (*listPass) nodeChanged(kube.Key) {}

func (p *listPass) stage() policy.Stage { return p.policy.Stage(&p.upgrade) }

func (p *listPass) next(ctx context.Context, order sim.Stream) ([]*api.Node, error) {
	shuffle(p.upgrade.Nodes, order)
	return p.policy.Next(ctx, &p.upgrade)
}

func shuffle[T any](list []T, order sim.Stream) {
	for i := len(list) - 1; i > 0; i-- {
		j := order.IntN(i + 1)
		list[i], list[j] = list[j], list[i]
	}
}

// A censusPass finds what a listPass would, but reads only what has changed since the pool's last pass.
type censusPass struct {
	cloud  *cloud.Cloud
	policy policy.CensusInPlace
	pools  map[*kube.Scope]*cachedCensus
	pool   *cachedCensus // the one last read
}

func (p *censusPass) read(ctx context.Context, set *api.MachineSet) (health, error) {
	if p.pool = p.pools[set.Scope]; p.pool == nil {
		if p.pools == nil {
			p.pools = map[*kube.Scope]*cachedCensus{}
		}
		p.pool = &cachedCensus{}
		p.pools[set.Scope] = p.pool
	}
	if err := p.pool.listMachines(ctx, set); err != nil {
		return health{}, err
	}
	if p.cloud.Server.Cause() != 0 { // only in a trace is a reconcile a step
		p.pool.traceNodes(ctx, p.cloud.Outside)
	}
	p.pool.getNodes(ctx)
	degraded := p.pool.Count(func(n policy.NodeState) bool { return n.Degraded })
	return health{nodeMissing: p.pool.missingNodes > 0, degraded: degraded > 0}, nil
}

func (p *censusPass) nodeChanged(key kube.Key) {
	if pool := p.pools[key.Scope]; pool != nil {
		pool.nodeChanged(key.Name)
	}
}

func (p *censusPass) stage() policy.Stage { return p.policy.StageByCensus(p.pool.set, p.pool) }

func (p *censusPass) next(ctx context.Context, order sim.Stream) ([]*api.Node, error) {
	p.pool.order, p.pool.shuffled = order, p.pool.shuffled[:0]
	return p.policy.NextByCensus(ctx, p.pool.set, p.pool)
}
