package load

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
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
	// Written is the whole file, and Flags what was applied to it.
	Written *document.Document
	Flags   document.Flags
	document.Compiled
}

// OriginOf returns the zero value for a variant that was built by hand.
func OriginOf(v *result.Variant) Origin { return private.Get[Origin](v) }

// RunOptions returns what every run of a variant is given, so that none goes without the invariants.
func RunOptions(v *result.Variant, seed uint64) model.Options {
	return model.Options{Seed: seed, Policies: v.Policies, Invariants: OriginOf(v).Registry.Invariants()}
}

// HasPolicies reports whether a variant still has the policies that the loader gave it.
func (o *Origin) HasPolicies(v *result.Variant) bool {
	// Go has no == for functions, and reflect compares only their code, which all compiled sources share.
	// A func value is a pointer to its closure.
	closure := func(f *policy.Source) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(f)) }
	return closure(&o.Policies) == closure(&v.Policies)
}

// CheckScenario fails unless every variant can run. Go code may have built or edited them.
func CheckScenario(s *result.Scenario) error {
	if s == nil {
		return errors.New("the scenario is nil")
	}
	for i := range s.Variants {
		if err := CheckVariant(&s.Variants[i]); err != nil {
			return fmt.Errorf("%s: variant %q: %w", cmp.Or(s.File, s.Name), s.Variants[i].Name, err)
		}
	}
	return nil
}

// CheckVariant fails unless a variant is complete and its Model is its World's. Runs use the one,
// while descriptions and explanations read the other.
func CheckVariant(v *result.Variant) error {
	if v.World == nil || v.Model == nil || v.Policies == nil {
		return errors.New("it needs a World, a Model and Policies")
	}
	built, err := Remodel(v, v.World)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(built, v.Model) {
		return errors.New("its Model is not its World's: after changing World, set Model with model.New")
	}
	return nil
}
