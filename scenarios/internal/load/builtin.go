package load

import (
	"embed"

	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Builtin holds the built-in scenarios, as *.toml files.
type Builtin struct{ embed.FS }

// Names lists them.
func (b Builtin) Names() []string {
	files, _ := b.ReadDir(".") // the root of an embedded tree always exists
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = stem(file.Name())
	}
	return names
}

// Load reads one, even if a file has its name.
func (b Builtin) Load(name string, options Options) (*result.Scenario, error) {
	source, err := b.ReadFile(name + ".toml")
	if err != nil {
		return nil, text.Unknown("built-in scenario", name, b.Names())
	}
	return Parse(name, source, options)
}
