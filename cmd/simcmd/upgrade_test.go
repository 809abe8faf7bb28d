package simcmd

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestUpgradeWalkThrough follows docs/upgrade.md, among its sample files.
func TestUpgradeWalkThrough(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/upgrade",
		Setup: func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS("../../docs/upgrade")) },
	})
}
