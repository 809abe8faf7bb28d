package simcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// completeScenarios offers the built-in scenarios, or files once the word matches none.
func completeScenarios(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
	return withPrefix(scenarios.Builtin(), word), cobra.ShellCompDirectiveDefault
}

func completeLoadFlags(cmd *cobra.Command, registry policies.Registry) {
	var choices []string
	for _, point := range policies.Points() {
		for _, p := range registry.Policies(point) {
			choices = append(choices, cobra.CompletionWithDesc(string(point)+"="+p.Name, p.Summary))
		}
	}
	completeFlag(cmd, "policy", choices...)
	completeFlag(cmd, "preset", string(policies.Upstream), string(policies.Recommended))
	completeFlag(cmd, "set")
	_ = cmd.RegisterFlagCompletionFunc("variant", func(_ *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		var names []string
		for _, arg := range args {
			loaded, _ := scenarios.Load(arg, scenarios.LoadOptions{Registry: registry}) // a broken file has nothing to offer
			for _, s := range loaded {
				for i := range s.Variants {
					names = append(names, s.Variants[i].Name)
				}
			}
		}
		slices.Sort(names)
		return withPrefix(slices.Compact(names), word), cobra.ShellCompDirectiveNoFileComp
	})
}

// completeFlag offers fixed values for a flag that the command has, and no files.
func completeFlag(cmd *cobra.Command, name string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(name, func(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
		return withPrefix(values, word), cobra.ShellCompDirectiveNoFileComp
	})
}

func withPrefix(values []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !strings.HasPrefix(value, prefix) })
}
