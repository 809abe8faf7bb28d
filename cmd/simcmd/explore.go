package simcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func newExploreCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore SCENARIO",
		Short: "Search for a history that breaks a set of policies",
		Long: `Add random changes and faults to a scenario's fleet, and look for violations. One
history of each kind is shrunk, and written to --out as a scenario.

With --against, each history also runs under another variant of the scenario, and
what that one has too is left out. --preset, --policy, --engine and --set policies.*
then change only the searched variant; any other --set changes both.

The scenario's [explore] table bounds what is tried. The exit status is 1 if a
violation is found. Ctrl-C keeps what has been found so far.`,
		Example: `  sim explore mixed-fleet --out found
  sim explore mixed-fleet --preset recommended --policy secrets=keep-by-platform
  sim explore mixed-fleet --policy rollout=split-hash --against upstream
  sim explore kubevirt-userdata --variant ours --systematic`,
		Args:              needs(1, 1, "one scenario"),
		ValidArgsFunction: completeScenarios,
	}
	var options scenarios.ExploreOptions
	var first uint64
	report, flags := &reportFlags{}, cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&options.Runs, "runs", 0, "try `N` histories (default: the scenario's, or 2000; 100 on an engine)")
	flags.DurationVar(&options.Time, "time", 0, "search for this `DURATION` instead")
	flags.Uint64Var(&first, "seed", 1, "start with history `FIRST`")
	flags.BoolVar(&options.Systematic, "systematic", false, "fail each API call of the scenario as written, once in each way")
	load := addLoadFlags(cmd, registry)
	flags.StringVar(&options.Against, "against", "", "report only what the variant of this `NAME` does not have too")
	flags.StringVar((*string)(&report.format), "format", string(reports.Text), "print in this `FORMAT`: text or json")
	flags.StringVar(&report.out, "out", "", "write each finding to `DIR` as a scenario")
	flags.IntVar(&options.Jobs, "jobs", 0, "run `N` histories at once (default: one for each core)")
	flags.TextVar(&options.Shard, "shard", scenarios.Shard{}, "try only part `I/N` of the histories, from 0, for sim merge")
	completeVariants(cmd, "against", registry)
	completeFlag(cmd, "format", string(reports.Text), string(reports.JSON))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkExplore(cmd, &options); err != nil {
			return err
		}
		if flags.Changed("shard") && !flags.Changed("format") {
			report.format = reports.JSON // nothing else could be merged
		}
		loaded, err := load.load(cmd, args...)
		if err != nil {
			return err
		}
		s := loaded[0]
		if len(loaded) > 1 || len(load.Variants) > 1 {
			return errors.New("explore searches one variant of one scenario at a time")
		}
		if len(s.Variants) > 1 {
			warn(cmd, fmt.Sprintf("exploring variant %q; --variant chooses another", s.Variants[0].Name))
		}
		if options.Against == s.Variants[0].Name && len(load.arguments()) == 0 {
			warn(cmd, fmt.Sprintf("variant %q is compared with itself, so nothing can be found", options.Against))
		}
		if err := report.prepareExploration(cmd); err != nil {
			return err
		}
		ctx := withGrace(cmd.Context())
		unit := "runs"
		if options.Time > 0 && options.Runs == 0 {
			unit = "seconds"
		}
		progress, finish := newProgress(cmd, unit)
		options.FirstSeed, options.Progress = &first, progress
		e, err := scenarios.Explore(ctx, s, &s.Variants[0], options)
		if finish(); err != nil {
			return err
		}
		return report.reportExploration(ctx, cmd, e, loaded)
	}
	return cmd
}

func checkExplore(cmd *cobra.Command, options *scenarios.ExploreOptions) error {
	switch given := cmd.Flags().Changed; {
	case given("runs") && options.Runs < 1:
		return fmt.Errorf("--runs must be at least 1, not %d", options.Runs)
	case given("time") && options.Time <= 0:
		return fmt.Errorf("--time must be positive, not %s", options.Time)
	case given("against") && options.Against == "":
		return errors.New("--against needs the name of a variant")
	case options.Jobs < 0:
		return fmt.Errorf("--jobs cannot be negative, as %d is", options.Jobs)
	case given("time") && given("shard"):
		return errors.New("shards that --time bounds could not be merged; give --runs")
	case options.Systematic && (given("runs") || given("seed")):
		return errors.New("--systematic tries every case, so it takes neither --runs nor --seed")
	}
	return nil
}

func (f *reportFlags) prepareExploration(cmd *cobra.Command) error {
	if err := f.prepare(cmd, nil); err != nil {
		return err
	}
	if f.format != reports.Text && f.format != reports.JSON || f.baseline != nil {
		return errors.New("a search is printed as text or json, and has no baseline")
	}
	return nil
}

// reportExploration writes a search, and returns the error that gives its exit status.
func (f *reportFlags) reportExploration(ctx context.Context, cmd *cobra.Command, e *scenarios.Exploration, loaded []*scenarios.Scenario) error {
	dir, saveErr := f.saveExploration(ctx, cmd, e, loaded)
	var printErr error
	if out := cmd.OutOrStdout(); f.format == reports.JSON {
		printErr = e.WriteJSON(out)
	} else {
		printErr = reports.WriteExploration(out, e, dir, terminalOptions(out))
	}
	switch err := errors.Join(saveErr, printErr); {
	case err != nil:
		return err
	case e.Partial:
		return context.Canceled
	case len(e.Discoveries) > 0:
		return errFailed
	}
	return nil
}

func mergeExplorations(cmd *cobra.Command, files []shardFile, flags *reportFlags) error {
	var names []string
	var shards []*scenarios.Exploration
	for _, file := range files {
		e, err := scenarios.ReadExploration(file.name, file.data)
		if err != nil {
			return err
		}
		names, shards = append(names, file.name), append(shards, e)
	}
	merged, err := scenarios.MergeExplorations(names, shards)
	if err == nil {
		err = flags.prepareExploration(cmd)
	}
	if err != nil {
		return err
	}
	return flags.reportExploration(withGrace(cmd.Context()), cmd, merged, nil)
}
