package secrets

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// WithJanitor gives a policy the janitor of an earlier day: none at all, as
// before HyperShift PR 3969, or one with no guard, as before PR 4269.
type WithJanitor struct {
	policy.Secrets
	Off   bool
	Grace time.Duration
}

// Sweep overrides the policy's own.
func (p WithJanitor) Sweep(_ context.Context, l policy.Leftover) (policy.Disposal, error) {
	if p.Off {
		return policy.Disposal{}, nil
	}
	return unguarded(l, p.Grace), nil
}

// Watches are the policy's own.
func (p WithJanitor) Watches(host policy.Host) []kube.Watch {
	if w, ok := p.Secrets.(policy.Watcher); ok {
		return w.Watches(host)
	}
	return nil
}
