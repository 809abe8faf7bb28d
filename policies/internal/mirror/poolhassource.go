package mirror

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// WhilePoolHasSource is HyperShift PR 8890. A valid pool has one source at most,
// so while that one migrates it has none.
type WhilePoolHasSource struct{ upstream }

// Prune keeps a copy if another source belongs to the same pool.
func (WhilePoolHasSource) Prune(ctx context.Context, s policy.Stray) error {
	if slices.ContainsFunc(s.Sources, func(source *api.MirroredConfig) bool { return source.Scope == s.Copy.Scope }) {
		return nil
	}
	return remove(ctx, s.Copy)
}
