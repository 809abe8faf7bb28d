package mirror

import (
	"context"

	"github.com/rollsim/rollsim/model/policy"
)

// KeepMirrored is HyperShift PR 8672, which keeps any copy with the mirror label.
type KeepMirrored struct{ upstream }

// Prune never deletes, since every copy has that label.
func (KeepMirrored) Prune(context.Context, policy.Stray) error { return nil }
