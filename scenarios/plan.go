package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
)

// A Plan says what will happen to each pool of an imported fleet.
type Plan struct {
	// Variants is in the order of the result's.
	Variants []VariantPlan `json:"variants"`
	// Assumed lists what the import made up for, and what no dump can show.
	Assumed []string `json:"assumed"`
}

// Known reports whether every pool of every variant has a verdict other than [RollsUnknown].
func (p *Plan) Known() bool {
	return !slices.ContainsFunc(p.Variants, func(v VariantPlan) bool {
		return slices.ContainsFunc(v.Pools, func(pool PoolPlan) bool { return pool.Rolls == RollsUnknown })
	})
}

// A VariantPlan is the plan under one variant. The fleet's totals are in its [VariantResult].
type VariantPlan struct {
	Name string `json:"name"`
	// Pools is in the order of the result's, followed by those that the import left out.
	Pools []PoolPlan `json:"pools"`
}

// Rolls is the answer to whether a pool's nodes will be replaced or updated.
type Rolls string

// The answers.
const (
	RollsYes     Rolls = "yes" // in at least one seed
	RollsNo      Rolls = "no"
	RollsBlocked Rolls = "blocked" // it has work pending, and no node is touched
	RollsUnknown Rolls = "unknown" // it turns on something that the dumps do not show
)

// A PoolPlan is the plan for one pool or Windows set. Its counts are the worst
// of any seed. Where the answer is unknown, they rest on a guess that Unknown states.
type PoolPlan struct {
	Name  string `json:"name"`
	Rolls Rolls  `json:"rolls"`
	// Upgrade is empty for a Windows set, and for a pool that was left out.
	Upgrade api.Strategy `json:"upgrade,omitempty"`
	Causes  []string     `json:"causes"`
	// Wanted and Spurious count its rollouts that somebody asked for, and that nobody did.
	Wanted   int `json:"wanted_rollouts"`
	Spurious int `json:"spurious_rollouts"`

	Replicas      int32 `json:"replicas"`
	ReplicasAfter int32 `json:"replicas_after"`
	Created       bool  `json:"created,omitempty"`
	Deleted       bool  `json:"deleted,omitempty"`
	Paused        bool  `json:"paused,omitempty"`    // at the end
	Underway      bool  `json:"under_way,omitempty"` // in the dump
	LeftOut       bool  `json:"left_out,omitempty"`  // of the simulation

	Nodes           int       `json:"nodes_disrupted"`
	Rollout         Quantiles `json:"rollout_seconds"`
	PeakUnavailable int       `json:"peak_unavailable"`
	ExtraMachines   int       `json:"extra_machines"`
	Blocked         string    `json:"blocked,omitempty"`
	Unknown         []Unknown `json:"unknown,omitempty"`
}

// An Unknown is something that the dumps do not show, and how to supply it.
type Unknown struct {
	Why    string `json:"why"`
	Supply string `json:"supply"`
}

// Plan reads the result of running s, which [Fleet.Scenario] returned.
func (f *Fleet) Plan(s *Scenario, result *Result) *Plan {
	plan := &Plan{Variants: []VariantPlan{}, Assumed: append([]string{}, f.forecast.Lines(dump.Assumed)...)}
	if len(result.Scenarios) == 0 { // interrupted before any seed finished
		return plan
	}
	for i, r := range result.Scenarios[0].Variants {
		if r.Seeds == 0 {
			continue
		}
		v := &s.Variants[i]
		for _, caveat := range forecast.Caveats(v.World) {
			if !slices.Contains(plan.Assumed, caveat) {
				plan.Assumed = append(plan.Assumed, caveat)
			}
		}
		plan.Variants = append(plan.Variants, f.variantPlan(v, &r))
	}
	return plan
}

func (f *Fleet) variantPlan(v *Variant, r *VariantResult) VariantPlan {
	plan := VariantPlan{Name: v.Name, Pools: []PoolPlan{}}
	outlooks := f.forecast.Outlooks(v.document, v.World)
	inputs := map[string]spec.Input{}
	for _, input := range v.World.Inputs {
		inputs[input.Name] = input
	}
	for _, pool := range r.Pools {
		outlook := outlooks[pool.Name]
		if delete(outlooks, pool.Name); outlook == nil {
			outlook = &forecast.Outlook{Replicas: pool.Replicas}
		}
		p := poolPlan(&pool, outlook, inputs)
		p.Underway = f.forecast.Underway[pool.Name]
		plan.Pools = append(plan.Pools, p)
	}
	for _, name := range slices.Sorted(maps.Keys(outlooks)) {
		if doubts := outlooks[name].Doubts; len(doubts) > 0 {
			plan.Pools = append(plan.Pools, PoolPlan{Name: name, Rolls: RollsUnknown, Causes: []string{}, LeftOut: true, Unknown: unknowns(doubts)})
		}
	}
	return plan
}

func poolPlan(r *PoolResult, o *forecast.Outlook, inputs map[string]spec.Input) PoolPlan {
	doubts := slices.DeleteFunc(slices.Clone(o.Doubts), func(d forecast.Doubt) bool { return !strings.Contains(r.Blocked, d.Refuted) })
	worst := func(m record.Metric) int { return int(r.Metrics[m].Max) }
	p := PoolPlan{
		Name: r.Name, Rolls: RollsNo, Upgrade: o.Upgrade, Causes: causesOf(r, o, inputs),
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
		p.Rolls, p.Spurious = RollsYes, worst(record.SpuriousRollouts)
		p.Wanted = max(0, worst(record.Rollouts)-p.Spurious)
	case p.Blocked != "":
		p.Rolls = RollsBlocked
	}
	// A doubt does not change the answer of a pool that rolls for another reason.
	certain := p.Rolls != RollsNo && slices.ContainsFunc(p.Causes, func(cause string) bool {
		return !slices.ContainsFunc(doubts, func(d forecast.Doubt) bool { return d.Decisive || slices.Contains(d.Inputs, cause) })
	})
	if len(doubts) > 0 && !certain && !p.Created && !p.Deleted {
		p.Rolls = RollsUnknown
	} else {
		p.Unknown = nil
	}
	return p
}

// causesOf leaves out the inputs that changed along the way and could roll nothing.
func causesOf(r *PoolResult, o *forecast.Outlook, inputs map[string]spec.Input) []string {
	causes := append([]string{}, r.Causes...)
	if len(causes) == 0 {
		// It has no new target: it is held back, or an in-place pool has only a new machine template.
		for _, name := range o.Asked {
			if r.Blocked != "" || o.Upgrade == api.InPlace && inputs[name].Feeds == api.TemplateHash && inputs[name].Scope == spec.PoolScope {
				causes = append(causes, name)
			}
		}
	}
	inert := func(name string) bool {
		// One that no change moved has only come into reach, as cpo_image does with a proxy.
		input, exists := inputs[name]
		return exists && (input.Feeds == 0 && input.MustRoll != spec.Must || !slices.Contains(o.Asked, name))
	}
	if active := slices.DeleteFunc(slices.Clone(causes), inert); len(active) > 0 {
		return active
	}
	return causes
}

func unknowns(doubts []forecast.Doubt) (all []Unknown) {
	for _, d := range doubts {
		all = append(all, Unknown{d.Why, d.Supply})
	}
	return all
}
