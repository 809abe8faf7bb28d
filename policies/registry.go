// Package policies is the registry of policies: upstream's, those proposed in
// its pull requests, and our own. A [Registry] is a value; add to a copy of
// [Builtin] to run a policy of your own.
package policies

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/policy"
)

// A Point is a decision that a policy makes.
type Point string

// The decision points.
const (
	Rollout    Point = "rollout"
	Secrets    Point = "secrets"
	Completion Point = "completion"
	Planner    Point = "planner"
	Mirror     Point = "mirror"
	InPlace    Point = "in_place"
	Windows    Point = "windows"
)

// Points lists the decision points.
func Points() []Point {
	return []Point{Rollout, Secrets, Completion, Planner, Mirror, InPlace, Windows}
}

// Params lists the parameters that the point's policies take, by their scenario keys.
func (p Point) Params() []string {
	switch p {
	case Rollout:
		return []string{"ignore", "add"}
	case Secrets:
		return []string{"token_grace", "janitor"}
	case Windows:
		return []string{"max_parallel", "reads"}
	default:
		return nil
	}
}

// Params holds a policy's parameters. The zero value gives its defaults.
type Params struct {
	Ignore, Add []string       // inputs that the rollout hashes leave out, or take in
	TokenGrace  *time.Duration // how long an old token stays valid
	Janitor     string         // "off" or "unguarded"
	MaxParallel int            // Windows nodes that may be down at once
	Reads       string         // "live" or "cached"
}

// A Policy is one entry of a registry.
type Policy struct {
	Point   Point
	Name    string
	Summary string
	// Install sets the policy's field of a set.
	Install func(*policy.Set, Params)
}

// A Registry holds policies by point and name.
type Registry struct{ policies []Policy }

// With returns a registry that also holds these policies. One that has the
// point and name of an earlier one replaces it.
func (r Registry) With(more ...Policy) Registry {
	r.policies = slices.Clone(r.policies)
	for _, p := range more {
		if i := r.index(p.Point, p.Name); i >= 0 {
			r.policies[i] = p
		} else {
			r.policies = append(r.policies, p)
		}
	}
	return r
}

// Policies lists the policies of one point.
func (r Registry) Policies(point Point) []Policy {
	return slices.DeleteFunc(slices.Clone(r.policies), func(p Policy) bool { return p.Point != point })
}

func (r Registry) index(point Point, name string) int {
	return slices.IndexFunc(r.policies, func(p Policy) bool { return p.Point == point && p.Name == name })
}
