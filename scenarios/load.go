package scenarios

import (
	"errors"
	"io"

	"github.com/rollsim/rollsim/policies"
)

// LoadOptions holds what the command line adds to a scenario file.
type LoadOptions struct {
	// Registry holds the policies. The zero value means [policies.Builtin].
	Registry policies.Registry
	// Variants, if not empty, names the variants to keep.
	Variants []string
	// Preset and Policies ("POINT=NAME") win over every variant's own choices.
	Preset   string
	Policies []string
	// Set ("KEY=VALUE") edits the scenario, after each variant's overrides.
	Set []string
	// Sweeps ("KEY=A,B,C") runs each variant with every combination of values.
	Sweeps []string
	// Stdin is read for the argument "-".
	Stdin io.Reader
}

// Load reads a file, every *.toml file of a folder, a built-in scenario, or
// standard input for "-".
func Load(arg string, options LoadOptions) ([]*Scenario, error) {
	return nil, errors.New("the loader is not written yet")
}

// Parse reads one scenario. Errors and warnings call it file.
func Parse(file string, source []byte, options LoadOptions) (*Scenario, error) {
	return nil, errors.New("the loader is not written yet")
}
