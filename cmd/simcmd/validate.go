package simcmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// A validation is what "sim validate" says of one scenario, or of an argument that failed.
type validation struct {
	File     string   `json:"file"`
	Valid    bool     `json:"valid"`
	Error    string   `json:"error,omitempty"`
	Name     string   `json:"name,omitempty"`
	Variants []string `json:"variants,omitempty"`
	// Pools and Nodes are the first variant's, with the pools that it creates.
	Pools    int      `json:"pools"`
	Nodes    int      `json:"nodes"`
	Warnings []string `json:"warnings,omitempty"`
}

func newValidateCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate SCENARIO...",
		Short: "Check scenarios without running them",
		Long: `Check every variant of each scenario as "sim run" would, and run nothing.

The exit status is 2 if any scenario has an error. Warnings do not change it.`,
		Example: `  sim validate my.toml
  sim validate scenarios --format json`,
		Args:              needs(1, 0, `a scenario: a file, a folder, or a name that "sim list" shows`),
		ValidArgsFunction: completeScenarios,
	}
	flags, format := addLoadFlags(cmd, registry), addPlainFormat(cmd)
	cmd.Flags().StringArrayVar(&flags.Sweeps, "sweep", nil, "check each value of `KEY=A,B,C` (repeatable)")
	completeKeys(cmd, "sweep", registry)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var all []validation
		var failures []error
		var lines strings.Builder
		for _, arg := range args {
			loaded, err := flags.load(cmd, arg)
			if err != nil {
				all, failures = append(all, validation{File: arg, Error: err.Error()}), append(failures, err)
			}
			for _, s := range loaded {
				v := validated(s)
				all = append(all, v)
				fmt.Fprintf(&lines, "%s: ok (%s, %s, %s)\n", printable(v.File), counted(v.Pools, "pool"), counted(v.Nodes, "node"), counted(len(v.Variants), "variant"))
			}
		}
		return errors.Join(append(failures, printPlain(cmd, *format, lines.String(), all))...)
	}
	return cmd
}

func validated(s *scenarios.Scenario) validation {
	v := validation{File: s.File, Valid: true, Name: s.Name, Warnings: s.Warnings}
	for i := range s.Variants {
		v.Variants = append(v.Variants, s.Variants[i].Name)
	}
	for _, pool := range s.Variants[0].Model.Pools() {
		v.Pools, v.Nodes = v.Pools+1, v.Nodes+int(pool.Replicas)
	}
	return v
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
