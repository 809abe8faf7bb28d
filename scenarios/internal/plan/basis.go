package plan

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Basis is what a plan needs to know of the dumps and the scenario. All else it reads from the result.
// A shard stores it, since a merge has neither.
type Basis struct {
	Start    time.Time `json:",omitzero"`
	Assumed  []string
	Underway map[string]bool              // the pools whose rollout had begun in the dump
	Variants []variantBasis               // in the order of the result's
	Accounts map[string]*forecast.Account `json:",omitempty"` // by pool
	Gaps     []forecast.Gap               `json:",omitempty"`
}

type variantBasis struct {
	Caveats []string
	Doubts  map[string][]forecast.Doubt // by pool
	// OperatorDoubts apply to every NodePool.
	OperatorDoubts []forecast.Doubt
	Inputs         map[string]inputBasis
	TakenBack      map[string][]string `json:",omitempty"` // inputs, by pool
	// Plain holds the clusters of plain Cluster API, whose pools have no NodePool.
	Plain   map[string]bool          `json:",omitempty"`
	Budgets map[string][]budgetBasis `json:",omitempty"` // by cluster
	// OldPools is only in shards of the first release.
	OldPools map[string]oldPool `json:"Outlooks,omitempty"`
}

type inputBasis struct {
	Inert        bool // it can roll nothing
	PoolTemplate bool // it is a pool's, and feeds only the machine template
}

// Make reads the result of running s, which was compiled from f.
func Make(f *forecast.Forecast, s *result.Scenario, r *result.Result) *result.Plan {
	b := &Basis{Start: f.Start, Assumed: f.Lines(dump.Assumed), Underway: f.Underway, Accounts: f.Accounts, Gaps: f.Gaps}
	if r == nil || len(r.Scenarios) == 0 { // interrupted before any seed finished
		return b.Plan(&result.ScenarioResult{})
	}
	if s != nil && string(s.Source) != r.Scenarios[0].Source {
		s = nil // the result is another scenario's
	}
	for _, v := range r.Scenarios[0].Variants {
		b.Variants = append(b.Variants, basisOf(f, s, &v))
	}
	if s != nil && len(s.Variants) > 0 && s.Variants[0].World != nil { // an override may have moved it
		b.Start = s.Variants[0].World.Start
	}
	plan := b.Plan(&r.Scenarios[0])
	if r.Shard != (result.Shard{}) {
		stored, _ := json.Marshal(b) // plain data always encodes
		private.Set(plan, json.RawMessage(stored))
	}
	return plan
}

func basisOf(f *forecast.Forecast, s *result.Scenario, ran *result.VariantResult) variantBasis {
	v := variantNamed(s, ran.Name)
	if v == nil {
		doubts := map[string][]forecast.Doubt{}
		for _, pool := range ran.Pools {
			doubts[pool.Name] = []forecast.Doubt{foreignResult}
		}
		return variantBasis{Doubts: doubts}
	}
	b := variantBasis{
		Caveats: forecast.Caveats(v.World), Doubts: f.OpenDoubts(load.OriginOf(v).Document),
		OperatorDoubts: forecast.OperatorDoubts(v.World), Inputs: map[string]inputBasis{}, TakenBack: takenBack(v.World),
		Plain: map[string]bool{}, Budgets: budgetsOf(f, v.World),
	}
	for _, c := range v.World.Clusters {
		if c.Manager == spec.ClusterAPI {
			b.Plain[c.Name] = true
		}
	}
	for _, in := range v.World.Inputs {
		b.Inputs[in.Name] = inputBasis{
			Inert:        in.Feeds == 0 && in.MustRoll != spec.Must,
			PoolTemplate: in.Feeds == api.TemplateHash && in.Scope == spec.PoolScope,
		}
	}
	return b
}

// variantNamed returns nil unless the loader compiled such a variant.
func variantNamed(s *result.Scenario, name string) *result.Variant {
	if s == nil {
		return nil
	}
	for i := range s.Variants {
		if v := &s.Variants[i]; v.Name == name && v.World != nil && load.OriginOf(v).Document != nil {
			return v
		}
	}
	return nil
}

var foreignResult = forecast.Doubt{
	Decisive: true,
	Why:      "the result does not come from running this fleet's scenario with this release",
	Supply:   "run the scenario that Fleet.Scenario returns, and give both to Fleet.Plan",
}

// StoredIn returns the basis of a shard's plan, or nil if the shard has none that fits it.
func StoredIn(shard *result.Result) *Basis {
	if shard.Plan == nil || len(shard.Scenarios) != 1 {
		return nil
	}
	var b Basis
	err := json.Unmarshal(private.Get[json.RawMessage](shard.Plan), &b)
	if err != nil || len(b.Variants) != len(shard.Scenarios[0].Variants) {
		return nil
	}
	return &b
}

// An oldPool is what the first release stored of a pool. Its runs recorded neither their end nor typed reasons.
type oldPool struct {
	record.PoolEnd
	Asked  []string
	Doubts []struct {
		forecast.Doubt
		Refuted string // how that release words a refused release
	}
}

// upgrade returns what today's runs and shards would hold. Both the message and the words
// sought in it were stored by that release, so no rewording can change the answer.
func (old oldPool) upgrade(pool result.PoolResult) (result.PoolResult, []forecast.Doubt) {
	old.ChangedInputs = old.Asked
	if old.Deleted {
		old.Replicas = 0
	}
	pool.End = &old.PoolEnd
	var doubts []forecast.Doubt
	for _, d := range old.Doubts {
		d.When = nil // that release stored only the doubts that met it
		d.IfReleaseRefused = d.Refuted != ""
		if d.IfReleaseRefused && strings.Contains(pool.Blocked, d.Refuted) {
			pool.BlockedReason = record.ReleaseRefused
		}
		doubts = append(doubts, d.Doubt)
	}
	return pool, doubts
}
