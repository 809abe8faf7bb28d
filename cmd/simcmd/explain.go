package simcmd

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func newExplainCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain SCENARIO",
		Short: "Tell why each finding of one run happened",
		Long: `Explain runs one seed of one variant with a trace, and follows each kind of
finding back to the change or fault behind it. It confirms the cause by running
again without each change and fault. Without --variant it takes the first
variant that has a finding.`,
		Example: `  sim explain kubevirt-userdata
  sim explain my.toml --variant ours --seed 7 --object aro-1/workers
  sim explain my.toml --trace run.json`,
		Args:              needs(1, 1, "one scenario: a file, a built-in name or -"),
		ValidArgsFunction: completeScenarios,
	}
	load := addLoadFlags(cmd, registry)
	var options scenarios.ExplainOptions
	var tracePath string
	flags := cmd.Flags()
	flags.Lookup("variant").Usage = "explain the variant of this `NAME`"
	flags.Uint64Var(&options.Seed, "seed", 1, "explain the run of this `SEED`")
	flags.StringVar(&options.Object, "object", "", "tell the story of the pool, machine or Secret of this `NAME`")
	flags.StringVar(&tracePath, "trace", "", "write the whole run to a `FILE` that Perfetto opens")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(load.Variants) > 1 {
			return errors.New("explain takes one --variant")
		}
		for _, name := range []string{"object", "trace"} {
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" { // as from a shell variable that is not set
				return fmt.Errorf("--%s is empty", name)
			}
		}
		if tracePath != "" {
			if err := reports.CheckFile(tracePath); err != nil {
				return err
			}
		}
		loaded, err := load.load(cmd, args[0])
		if err != nil {
			return err
		}
		if len(loaded) != 1 {
			return fmt.Errorf("%s holds %d scenarios, and explain takes one", args[0], len(loaded))
		}
		return explain(cmd, loaded[0], options, tracePath)
	}
	return cmd
}

func explain(cmd *cobra.Command, scenario *scenarios.Scenario, options scenarios.ExplainOptions, tracePath string) error {
	makeRoomForTracing()
	options.Narrow = tracePath == ""
	explanation, err := scenarios.Explain(cmd.Context(), scenario, options)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	err = reports.WriteExplanation(out, explanation, terminalOptions(out))
	if err != nil || tracePath == "" {
		return err
	}
	return writeFile(cmd.Context(), tracePath, func(w io.Writer) error { return reports.WriteTrace(w, explanation.Replay) })
}
