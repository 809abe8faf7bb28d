package scenarios

import (
	"context"
	"fmt"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
)

// A Replay is one variant and seed, run again with a trace.
type Replay struct {
	Scenario *Scenario
	Variant  *Variant
	Seed     uint64
	Outcome  *record.Outcome
}

func trace(ctx context.Context, scenario *Scenario, variant *Variant, seed uint64) (Replay, error) {
	outcome, err := variant.Model.Run(ctx, model.Options{Seed: seed, Policies: variant.Policies, Trace: true})
	if err != nil {
		return Replay{}, fmt.Errorf("variant %q, seed %d: %w", variant.Name, seed, err)
	}
	return Replay{scenario, variant, seed, outcome}, nil
}
