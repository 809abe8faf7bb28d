package simcmd

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/policies"
)

// This is the part of cmd/internal/compat that needs the commands themselves, since help hides a flag's type.
const releases = "../internal/compat/testdata"

var recordRelease = flag.String("record", "", "write the flags of this `release`")

// flagLines describes each flag of a command and of those below it.
func flagLines(cmd *cobra.Command) []string {
	if !cmd.HasParent() {
		cmd.InitDefaultHelpCmd()
		cmd.InitDefaultCompletionCmd()
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	var lines []string
	describe := func(f *pflag.Flag) {
		name := fmt.Sprintf("%s --%s", cmd.CommandPath(), f.Name)
		lines = append(lines, fmt.Sprintf("%s %s, default %q", name, f.Value.Type(), f.DefValue))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s is also -%s", name, f.Shorthand))
		}
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	for _, child := range cmd.Commands() {
		lines = append(lines, flagLines(child)...)
	}
	return lines
}

func lostFlags(released []string, root *cobra.Command) []string {
	current := flagLines(root)
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool { return slices.Contains(current, line) })
}

func TestReleasedFlags(t *testing.T) {
	if *recordRelease != "" {
		text := strings.Join(flagLines(newRootCommand(policies.Builtin())), "\n") + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(releases, *recordRelease, "flags.txt"), []byte(text), 0o644))
	}
	folders, err := filepath.Glob(releases + "/*/commands.txt")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, commands := range folders {
		file := filepath.Join(filepath.Dir(commands), "flags.txt")
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		released := strings.Split(strings.TrimSpace(string(data)), "\n")
		assert.Empty(t, lostFlags(released, newRootCommand(policies.Builtin())), "gone or changed since %s", file)
	}
}

func TestReleasedFlagCheckCanFail(t *testing.T) {
	sim := func(command string, define func(*pflag.FlagSet)) *cobra.Command {
		root, child := &cobra.Command{Use: "sim"}, &cobra.Command{Use: command}
		define(child.Flags())
		root.AddCommand(child)
		return root
	}
	seeds := func(f *pflag.FlagSet) { f.IntP("seeds", "s", 0, "") }
	released := flagLines(sim("run", seeds))
	assert.Empty(t, lostFlags(released, sim("run", func(f *pflag.FlagSet) { seeds(f); f.Bool("new", false, "") })))
	for name, root := range map[string]*cobra.Command{
		"a lost flag":      sim("run", func(*pflag.FlagSet) {}),
		"another command":  sim("plan", seeds),
		"a lost shorthand": sim("run", func(f *pflag.FlagSet) { f.Int("seeds", 0, "") }),
		"another type":     sim("run", func(f *pflag.FlagSet) { f.UintP("seeds", "s", 0, "") }),
		"another default":  sim("run", func(f *pflag.FlagSet) { f.IntP("seeds", "s", 1, "") }),
	} {
		assert.NotEmpty(t, lostFlags(released, root), name)
	}
}
