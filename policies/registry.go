// Package policies is the registry of policies: upstream's, those proposed in
// its pull requests, and our own. A [Registry] is a value; add to a copy of
// [Builtin] to run a policy, or check an invariant, of your own.
package policies

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/policy"
)

// A Policy is one entry of a registry.
type Policy struct {
	Point   Point
	Name    string
	Summary string
	// Install sets the policy's field of a set.
	Install func(*policy.Set, Params)
	// Parameters are those that it takes besides [Point.Parameters].
	Parameters []Parameter
}

// A Registry holds policies by point and name, the invariants that runs are held to, and engines.
type Registry struct {
	policies   []Policy
	invariants []invariant.Invariant
	engines    []engine.Engine
	err        error
}

// With returns a registry that also holds these policies. One that has the
// point and name of an earlier one replaces it. [Registry.Err] reports a mistake in any of them.
func (r Registry) With(more ...Policy) Registry {
	r.policies = slices.Clone(r.policies)
	for _, p := range more {
		if err := p.validate(); err != nil {
			r.err = errors.Join(r.err, fmt.Errorf("cannot register the %s policy %q: %w", p.Point, p.Name, err))
			continue
		}
		if i := r.index(p.Point, p.Name); i >= 0 {
			r.policies[i] = p
		} else {
			r.policies = append(r.policies, p)
		}
	}
	return r
}

// Err returns the mistakes in what was added. No scenario loads with a registry that has one.
func (r Registry) Err() error { return r.err }

// Policies lists the policies of one point.
func (r Registry) Policies(point Point) []Policy {
	return slices.DeleteFunc(slices.Clone(r.policies), func(p Policy) bool { return p.Point != point })
}

func (r Registry) index(point Point, name string) int {
	for i := range r.policies { // not IndexFunc, which would copy each
		if p := &r.policies[i]; p.Name == name && p.Point == point {
			return i
		}
	}
	return -1
}

func (p Policy) validate() error {
	switch {
	case !slices.Contains(Points(), p.Point):
		return fmt.Errorf("its Point is not one of %q", Points())
	case p.Name == "":
		return errors.New("it has no Name")
	case p.Install == nil:
		return errors.New("it has no Install")
	case slices.Contains(p.Parameters, nil):
		return errors.New("one of its Parameters is nil")
	}
	taken := append(p.Point.Params(), "use") // the keys that share a table with a parameter
	for _, parameter := range p.Parameters {
		name := parameter.Describe().Name
		if err := errors.Join(checkKey(name, taken), parameter.validate()); err != nil {
			return fmt.Errorf("parameter %q: %w", name, err)
		}
		taken = append(taken, name)
	}
	return nil
}

// A key needs no quotes in TOML or in a shell, and has no dot to confuse a path such as --set takes.
var keyPattern = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// checkKey says why a name cannot be a new key of a scenario's table.
func checkKey(name string, taken []string) error {
	if len(name) > 63 || !keyPattern.MatchString(name) {
		return errors.New(`a name is a lower-case letter, then at most 62 of those, digits, "_" and "-"`)
	}
	if slices.Contains(taken, name) {
		return errors.New("the name is taken")
	}
	return nil
}
