package simcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func newRunCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Run scenarios and compare their variants",
		Long: `Run each variant of each scenario on the same seeds, and compare them.

A scenario is a file, a folder of *.toml files, a built-in name, or - for standard
input. The exit status is 1 if an expectation fails or the baseline is not met,
and 2 for bad input. Ctrl-C reports the seeds that have finished.

--minimize names the best point of a sweep, among those that finish and meet
every expectation. The others may then miss theirs: the status is 1 if all do.`,
		Example: `  sim run kubevirt-userdata --out out
  sim run haproxy-bump --seeds 200 --format markdown
  sim run haproxy-bump --variant today --sweep pool.max_surge=1,2,4
  sim run my.toml --sweep pool.max_surge=1,2,4 --minimize finish_seconds
  sim run my.toml --policy secrets=reference-counted --set timing.boot=20m`,
		Args:              needs(1, 0, `a scenario: a file, a folder, or a name that "sim list" shows`),
		ValidArgsFunction: completeScenarios,
	}
	flags := addRunFlags(cmd, registry)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		loaded, err := flags.load(cmd, args...)
		if err != nil {
			return err
		}
		return flags.runAndReport(cmd, loaded)
	}
	return cmd
}

// runFlags holds the flags of "sim run", which "sim plan" takes too.
type runFlags struct {
	*loadFlags
	*reportFlags
	seeds, jobs int
	seed        uint64
	shard       scenarios.Shard

	// amend, if not nil, adds to the result before it is reported.
	amend func(*scenarios.Result)
}

func addRunFlags(cmd *cobra.Command, registry policies.Registry) *runFlags {
	f, flags := &runFlags{}, cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.seeds, "seeds", 0, "run seeds 1 to `N` (default: the scenario's)")
	flags.Uint64Var(&f.seed, "seed", 0, "run only seed `S`")
	f.loadFlags = addLoadFlags(cmd, registry)
	flags.StringArrayVar(&f.Sweeps, "sweep", nil, "run each value of `KEY=A,B,C` (repeatable)")
	f.reportFlags = addReportFlags(cmd, reports.Text)
	flags.IntVar(&f.jobs, "jobs", 0, "run `N` seeds at once (default: one for each core)")
	flags.TextVar(&f.shard, "shard", scenarios.Shard{}, "run only part `I/N` of the seeds, from 0, for sim merge")
	for _, name := range []string{"seeds", "seed", "jobs", "shard"} {
		completeFlag(cmd, name)
	}
	completeKeys(cmd, "sweep", registry)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return f.check(cmd) }
	return f
}

func (f *runFlags) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("seed") && given("seeds"):
		return errors.New("give --seed or --seeds, not both")
	case given("seeds") && f.seeds < 1:
		return fmt.Errorf("--seeds must be at least 1, not %d", f.seeds)
	case f.jobs < 0:
		return fmt.Errorf("--jobs cannot be negative, as %d is", f.jobs)
	case f.minimize.given && len(f.Sweeps) == 0:
		return errors.New("--minimize chooses among the points of a sweep: add one, as in --sweep pool.max_surge=1,2,4")
	case given("shard") && given("baseline"):
		return errors.New(`a shard has only some of the seeds: give --baseline to "sim merge"`)
	case given("shard") && !given("format") && !given("out"):
		f.format = reports.JSON // nothing else could be merged
	}
	return nil
}

// runAndReport runs scenarios, and reports on them as the flags say.
func (f *runFlags) runAndReport(cmd *cobra.Command, loaded []*scenarios.Scenario) error {
	if err := f.prepare(cmd, f.Variants); err != nil {
		return err
	}
	ctx := withGrace(cmd.Context())
	progress, finish := newProgress(cmd, "runs")
	options := scenarios.RunOptions{
		Seeds: f.seeds, Shard: f.shard, Jobs: f.jobs,
		KeepRuns: f.needsRuns(), Flags: f.arguments(), Progress: progress,
	}
	if cmd.Flags().Changed("seed") {
		options.Seed = &f.seed
	}
	result, err := scenarios.Run(ctx, loaded, options)
	finish()
	if err != nil {
		return err
	}
	if f.amend != nil {
		f.amend(result)
	}
	return f.report(ctx, cmd, result, loaded)
}
