package simcmd

import (
	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// loadFlags holds the flags that change a scenario as it is loaded.
type loadFlags struct{ scenarios.LoadOptions }

// addLoadFlags gives a command --variant, --preset, --policy, --engine and --set.
func addLoadFlags(cmd *cobra.Command, registry policies.Registry) *loadFlags {
	f := &loadFlags{scenarios.LoadOptions{Registry: registry}}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Variants, "variant", nil, "use only the variant of this `NAME` (repeatable)")
	flags.StringVar(&f.Preset, "preset", "", "use the policies of a `PRESET`: upstream or recommended")
	flags.StringArrayVar(&f.Policies, "policy", nil, "use one policy, as `POINT=NAME` (repeatable)")
	flags.StringVar(&f.Engine, "engine", "", "run Cluster API's controllers on the engine of this `NAME`")
	flags.StringArrayVar(&f.Set, "set", nil, "edit the scenario, as `KEY=VALUE` (repeatable)")
	completeLoadFlags(cmd, registry)
	return f
}

// options returns what the flags say, for a command that calls [scenarios.Parse] itself.
func (f *loadFlags) options(cmd *cobra.Command) scenarios.LoadOptions {
	options := f.LoadOptions
	options.Stdin = cmd.InOrStdin()
	return options
}

// load reads the scenarios that args name, and prints their warnings.
func (f *loadFlags) load(cmd *cobra.Command, args ...string) ([]*scenarios.Scenario, error) {
	var all []*scenarios.Scenario
	for _, arg := range args {
		loaded, err := scenarios.Load(arg, f.options(cmd))
		if err != nil {
			return nil, err
		}
		all = append(all, loaded...)
	}
	for _, s := range all {
		warn(cmd, s.Warnings...)
	}
	return all, nil
}

// arguments returns the flags that a command must repeat to meet the same variants.
func (f *loadFlags) arguments() []string {
	var args []string
	if f.Preset != "" {
		args = append(args, "--preset", f.Preset)
	}
	for _, policy := range f.Policies {
		args = append(args, "--policy", policy)
	}
	if f.Engine != "" {
		args = append(args, "--engine", f.Engine)
	}
	for _, edit := range f.Set {
		args = append(args, "--set", edit)
	}
	return args
}
