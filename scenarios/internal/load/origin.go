package load

import (
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/result"
)

// An Origin is what the loader knew of a variant.
type Origin struct {
	// Document holds this variant alone, with its overrides and the flags applied.
	Document *document.Document
	Registry policies.Registry
	document.Compiled
}

// OriginOf returns the zero value for a variant that was built by hand.
func OriginOf(v *result.Variant) Origin { return private.Get[Origin](v) }
