package run

import (
	"cmp"
	"runtime/debug"
)

// Version reads the version from the build information.
func Version() string {
	const module, unknown = "github.com/rollsim/rollsim", "(devel)"
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module {
			return cmp.Or(cmp.Or(m.Replace, m).Version, unknown)
		}
	}
	return unknown
}
