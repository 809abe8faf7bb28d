package policies

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/engine"
)

// WithEngines returns a registry that also holds these engines, which a variant can then
// choose in place of the model's Cluster API. [Registry.Err] reports a mistake in any of them.
func (r Registry) WithEngines(more ...engine.Engine) Registry {
	r.engines = slices.Clone(r.engines)
	for _, e := range more {
		if err := r.checkEngine(e); err != nil {
			r.err = errors.Join(r.err, fmt.Errorf("cannot register the engine %q: %w", e.Name, err))
			continue
		}
		r.engines = append(r.engines, e)
	}
	return r
}

// Engines lists the engines besides the model, in the order in which they were added.
func (r Registry) Engines() []engine.Engine { return slices.Clone(r.engines) }

func (r Registry) checkEngine(e engine.Engine) error {
	if e.Start == nil {
		return errors.New("it has no Start")
	}
	taken := []string{engine.Model}
	for _, other := range r.engines {
		taken = append(taken, other.Name)
	}
	return checkKey(e.Name, taken)
}
