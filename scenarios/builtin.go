package scenarios

import (
	"embed"
	"strings"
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
