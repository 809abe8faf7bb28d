package mirror

import (
	"context"

	"github.com/rollsim/rollsim/model/policy"
)

// DeleteWhenAbsent is HyperShift before PR 8672. It cannot tell a source that is
// being migrated from one that was removed.
type DeleteWhenAbsent struct{ upstream }

// Copy has no ownership guard.
func (DeleteWhenAbsent) Copy(ctx context.Context, c policy.Copy) error {
	return migrateAndWrite(ctx, c, false)
}

// Prune always deletes.
func (DeleteWhenAbsent) Prune(ctx context.Context, s policy.Stray) error { return remove(ctx, s.Copy) }
