package reports

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

func writeCSV(w io.Writer, r *result.Result) error {
	out := csv.NewWriter(w)
	// The metrics that came after the first release go last, so that no column ever moves.
	metrics, later := record.Metrics()[:record.Events+1], record.Metrics()[record.Events+1:]
	keys := sweptKeys(r)
	row := []string{"scenario", "variant", "seed", "digest"}
	for _, m := range metrics {
		row = append(row, m.String())
	}
	row = append(row, "partial")
	for _, key := range keys {
		row = append(row, safe.Cell(key))
	}
	for _, m := range later {
		row = append(row, m.String())
	}
	if err := out.Write(row); err != nil {
		return err
	}
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			head, tail := []string{safe.Cell(s.Name), safe.Cell(v.Name)}, make([]string, 1+len(keys))
			tail[0] = strconv.FormatBool(r.Partial)
			for _, point := range v.Sweep {
				tail[1+slices.Index(keys, point.Key)] = safe.Cell(point.Value)
			}
			for i := range v.Runs {
				run := &v.Runs[i]
				row = append(append(row[:0], head...), strconv.FormatUint(run.Seed, 10), run.Digest)
				row = append(appendMetrics(row, run, metrics), tail...)
				if err := out.Write(appendMetrics(row, run, later)); err != nil {
					return err
				}
			}
		}
	}
	out.Flush()
	return out.Error()
}

func appendMetrics(row []string, run *result.RunResult, metrics []record.Metric) []string {
	for _, m := range metrics {
		row = append(row, strconv.FormatFloat(run.Metrics.Float(m), 'f', -1, 64))
	}
	return row
}

func sweptKeys(r *result.Result) []string {
	var keys []string
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			for _, point := range v.Sweep {
				if !slices.Contains(keys, point.Key) {
					keys = append(keys, point.Key)
				}
			}
		}
	}
	return keys
}
