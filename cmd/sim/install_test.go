package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/rollsim/rollsim"

const smallScenario = `
[[cluster]]
name = "c"
platform = "aws"
release = "4.20.8"
pool = [{ name = "workers", replicas = 3 }]

[[change]]
at = "1h"
set = { config = "b" }
`

func repositoryRoot(t *testing.T) string {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	return root
}

func writeFile(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func readFile(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return string(out)
}

// goCommand returns a go command that cannot use the network.
func goCommand(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "GOFLAGS=", "GIT_ALLOW_PROTOCOL=file"), env...)
	return cmd
}

// walkRepository visits each file, by its path from the root, apart from hidden ones and output.
func walkRepository(t *testing.T, visit func(path string)) {
	require.NoError(t, fs.WalkDir(os.DirFS(repositoryRoot(t)), ".", func(path string, entry fs.DirEntry, err error) error {
		skipped := err == nil && (path == "out" || path != "." && strings.HasPrefix(entry.Name(), "."))
		switch {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case err == nil && !skipped && entry.Type().IsRegular():
			visit(path)
		}
		return err
	}))
}

func git(t *testing.T, dir string, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	output(t, cmd)
}

// publish returns a git repository that holds the working tree as version v1.2.3.
func publish(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil || testing.Short() {
		t.Skip("needs git, and builds the command")
	}
	origin := t.TempDir()
	walkRepository(t, func(path string) { writeFile(t, origin, path, readFile(t, repositoryRoot(t), path)) })
	git(t, origin, "init")
	git(t, origin, "add", ".")
	git(t, origin, "commit", "-m", "Release")
	git(t, origin, "tag", "v1.2.3")
	return origin
}

func checkInstalled(t *testing.T, bin string) {
	elsewhere := t.TempDir()
	sim := func(args ...string) string {
		cmd := exec.Command(filepath.Join(bin, "sim"), args...)
		cmd.Dir = elsewhere
		return output(t, cmd)
	}
	assert.Equal(t, "sim version v1.2.3\n", sim("--version"))
	assert.Contains(t, sim("run", "kubevirt-userdata", "--seeds=2"), "kubevirt-userdata")
}

func TestInstallFromAClone(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	git(t, clone, "clone", publish(t), ".")
	output(t, goCommand(clone, []string{"GOBIN=" + bin}, "install", "-buildvcs=true", "./cmd/sim"))
	require.NoError(t, os.RemoveAll(clone))
	checkInstalled(t, bin)
}

// The made-up version must stay out of the user's module cache, so the test has
// a cache of its own, which it fills from the user's.
func TestInstallByModulePath(t *testing.T) {
	if os.Getenv("ROLLSIM_INSTALL") == "" {
		t.Skip("set ROLLSIM_INSTALL=1 to run this, which compiles every dependency again")
	}
	bin, cache := t.TempDir(), strings.TrimSpace(output(t, goCommand(".", nil, "env", "GOMODCACHE")))
	output(t, goCommand(t.TempDir(), []string{
		"GOBIN=" + bin, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://" + filepath.ToSlash(cache) + "/cache/download", "GONOPROXY=" + module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + filepath.ToSlash(publish(t)) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "install", module+"/cmd/sim@v1.2.3"))
	checkInstalled(t, bin)
}

func TestModulesThatOthersFetchHaveNoReplace(t *testing.T) {
	for _, file := range []string{"go.mod", "sim/host/go.mod"} {
		assert.NotRegexp(t, `(?m)^\s*(replace|exclude)\b`, readFile(t, repositoryRoot(t), file),
			"%s: go install by module path refuses them, and go get ignores them", file)
	}
}

// Whatever the main module imports is in its go.sum, unless a workspace supplies it.
func TestTheMainModuleNeedsNothingOfKubernetes(t *testing.T) {
	assert.NotContains(t, readFile(t, repositoryRoot(t), "go.sum"), "k8s.io/")
	assert.NoFileExists(t, filepath.Join(repositoryRoot(t), "go.work"))
}

func TestTheTestCommandCoversEveryModuleWithTests(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	var modules []string
	walkRepository(t, func(name string) {
		if path.Base(name) == "go.mod" && !strings.Contains(name, "/testdata/") && name != "bench/akita/go.mod" {
			modules = append(modules, path.Dir(name))
		}
		if strings.HasPrefix(name, "bench/akita/") {
			assert.NotContains(t, readFile(t, repositoryRoot(t), name), "func Test", ".ci/test passes over this module")
		}
	})
	require.Contains(t, modules, "sim/host")
	slices.Sort(modules)

	// A go command that always fails: each module must still get its turn, and be named at the end.
	bin := t.TempDir()
	require.NoError(t, os.Chmod(writeFile(t, bin, "go", "#!/bin/sh\nexit 1\n"), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := exec.Command(filepath.Join(repositoryRoot(t), ".ci", "test")).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "failed in: "+strings.Join(modules, " ")+"\n")
}

func TestASeparateModuleAddsAPolicy(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a command")
	}
	root, dir := repositoryRoot(t), t.TempDir()
	writeFile(t, dir, "go.mod", strings.Replace(readFile(t, root, "go.mod"), module, "example.com/mysim", 1))
	writeFile(t, dir, "go.sum", readFile(t, root, "go.sum"))
	asMain := strings.NewReplacer("package simcmd_test", "package main", "func ExampleMain", "func main")
	writeFile(t, dir, "main.go", asMain.Replace(readFile(t, root, "cmd/simcmd/example_test.go")))
	output(t, goCommand(dir, nil, "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+root))
	output(t, goCommand(dir, nil, "build", "-buildvcs=false", "-o", dir, "."))

	scenario := writeFile(t, dir, "small.toml", smallScenario+`
[[variant]]
name = "built-in"
expect = { orphaned_secrets = 0 }

[[variant]]
name = "mine"
policies = { secrets = "keep-forever" }
expect = { orphaned_secrets = 2, nodes_disrupted = 3 }
`)
	assert.Contains(t, output(t, exec.Command(filepath.Join(dir, "mysim"), "run", scenario, "--format=json")), `"secrets": "keep-forever"`)
}

// The example is a module of its own, which "go test ./..." would otherwise pass over.
func TestTheExample(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a command")
	}
	dir := filepath.Join(repositoryRoot(t), "docs", "example")
	walkRepository(t, func(string) {}) // so that go test's cache sees an edit to the example or to what it imports
	run := func(args ...string) (string, error) {
		out, err := goCommand(dir, nil, args...).CombinedOutput()
		return string(out), err
	}

	out, err := run("test", "-count=1", ".")
	require.NoError(t, err, "%s\nIf a dependency has changed: go -C docs/example mod tidy", out)

	out, err = run("test", "-count=1", ".", "-max-deleting=2")
	require.Error(t, err)
	assert.Regexp(t, `(?s)one-drain.toml shows.*max_deleting = 2.*one_drain = \{ min = 1 \}.*2 nodes are draining at once.*Confirmed`, out)

	out, err = run("run", "-buildvcs=false", ".", "run", "drains.toml", "--variant=gentle", "--sweep=policies.planner.max_deleting=1,2")
	require.Error(t, err)
	assert.Contains(t, out, "FAILED gentle policies.planner.max_deleting=2: wanted violations = 0")
	assert.Contains(t, out, "1 of 2 expectations failed")
}
