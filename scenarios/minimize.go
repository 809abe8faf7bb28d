package scenarios

import (
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/run"
)

// ParseMetric returns the metric of this name, however it is capitalised or hyphenated.
// Its error suggests the nearest.
func ParseMetric(name string) (record.Metric, error) { return run.ParseMetric(name) }

// Minimize sets each scenario's Ranking, which names the point of its sweep with the lowest mean of a metric,
// among those that finish and meet every expectation. The result must have kept its runs and, if it is
// to have a plan, have it already. [Merge] ranks again what its shards ranked.
func Minimize(r *Result, metric record.Metric) error { return run.Minimize(r, metric) }
