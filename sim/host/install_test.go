package host_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The example, moved to a module of its own, gets this one by its path from a local git repository.
func TestUseFromAnotherModule(t *testing.T) {
	if os.Getenv("ROLLSIM_INSTALL") == "" {
		t.Skip("set ROLLSIM_INSTALL=1 to run this, which unpacks every dependency again")
	}
	const (
		repository = "github.com/rollsim/rollsim"
		module     = repository + "/sim/host"
		operator   = "example.com/operator"
	)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOWORK", "off")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")

	origin := folder(t.TempDir())
	require.NoError(t, os.CopyFS(filepath.Join(string(origin), "sim", "host"), os.DirFS(".")))
	isolated := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	origin.run(t, isolated, "git", "init")
	origin.run(t, isolated, "git", "add", ".")
	origin.run(t, isolated, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Release")
	origin.run(t, isolated, "git", "tag", "sim/host/v1.2.3")

	user := folder(t.TempDir())
	user.copyReplacing(t, "example", module+"/example", operator)
	user.run(t, nil, "go", "mod", "init", operator)

	// The made-up version must stay out of the user's module cache, so it goes to another, filled from the user's.
	cache := t.TempDir()
	user.run(t, []string{
		"GOMODCACHE=" + cache, "GOFLAGS=-modcacherw", "GONOPROXY=" + repository,
		"GOPROXY=file://" + filepath.ToSlash(user.run(t, nil, "go", "env", "GOMODCACHE")) + "/cache/download",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + filepath.ToSlash(string(origin)) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + repository,
	}, "go", "get", "-t", module+"@v1.2.3", "./...")

	// Only this module is compiled from that cache. Kubernetes' libraries would take minutes to compile at a new path.
	user.run(t, nil, "go", "mod", "edit", "-replace="+module+"="+filepath.Join(cache, module+"@v1.2.3"))
	user.run(t, nil, "go", "test", "-vet=off", "-c", "-o", "operator.test", ".")

	binary := filepath.Join(string(user), "operator.test")
	assert.Contains(t, user.run(t, nil, binary, "-test.run=^TestOperator$", "-test.v"), "--- PASS: TestOperator")
	out, err := user.command(nil, binary, "-test.run=^TestOperator$", "-mistake=random-name").CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `(?s)has two pods.*HOST_REPLAY=`, string(out))
}

// A folder is where commands run.
type folder string

func (f folder) command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = string(f), append(os.Environ(), env...)
	return cmd
}

func (f folder) run(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	out, err := f.command(env, name, args...).CombinedOutput()
	require.NoError(t, err, "%s %s\n%s", name, args, out)
	return strings.TrimSpace(string(out))
}

func (f folder) copyReplacing(t *testing.T, from, old, replacement string) {
	source := os.DirFS(from)
	require.NoError(t, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		target := filepath.Join(string(f), name)
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		data, err := fs.ReadFile(source, name)
		require.NoError(t, err)
		return os.WriteFile(target, []byte(strings.ReplaceAll(string(data), old, replacement)), 0o600)
	}))
}
