// Package plan says, from the result of running an imported fleet, what will happen to each pool.
package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A planBasis is all that a plan needs besides a result. A shard stores it for [Merge].
type planBasis struct {
	Assumed  []string
	Underway map[string]bool // by pool
	Variants []variantBasis
}

type variantBasis struct {
	Caveats  []string
	Outlooks map[string]*forecast.Outlook // by pool
	Inputs   map[string]inputBasis
}

type inputBasis struct {
	Inert        bool // it can roll nothing
	PoolTemplate bool // it is a pool's, and feeds only the machine template
}

// Make reads the result of running s, which was compiled from f.
func Make(f *forecast.Forecast, s *result.Scenario, res *result.Result) *result.Plan {
	b := &planBasis{Assumed: f.Lines(dump.Assumed), Underway: f.Underway}
	for i := range s.Variants {
		v, inputs := &s.Variants[i], map[string]inputBasis{}
		for _, in := range v.World.Inputs {
			inputs[in.Name] = inputBasis{in.Feeds == 0 && in.MustRoll != spec.Must, in.Feeds == api.TemplateHash && in.Scope == spec.PoolScope}
		}
		b.Variants = append(b.Variants, variantBasis{forecast.Caveats(v.World), f.Outlooks(load.OriginOf(v).Document, v.World), inputs})
	}
	return b.plan(res)
}

func basisOf(shard *result.Result) (b planBasis, err error) {
	err = json.Unmarshal(private.Get[json.RawMessage](shard.Plan), &b)
	return b, err
}

// Mergeable reports whether a shard that has a plan also stores all that [Merged] needs.
func Mergeable(shard *result.Result) bool {
	b, err := basisOf(shard)
	return err == nil && len(shard.Scenarios) == 1 && len(b.Variants) == len(shard.Scenarios[0].Variants)
}

// Merged makes the plan of a merged result, given any one of its shards.
func Merged(shard, merged *result.Result) *result.Plan {
	b, _ := basisOf(shard) // Mergeable has decoded it
	return b.plan(merged)
}

func (b *planBasis) plan(res *result.Result) *result.Plan {
	plan := &result.Plan{Variants: []result.VariantPlan{}, Assumed: append([]string{}, b.Assumed...)}
	if res.Shard != (result.Shard{}) {
		stored, _ := json.Marshal(b) // plain data always encodes
		private.Set(plan, json.RawMessage(stored))
	}
	if len(res.Scenarios) == 0 { // interrupted before any seed finished
		return plan
	}
	for i, r := range res.Scenarios[0].Variants {
		if r.Seeds == 0 {
			continue
		}
		for _, caveat := range b.Variants[i].Caveats {
			if !slices.Contains(plan.Assumed, caveat) {
				plan.Assumed = append(plan.Assumed, caveat)
			}
		}
		plan.Variants = append(plan.Variants, b.variantPlan(&b.Variants[i], &r))
	}
	return plan
}

func (b *planBasis) variantPlan(v *variantBasis, r *result.VariantResult) result.VariantPlan {
	plan, rest := result.VariantPlan{Name: r.Name, Pools: []result.PoolPlan{}}, maps.Clone(v.Outlooks)
	for _, pool := range r.Pools {
		outlook := rest[pool.Name]
		if delete(rest, pool.Name); outlook == nil {
			outlook = &forecast.Outlook{Replicas: pool.Replicas}
		}
		p := poolPlan(&pool, outlook, v)
		p.Underway = b.Underway[pool.Name]
		plan.Pools = append(plan.Pools, p)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		if o := rest[name]; o != nil && len(o.Doubts) > 0 {
			plan.Pools = append(plan.Pools, result.PoolPlan{Name: name, Rolls: result.RollsUnknown, Causes: []string{}, LeftOut: true, Unknown: unknowns(o.Doubts)})
		}
	}
	return plan
}

func poolPlan(r *result.PoolResult, o *forecast.Outlook, v *variantBasis) result.PoolPlan {
	doubts := slices.DeleteFunc(slices.Clone(o.Doubts), func(d forecast.Doubt) bool { return !strings.Contains(r.Blocked, d.Refuted) })
	worst := func(m record.Metric) int { return int(r.Metrics[m].Max) }
	p := result.PoolPlan{
		Name: r.Name, Rolls: result.RollsNo, Upgrade: o.Upgrade, Causes: causesOf(r, o, v),
		Replicas: r.Replicas, ReplicasAfter: o.Replicas, Created: o.Created, Deleted: o.Deleted, Paused: o.Paused,
		Nodes: worst(record.NodesDisrupted), Rollout: r.Rollout, PeakUnavailable: worst(record.PeakUnavailable),
		ExtraMachines: worst(record.PeakSurge), Blocked: r.Blocked, Unknown: unknowns(doubts),
	}
	if p.Deleted {
		p.ReplicasAfter = 0
	}
	if slices.ContainsFunc(doubts, func(d forecast.Doubt) bool { return d.Refuted != "" }) {
		p.Blocked = "" // only the model waits on that
	}
	switch {
	case p.Nodes > 0:
		p.Rolls, p.Spurious = result.RollsYes, worst(record.SpuriousRollouts)
		p.Wanted = max(0, worst(record.Rollouts)-p.Spurious)
	case p.Blocked != "":
		p.Rolls = result.RollsBlocked
	}
	// A doubt does not change the answer of a pool that rolls for another reason.
	certain := p.Rolls != result.RollsNo && slices.ContainsFunc(p.Causes, func(cause string) bool {
		return !slices.ContainsFunc(doubts, func(d forecast.Doubt) bool { return d.Decisive || slices.Contains(d.Inputs, cause) })
	})
	if len(doubts) > 0 && !certain && !p.Created && !p.Deleted {
		p.Rolls = result.RollsUnknown
	} else {
		p.Unknown = nil
	}
	return p
}

// causesOf leaves out the inputs that changed along the way and could roll nothing.
func causesOf(r *result.PoolResult, o *forecast.Outlook, v *variantBasis) []string {
	causes := append([]string{}, r.Causes...)
	if len(causes) == 0 {
		// It has no new target: it is held back, or an in-place pool has only a new machine template.
		for _, name := range o.Asked {
			if r.Blocked != "" || o.Upgrade == api.InPlace && v.Inputs[name].PoolTemplate {
				causes = append(causes, name)
			}
		}
	}
	inert := func(name string) bool {
		// One that no change moved has only come into reach, as cpo_image does with a proxy.
		input, exists := v.Inputs[name]
		return exists && (input.Inert || !slices.Contains(o.Asked, name))
	}
	if active := slices.DeleteFunc(slices.Clone(causes), inert); len(active) > 0 {
		return active
	}
	return causes
}

func unknowns(doubts []forecast.Doubt) (all []result.Unknown) {
	for _, d := range doubts {
		all = append(all, result.Unknown{Why: d.Why, Supply: d.Supply})
	}
	return all
}
