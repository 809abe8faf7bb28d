package simcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

// reportFlags holds the flags that say what becomes of a result.
type reportFlags struct {
	format       reports.Format
	out          string
	baselineFile string
	baseline     *scenarios.Result // once prepare has read it
	gates        []reports.Gate    // a command's own
	minimize     metricFlag
}

func addReportFlags(cmd *cobra.Command, format reports.Format) *reportFlags {
	f, flags := &reportFlags{}, cmd.Flags()
	addMinimizeFlag(cmd, &f.minimize)
	flags.StringVar((*string)(&f.format), "format", string(format), "print in this `FORMAT`: text, markdown, json, csv or junit")
	flags.StringVar(&f.out, "out", "", "also write result.json, plots and report.html to `DIR`")
	flags.StringVar(&f.baselineFile, "baseline", "", "fail on a changed outcome, or over 10% more work, since `RESULT`")
	var formats []string
	for _, format := range reports.Formats() {
		formats = append(formats, string(format))
	}
	completeFlag(cmd, "format", formats...)
	_, _ = cmd.MarkFlagDirname("out"), cmd.MarkFlagFilename("baseline", "json") // both exist
	return f
}

// prepare finds what could go wrong with the report before the work starts. The
// baseline is narrowed to the variants, if any are named.
func (f *reportFlags) prepare(cmd *cobra.Command, variants []string) (err error) {
	if f.format, err = reports.ParseFormat(string(f.format)); err != nil {
		return fmt.Errorf("--format: %w", err)
	}
	for name, value := range map[string]string{"out": f.out, "baseline": f.baselineFile} {
		if value == "" && cmd.Flags().Changed(name) { // as from a shell variable that is not set
			return fmt.Errorf("--%s: the path is empty", name)
		}
	}
	if f.baselineFile != "" {
		if f.baseline, err = readBaseline(f.baselineFile, variants); err != nil {
			return err
		}
	}
	if f.out != "" {
		if err := reports.PrepareFolder(f.out); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return nil
}

func (f *reportFlags) needsRuns() bool {
	return f.format.NeedsRuns() || f.out != "" || f.baseline != nil || f.minimize.given
}

// report writes a result, and returns the error that gives its exit status.
// Plots of single runs are drawn only for the scenarios in loaded.
func (f *reportFlags) report(ctx context.Context, cmd *cobra.Command, result *scenarios.Result, loaded []*scenarios.Scenario) error {
	if err := f.minimize.rank(result); err != nil {
		return err
	}
	// The folder comes first, since a closed pipe on standard output ends the program.
	dir, saveErr := f.save(ctx, cmd, result, loaded)
	if ctx.Err() != nil {
		result = shortened(result)
	}
	out := cmd.OutOrStdout()
	options := terminalOptions(out)
	options.Gates = f.gates
	options.Command = typedCommand()
	var differences []string
	if f.baseline != nil && !result.Partial {
		differences = abridge(scenarios.Compare(f.baseline, result))
		options.Gates = append(options.Gates, reports.Gate{Name: "the result meets its baseline", Failures: differences})
	}
	printErr := reports.Write(out, f.format, result, options)
	for _, s := range result.Scenarios {
		for _, warning := range s.Warnings {
			warn(cmd, s.Name+": "+warning)
		}
	}
	if dir != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", printable(filepath.Join(dir, "report.html")))
	}
	if err := errors.Join(saveErr, printErr); err != nil {
		return err
	}
	if result.Partial || ctx.Err() != nil {
		return context.Canceled
	}

	passed := result.Passed()
	if !passed && f.format.NeedsRuns() {
		noteFailures(cmd.ErrOrStderr(), result)
	}
	if f.baseline != nil {
		noteBaseline(cmd.ErrOrStderr(), f.baselineFile, differences)
	}
	if !passed || len(differences) > 0 {
		return errFailed
	}
	return nil
}

// typedCommand returns the command line, without the folder of the program, which under "go run" is a temporary one.
func typedCommand() []string {
	return append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...)
}

// noteFailures gives the reason for status 1 where standard output holds only data.
func noteFailures(w io.Writer, result *scenarios.Result) {
	for _, s := range result.Scenarios {
		if s.Ranking != nil {
			if len(s.Ranking.Excluded) == len(s.Variants) {
				fmt.Fprintln(w, printable(s.Name+": no point of the sweep finishes and meets every expectation"))
			}
			continue
		}
		for i := range s.Variants {
			for _, e := range s.Variants[i].Expectations {
				if !e.Passed {
					fmt.Fprintln(w, printable(fmt.Sprintf("%s, variant %s: the expectation on %s failed, first in seed %d",
						s.Name, s.Variants[i].Name, e.Rule(), e.Miss.Seed)))
				}
			}
		}
	}
}
