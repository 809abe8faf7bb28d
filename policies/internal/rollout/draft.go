package rollout

import (
	"context"

	"github.com/rollsim/rollsim/model/policy"
)

// Draft is PR 8698 as first reviewed. The workload follows the rollout hash but
// the Secrets still follow the full one, so the two can part.
type Draft struct{ SplitHash }

// Target always writes the computed Secrets, and cleans up the recorded ones.
func (p Draft) Target(_ context.Context, pool *policy.Pool) (policy.Target, error) {
	t, _ := p.decide(pool)
	t.UpdatePending = false // the condition came later
	return t, nil
}
