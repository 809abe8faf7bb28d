package simcmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// A metricFlag is a flag that names a metric.
type metricFlag struct {
	metric record.Metric
	given  bool
}

func (f *metricFlag) Type() string { return "metric" }

func (f *metricFlag) String() string {
	if !f.given {
		return ""
	}
	return f.metric.String()
}

func (f *metricFlag) Set(name string) (err error) {
	if f.given {
		return errors.New("only one metric can be minimized: give the other a limit under [expect]")
	}
	f.metric, err = scenarios.ParseMetric(name)
	f.given = err == nil
	return err
}

func addMinimizeFlag(cmd *cobra.Command, f *metricFlag) {
	cmd.Flags().Var(f, "minimize", "name the point of the sweep with the lowest `METRIC`")
	var names []string
	for _, m := range record.Metrics() {
		names = append(names, m.String())
	}
	completeFlag(cmd, "minimize", names...)
}

// bestPoints narrows each ranked scenario to its best point, which is the run worth plotting.
func bestPoints(result *scenarios.Result) *scenarios.Result {
	narrowed := *result
	narrowed.Scenarios = slices.Clone(result.Scenarios)
	for i, s := range narrowed.Scenarios {
		isBest := func(v scenarios.VariantResult) bool { return s.Ranking != nil && v.Name == s.Ranking.Best }
		if best := slices.IndexFunc(s.Variants, isBest); best >= 0 {
			narrowed.Scenarios[i].Variants = s.Variants[best : best+1]
		}
	}
	return &narrowed
}

// rank ranks a result's points, if the flag was given.
func (f *metricFlag) rank(result *scenarios.Result) error {
	if !f.given {
		return nil
	}
	if err := scenarios.Minimize(result, f.metric); err != nil {
		return fmt.Errorf("--minimize: %w", err)
	}
	return nil
}
