package simcmd

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/rollsim/rollsim/scenarios"
)

// readBaseline reads a stored result. If variants are named, it keeps only those.
func readBaseline(file string, variants []string) (*scenarios.Result, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	baseline, err := scenarios.ReadResult(file, data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--baseline: %w", err)
	case baseline.Partial:
		return nil, fmt.Errorf("--baseline: %s is partial: its run was interrupted", file)
	case baseline.Shard != scenarios.Shard{}:
		return nil, fmt.Errorf(`--baseline: %s is only shard %s: join the shards with "sim merge"`, file, baseline.Shard)
	case len(variants) == 0:
		return baseline, nil
	}
	for i := range baseline.Scenarios {
		s := &baseline.Scenarios[i]
		s.Variants = slices.DeleteFunc(s.Variants, func(v scenarios.VariantResult) bool {
			return !slices.Contains(variants, v.Base) && !slices.Contains(variants, v.Name)
		})
	}
	baseline.Scenarios = slices.DeleteFunc(baseline.Scenarios, func(s scenarios.ScenarioResult) bool { return len(s.Variants) == 0 })
	return baseline, nil
}

func abridge(differences []string) []string {
	const shown = 100
	if len(differences) <= shown {
		return differences
	}
	return append(differences[:shown:shown], fmt.Sprintf("and %d more", len(differences)-shown))
}

// noteBaseline says on w how a result compares with a baseline.
func noteBaseline(w io.Writer, file string, differences []string) {
	if len(differences) == 0 {
		fmt.Fprintf(w, "The result meets the baseline %s.\n", printable(file))
		return
	}
	fmt.Fprintf(w, "The result differs from the baseline %s:\n", printable(file))
	for _, line := range differences {
		fmt.Fprintln(w, " ", printable(line))
	}
	fmt.Fprintln(w, "To accept it, run again with --format json in place of --baseline, and save the output over that file.")
}
