package scenarios

import (
	"embed"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

//go:embed *.toml
var builtin embed.FS

// Builtin lists the names of the built-in scenarios, which [Load] finds from any folder.
func Builtin() []string {
	files, _ := builtin.ReadDir(".") // the root of an embedded tree always exists
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".toml")
	}
	return names
}

// LoadBuiltin reads a built-in scenario, even if a file has its name.
func LoadBuiltin(name string, options LoadOptions) (*Scenario, error) {
	source, err := builtin.ReadFile(name + ".toml")
	if err != nil {
		return nil, text.Unknown("built-in scenario", name, Builtin())
	}
	return Parse(name, source, options)
}
