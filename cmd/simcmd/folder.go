package simcmd

import (
	"os"
	"path/filepath"
	"slices"
)

// returnToShell undoes the change of folder that "go -C cmd/sim-real run ." makes, so that relative paths mean
// what they did to whoever typed them. It stays if an argument names a file that can be found only from here.
func returnToShell(args []string) {
	shell := os.Getenv("PWD") // which the go command passes on as it was
	here, err := os.Stat(".")
	module, moduleErr := os.Stat(filepath.Join(shell, "cmd", "sim-real"))
	if !filepath.IsAbs(shell) || err != nil || moduleErr != nil || !os.SameFile(here, module) {
		return
	}
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	onlyHere := func(arg string) bool {
		return !filepath.IsAbs(arg) && exists(arg) && !exists(filepath.Join(shell, arg))
	}
	if !slices.ContainsFunc(args, onlyHere) {
		_ = os.Chdir(shell) // if that fails, whatever is then not found is named
	}
}
