package spec

import (
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Selector narrows a change or a fault. The zero value selects everything.
type Selector struct {
	Clusters string `toml:"clusters,glob"` // a glob, as path.Match reads it
	Pools    string `toml:"pools,pools"`   // globs for "CLUSTER/POOL"
	Where    Where  `toml:"where"`
}

// Where is a condition on a cluster or pool. The zero value always holds.
type Where struct {
	Platform api.Platform
	Release  Constraint
	Inputs   []Value // an empty value asks that the input be unset
	// Labels must all be on a pool or its cluster. Only a [Selector] takes them, and Holds does not look at them.
	Labels Labels
}

// Holds reports whether the condition holds of something with this platform,
// release and inputs.
func (w Where) Holds(platform api.Platform, release api.Release, inputs kube.Map) bool {
	for _, in := range w.Inputs {
		if inputs.Get(in.Name) != in.Value {
			return false
		}
	}
	return (w.Platform == "" || w.Platform == platform) && w.Release.Allows(release)
}

// A Value is the value of one input. An input that is unset or false has the
// empty value, and one that is true has "true".
type Value struct{ Name, Value string }

// A Constraint is a condition on a release. The zero value allows all.
type Constraint struct {
	text   string
	bounds []bound
}

type bound struct {
	operator    string
	release     api.Release
	wholeStream bool // no patch was given
}

// ParseConstraint reads comparisons separated by commas, such as ">=4.20, <4.23".
// A release with no patch stands for its whole stream: "4.20" allows 4.20.8.
func ParseConstraint(s string) (Constraint, error) {
	c := Constraint{text: s}
	for part := range strings.SplitSeq(s, ",") {
		part = strings.TrimSpace(part)
		version := strings.TrimLeft(part, "<>=! ")
		operator := strings.TrimSpace(part[:len(part)-len(version)])
		release, err := api.ParseRelease(version)
		switch operator {
		case "", "=", "==", "!=", "<", "<=", ">", ">=":
			if err == nil {
				c.bounds = append(c.bounds, bound{operator, release, strings.Count(version, ".") == 1})
				continue
			}
		}
		return Constraint{}, fmt.Errorf("%q is not a release or a range such as \">=4.23\"", s)
	}
	return c, nil
}

// Allows reports whether r meets every comparison. A Kubernetes version meets none with an OpenShift release.
func (c Constraint) Allows(r api.Release) bool {
	for _, b := range c.bounds {
		if r.Kubernetes() != b.release.Kubernetes() {
			return false
		}
		order := r.Compare(b.release)
		if b.wholeStream {
			order = r.Stream() - b.release.Stream()
		}
		var ok bool
		switch {
		case order < 0:
			ok = b.operator == "<" || b.operator == "<=" || b.operator == "!="
		case order > 0:
			ok = b.operator == ">" || b.operator == ">=" || b.operator == "!="
		default:
			ok = b.operator != "<" && b.operator != ">" && b.operator != "!="
		}
		if !ok {
			return false
		}
	}
	return true
}

func (c Constraint) String() string { return c.text }
