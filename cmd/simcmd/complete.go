package simcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

type directive = cobra.ShellCompDirective

// completeScenarios offers the built-in scenarios, or files once the word matches none.
func completeScenarios(_ *cobra.Command, _ []string, word string) ([]string, directive) {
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
	var engines []string
	for _, e := range engineRows(registry) {
		engines = append(engines, cobra.CompletionWithDesc(e.Name, e.Summary))
	}
	completeFlag(cmd, "engine", engines...)
	completeKeys(cmd, "set", registry)
	completeVariants(cmd, "variant", registry)
}

// completeVariants offers the names of the variants for a flag.
func completeVariants(cmd *cobra.Command, flag string, registry policies.Registry) {
	variants := func(_ *cobra.Command, args []string, word string) ([]string, directive) {
		var names []string
		for _, v := range variantsOf(args, registry) {
			names = append(names, v.Name)
		}
		return withPrefix(distinct(names), word), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc(flag, variants)
}

// completeKeys offers "KEY=" for --set or --sweep.
func completeKeys(cmd *cobra.Command, flag string, registry policies.Registry) {
	_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, args []string, word string) ([]string, directive) {
		names := tableNames(variantsOf(args, registry))
		var paths []string
		offer := func(path, summary string) { paths = append(paths, cobra.CompletionWithDesc(path+"=", summary)) }
		for _, key := range scenarios.Keys() {
			table, rest, named := strings.Cut(key.Path, ".NAME.")
			if !named {
				offer(key.Path, key.Summary)
				continue
			}
			for _, name := range names[table] {
				offer(table+"."+name+"."+rest, key.Summary)
			}
		}
		for _, point := range policies.Points() {
			for _, info := range parametersAt(point, registry) {
				offer("policies."+string(point)+"."+info.Name, info.Summary)
			}
		}
		return withPrefix(paths, word), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	})
}

// parametersAt describes the parameters that any policy of a point takes, each name once.
func parametersAt(point policies.Point, registry policies.Registry) []policies.ParameterInfo {
	parameters := point.Parameters()
	for _, p := range registry.Policies(point) {
		parameters = append(parameters, p.Parameters...)
	}
	var infos []policies.ParameterInfo
	for _, parameter := range parameters {
		info := parameter.Describe()
		if !slices.ContainsFunc(infos, func(known policies.ParameterInfo) bool { return known.Name == info.Name }) {
			infos = append(infos, info)
		}
	}
	return infos
}

// tableNames returns the names that changes and faults have, under "change" and "fault".
func tableNames(variants []scenarios.Variant) map[string][]string {
	var changes, faults []string
	for _, v := range variants {
		for _, change := range v.World.Changes {
			changes = append(changes, change.Name)
		}
		for _, fault := range v.World.Faults {
			faults = append(faults, fault.Name)
		}
	}
	return map[string][]string{"change": distinct(changes), "fault": distinct(faults)}
}

// variantsOf loads the scenarios that are on the command line so far.
func variantsOf(args []string, registry policies.Registry) []scenarios.Variant {
	var variants []scenarios.Variant
	for _, arg := range args {
		if arg == "-" {
			continue // reading standard input would hang the shell
		}
		loaded, _ := scenarios.Load(arg, scenarios.LoadOptions{Registry: registry}) // a broken file offers nothing
		for _, s := range loaded {
			variants = append(variants, s.Variants...)
		}
	}
	return variants
}

// distinct sorts names, and drops those that are repeated or empty.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// completeFlag offers fixed values for a flag that the command has, and no files.
func completeFlag(cmd *cobra.Command, name string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(name, func(_ *cobra.Command, _ []string, word string) ([]string, directive) {
		return withPrefix(values, word), cobra.ShellCompDirectiveNoFileComp
	})
}

func withPrefix(values []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !strings.HasPrefix(value, prefix) })
}
