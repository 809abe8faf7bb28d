package result

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
)

// A run holds a value for every metric, but one that was stored by an earlier release did not measure
// them all. These types write a result with such metrics left out. Each replaces one field of the type
// that it embeds, and repeats the fields after that one to keep their order.
type (
	written struct {
		*Result
		Scenarios []writtenScenario `json:"scenarios"`
		Plan      *Plan             `json:"plan,omitempty"`
		Extras    []shard.Scenario  `json:"merge,omitempty"`
		Basis     json.RawMessage   `json:"merge_plan,omitempty"`
	}
	writtenScenario struct {
		*ScenarioResult
		Variants []writtenVariant `json:"variants"`
	}
	writtenVariant struct {
		*VariantResult
		Runs []writtenRun `json:"runs"`
	}
	writtenRun struct {
		*RunResult
		Metrics  measured  `json:"metrics"`
		Findings []Finding `json:"findings"`
	}
)

func newWrittenVariant(v *VariantResult) writtenVariant {
	metrics := slices.DeleteFunc(record.Metrics(), func(m record.Metric) bool {
		// Go code may have given the runs a value and the summary none, and that must not be lost.
		return !v.Measured(m) && !slices.ContainsFunc(v.Runs, func(run RunResult) bool { return run.Metrics[m] != 0 })
	})
	return writtenVariant{v, convert(v.Runs, func(run *RunResult) writtenRun {
		return writtenRun{run, measured{&run.Metrics, metrics}, run.Findings}
	})}
}

// convert keeps a nil list nil, which JSON tells from an empty one.
func convert[From, To any](list []From, one func(*From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i := range list {
		converted[i] = one(&list[i])
	}
	return converted
}

type measured struct {
	values  *record.Values
	metrics []record.Metric
}

func (m measured) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 1024), '{')
	for i, metric := range m.metrics {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, `"`+metric.String()+`":`...)
		out = strconv.AppendFloat(out, m.values.Float(metric), 'f', -1, 64)
	}
	return append(out, '}'), nil
}
