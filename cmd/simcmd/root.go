package simcmd

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

func newRootCommand(registry policies.Registry) *cobra.Command {
	root := &cobra.Command{
		Use:   "sim",
		Short: "Simulate node rollouts in HyperShift, Cluster API and WMCO",
		Long: `sim simulates node rollouts in HyperShift, Cluster API and the Windows Machine
Config Operator, and compares policies on the same faults and boot times.

Try first:
  sim run kubevirt-userdata             compare four policies on a real incident
  sim run kubevirt-userdata --out out   the same, with plots in out/report.html
  sim list                              see the built-in scenarios
  sim my-scenario.toml                  run a scenario of your own`,
		Version:       scenarios.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee \"%s --help\"", err, cmd.CommandPath())
	})
	root.AddCommand(newRunCommand(registry))
	root.AddCommand(newMergeCommand())
	root.AddCommand(newExplainCommand(registry))
	root.AddCommand(newExploreCommand(registry))
	root.AddCommand(newImportCommand(registry))
	root.AddCommand(newPlanCommand(registry))
	root.AddCommand(newValidateCommand(registry))
	root.AddCommand(newListCommand(registry))
	return root
}

// withImpliedRun turns "sim FILE.toml" into "sim run FILE.toml".
func withImpliedRun(root *cobra.Command, args []string) []string {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	if len(args) == 0 || strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return args
	}
	flagsFirst := strings.HasPrefix(args[0], "--") && slices.ContainsFunc(args, isScenario)
	if found, _, _ := root.Find(args); found == root && (isScenario(args[0]) || flagsFirst) {
		return append([]string{"run"}, args...)
	}
	return args
}

// isScenario tells a scenario from a mistyped command.
func isScenario(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || arg == "-" || slices.Contains(scenarios.Builtin(), arg) || strings.HasSuffix(strings.ToLower(arg), ".toml")
}

// needs returns a check that a command has from least to most arguments; zero means no most.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return fmt.Errorf("%s needs %s\nSee \"%s --help\"", cmd.Name(), what, cmd.CommandPath())
		}
		return nil
	}
}
