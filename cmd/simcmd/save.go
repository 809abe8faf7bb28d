package simcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func (f *reportFlags) folder(ctx context.Context, cmd *cobra.Command, loaded []*scenarios.Scenario) reports.Folder {
	folder := reports.Folder{Dir: f.out, Interrupted: ctx.Done(), Warn: func(message string) { warn(cmd, message) }}
	for _, s := range loaded {
		folder.Inputs = append(folder.Inputs, s.File)
	}
	return folder
}

// save writes a result to --out, and returns the folder that has it, or "".
func (f *reportFlags) save(ctx context.Context, cmd *cobra.Command, result *scenarios.Result, loaded []*scenarios.Scenario) (string, error) {
	if f.out == "" {
		return "", nil
	}
	if result.Partial && len(result.Scenarios) == 0 { // it would replace an earlier partial result that has some seeds
		warn(cmd, fmt.Sprintf("no seed finished, so %s is as it was", f.out))
		return "", nil
	}
	replays, replayErr := unlessInterrupted(ctx, func() ([]scenarios.Replay, error) {
		dropBallast() // which collects the whole heap, and so may be slow too
		return scenarios.Replays(ctx, loaded, bestPoints(result))
	})
	if ctx.Err() != nil {
		replayErr = nil
	} else if replayErr != nil {
		// The report will lack plots, so it must no more replace a whole one than that of an interrupted run.
		failed, cancel := context.WithCancel(ctx)
		cancel()
		ctx = failed
	}
	folder, short := f.folder(ctx, cmd, loaded), shortened(result)
	if short != result && ctx.Err() == nil {
		// An interrupt would leave no time to finish this, and the short one must then be begun at once.
		if dir, err := folder.WriteResult(ctx, result, replays); !errors.Is(err, context.Canceled) {
			return dir, err
		}
	}
	dir, err := folder.WriteResult(saving, short, replays)
	return dir, errors.Join(replayErr, f.noteSaved(cmd, dir, err))
}

// saveExploration is like save, for a search.
func (f *reportFlags) saveExploration(ctx context.Context, cmd *cobra.Command, e *scenarios.Exploration, loaded []*scenarios.Scenario) (string, error) {
	if f.out == "" {
		return "", nil
	}
	dir, err := f.folder(ctx, cmd, loaded).WriteDiscoveries(saving, e)
	return dir, f.noteSaved(cmd, dir, err)
}

// noteSaved tells the user if --out does not show this run. It returns err.
func (f *reportFlags) noteSaved(cmd *cobra.Command, dir string, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		warn(cmd, fmt.Sprintf("there was no time to write to %s, which is as it was", f.out))
	case err == nil && filepath.Clean(dir) != filepath.Clean(f.out):
		warn(cmd, fmt.Sprintf("%s keeps its earlier, whole result; this one is in %s", f.out, dir))
	}
	return err
}

// mostListed is how many runs and findings an interrupted command has time to write.
const mostListed = 20_000

// shortened returns a result that can be written in a moment. That is the same one, or
// else a partial one whose figures count every seed, and which lists only the first runs.
func shortened(result *scenarios.Result) *scenarios.Result {
	seeds := seedsToList(result)
	if seeds < 0 {
		return result
	}
	// This leaves out what a merge needs of a shard, which takes no partial one.
	short := &scenarios.Result{
		Format: result.Format, Version: result.Version, Partial: true, Shard: result.Shard,
		Scenarios: slices.Clone(result.Scenarios), Plan: result.Plan,
	}
	note := fmt.Sprintf("there was no time to write every run: the figures count all finished seeds, and the runs listed are those of the first %d", seeds)
	for i := range short.Scenarios {
		s := &short.Scenarios[i]
		if slices.ContainsFunc(s.Variants, func(v scenarios.VariantResult) bool { return len(v.Runs) > seeds }) {
			s.Warnings = append(slices.Clip(s.Warnings), note)
		}
		s.Variants = slices.Clone(s.Variants)
		for j := range s.Variants {
			v := &s.Variants[j]
			v.Runs = v.Runs[:min(seeds, len(v.Runs))]
		}
	}
	return short
}

// seedsToList returns how many seeds of each variant fit within mostListed, or -1 if all do.
func seedsToList(result *scenarios.Result) int {
	var listed []int // by seed
	for _, s := range result.Scenarios {
		for i := range s.Variants {
			runs := s.Variants[i].Runs
			for seed := range min(len(runs), mostListed+1) {
				if seed == len(listed) {
					listed = append(listed, 0)
				}
				listed[seed] += 1 + len(runs[seed].Findings)
			}
		}
	}
	total := 0
	for seed, n := range listed {
		if total += n; total > mostListed {
			return seed
		}
	}
	return -1
}

// writeFile gives a file what write produces. If that fails or is interrupted, it leaves the file as it was, and no other.
func writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	ctx = withGrace(ctx)
	return reports.WriteFile(path, func(w io.Writer) error {
		_, err := unlessInterrupted(ctx, func() (struct{}, error) { return struct{}{}, write(w) })
		return err
	})
}
