// Package plan says, from the result of running an imported fleet, what will happen to each pool.
package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Plan reads the result of the scenario that the basis was made for.
func (b *Basis) Plan(s *result.ScenarioResult) *result.Plan {
	plan := &result.Plan{Start: b.Start, Variants: []result.VariantPlan{}, Assumed: append([]string{}, b.Assumed...)}
	for _, gap := range b.Gaps {
		if unknown := (result.Unknown{Why: gap.Why, Supply: gap.Supply}); !slices.Contains(plan.Unknown, unknown) {
			plan.Unknown = append(plan.Unknown, unknown)
		}
	}
	for i, ran := range s.Variants {
		if ran.Seeds == 0 {
			continue
		}
		v := &b.Variants[i]
		for _, caveat := range v.Caveats {
			if !slices.Contains(plan.Assumed, caveat) {
				plan.Assumed = append(plan.Assumed, caveat)
			}
		}
		pools := []result.PoolPlan{}
		for _, pool := range ran.Pools {
			p := v.poolPlan(pool, b.account(pool.Name), b.Underway[pool.Name])
			b.doubtExistence(&p)
			pools = append(pools, p)
		}
		pools = append(pools, b.leftOut(v, ran.Pools)...)
		plan.Variants = append(plan.Variants, result.VariantPlan{Name: ran.Name, Pools: pools})
	}
	return plan
}

// leftOut plans the pools that did not run, because the import could not read them or they will never be made.
func (b *Basis) leftOut(v *variantBasis, ran []result.PoolResult) (plans []result.PoolPlan) {
	rest := map[string]bool{}
	for name := range b.Accounts {
		rest[name] = true
	}
	for name := range v.Doubts {
		rest[name] = true
	}
	for name := range v.OldPools {
		rest[name] = true
	}
	for _, pool := range ran {
		delete(rest, pool.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		p := v.poolPlan(result.PoolResult{Name: name, End: &record.PoolEnd{}}, b.account(name), false)
		if p.Rolls != result.RollsNo {
			p.LeftOut = true
			plans = append(plans, p)
		}
	}
	return plans
}

// doubts returns a pool with its End filled in, and the doubts that matter after what the run did to it.
func (v *variantBasis) doubts(pool result.PoolResult) (result.PoolResult, []forecast.Doubt) {
	var doubts []forecast.Doubt
	switch {
	case v.OldPools != nil:
		pool, doubts = v.OldPools[pool.Name].upgrade(pool)
	case pool.End == nil:
		pool.End = &record.PoolEnd{Replicas: pool.Replicas}
		doubts = []forecast.Doubt{foreignResult}
	case pool.End.Upgrade == "", v.isPlain(pool.Name): // it has no NodePool
		doubts = slices.Clone(v.Doubts[pool.Name])
	default:
		doubts = slices.Concat(v.OperatorDoubts, v.Doubts[pool.Name])
	}
	changed := func(input string) bool { return slices.Contains(pool.End.ChangedInputs, input) }
	return pool, slices.DeleteFunc(doubts, func(d forecast.Doubt) bool {
		untouched := len(d.When) > 0 && !slices.ContainsFunc(d.When, changed)
		return untouched || d.IfReleaseRefused && pool.BlockedReason != record.ReleaseRefused
	})
}

func (v *variantBasis) poolPlan(pool result.PoolResult, account forecast.Account, underway bool) result.PoolPlan {
	pool, doubts := v.doubts(pool)
	worst := func(m record.Metric) int { return int(pool.Metrics[m].Max) }
	end := pool.End
	p := result.PoolPlan{
		Name: pool.Name, Rolls: result.RollsNo, Upgrade: end.Upgrade, Causes: v.causes(&pool), Blocked: pool.Blocked,
		Replicas: pool.Replicas, ReplicasAfter: end.Replicas,
		Created: end.Created, Deleted: end.Deleted, Paused: end.Paused, Underway: underway,
		Nodes: worst(record.NodesDisrupted), Rollout: pool.Rollout,
		PeakUnavailable: worst(record.PeakUnavailable), ExtraMachines: worst(record.PeakExtraMachines),
	}
	if slices.ContainsFunc(doubts, func(d forecast.Doubt) bool { return d.IfReleaseRefused }) {
		p.Blocked = "" // the model refuses a release that the real operator will accept
	}
	switch {
	case p.Nodes > 0:
		p.Rolls = result.RollsYes
		p.Spurious = worst(record.SpuriousRollouts)
		p.Wanted = max(0, worst(record.Rollouts)-p.Spurious)
	case p.Blocked != "":
		p.Rolls = result.RollsBlocked
	case end.Unreached:
		leaveUnstarted(&p, worst(record.UnstartedPools) > 0, account.Edits)
	}
	halted := account.Halted != "" && !p.Deleted
	if halted {
		halt(&p, account.Halted)
		// Whatever else was edited waits behind the halt.
		doubts = slices.DeleteFunc(doubts, func(d forecast.Doubt) bool { return !d.Decisive })
	}
	switch {
	case account.Refused != "":
		p.Rolls, p.Refused = result.RollsRefused, account.Refused
	case inDoubt(&p, doubts):
		p.Rolls, p.Unknown = result.RollsUnknown, unknowns(doubts)
	}
	p.Notes = slices.Clone(account.Notes)
	v.nameBudgets(&p)
	excuseDeferral(&p, pool.BlockedReason)
	if p.Blocked != "" && v.OldPools == nil {
		p.Condition = cmp.Or(account.Condition, v.conditionOf(&pool, halted))
	}
	p.Edits = edits(account.Edits, p.Causes, halted || p.Refused != "")
	for _, input := range v.TakenBack[p.Name] {
		if slices.Contains(p.Causes, input) {
			p.TakenBack = append(p.TakenBack, input)
		}
	}
	return p
}

// inDoubt reports whether the doubts could change a pool's answer. They cannot if the pool comes
// or goes as a whole, or if it rolls or is blocked for a cause that none of them touches.
func inDoubt(p *result.PoolPlan, doubts []forecast.Doubt) bool {
	if len(doubts) == 0 || p.Created || p.Deleted {
		return false
	}
	certain := func(cause string) bool {
		return !slices.ContainsFunc(doubts, func(d forecast.Doubt) bool {
			return d.Decisive || slices.Contains(d.Inputs, cause)
		})
	}
	return p.Rolls == result.RollsNo || !slices.ContainsFunc(p.Causes, certain)
}

// causes leaves out the inputs that changed along the way and could roll nothing.
func (v *variantBasis) causes(pool *result.PoolResult) []string {
	causes := append([]string{}, pool.Causes...)
	if len(causes) == 0 {
		// It has no new target: it is held back, or an in-place pool has only a new machine template.
		for _, name := range pool.End.ChangedInputs {
			if pool.Blocked != "" || pool.End.Upgrade == api.InPlace && v.Inputs[name].PoolTemplate {
				causes = append(causes, name)
			}
		}
	}
	inert := func(name string) bool {
		// An input that no change set has only begun to reach the pool, as cpo_image does with a proxy.
		input, exists := v.Inputs[name]
		return exists && (input.Inert || !slices.Contains(pool.End.ChangedInputs, name))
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
