package reports

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

// engineColumn is also the key by which --sweep varies the engine.
const engineColumn = "engine"

func writeCSV(w io.Writer, r *result.Result) error {
	// Columns never move, so the metrics that were added after the first release follow all the others.
	first, added := record.Metrics()[:record.Events+1], record.Metrics()[record.Events+1:]
	keys := sweptKeys(r)
	invariants := invariantNames(r)
	out := csv.NewWriter(w)
	header := slices.Concat([]string{"scenario", "variant", "seed", "digest"},
		cells(first, record.Metric.String), []string{"partial"},
		cells(keys, safe.Cell), cells(added, record.Metric.String))
	// Readers find a column by its name, so no two may share one.
	for _, name := range invariants {
		if name == engineColumn || slices.Contains(header, name) {
			name = "invariant." + name
		}
		header = append(header, safe.Cell(name))
	}
	engines := usesEngine(r) && !slices.Contains(keys, engineColumn)
	if engines {
		header = append(header, engineColumn)
	}
	if err := out.Write(header); err != nil {
		return err
	}
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			swept := make([]string, len(keys))
			for _, point := range v.Sweep {
				swept[slices.Index(keys, point.Key)] = safe.Cell(point.Value)
			}
			for _, run := range v.Runs {
				value := func(m record.Metric) string {
					if !outline.Known(&v, m) {
						return ""
					}
					return strconv.FormatFloat(run.Metrics.Float(m), 'f', -1, 64)
				}
				head := []string{safe.Cell(s.Name), safe.Cell(v.Name), strconv.FormatUint(run.Seed, 10), run.Digest}
				partial := []string{strconv.FormatBool(r.Partial)}
				breaches := cells(invariants, func(name string) string { return countFindings(&run, name) })
				row := slices.Concat(head, cells(first, value), partial, swept, cells(added, value), breaches)
				if engines {
					row = append(row, safe.Cell(cmp.Or(v.Engine, engine.Model)))
				}
				if err := out.Write(row); err != nil {
					return err
				}
			}
		}
	}
	out.Flush()
	return out.Error()
}

func cells[T any](items []T, cell func(T) string) []string {
	row := make([]string, len(items))
	for i, item := range items {
		row[i] = cell(item)
	}
	return row
}

func usesEngine(r *result.Result) bool {
	return slices.ContainsFunc(r.Scenarios, func(s result.ScenarioResult) bool {
		return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Engine != "" })
	})
}

func invariantNames(r *result.Result) []string {
	var variants []result.VariantResult
	for _, s := range r.Scenarios {
		variants = append(variants, s.Variants...)
	}
	return outline.Invariants(variants)
}

func countFindings(run *result.RunResult, rule string) string {
	n := 0
	for _, f := range run.Findings {
		if f.Rule() == rule {
			n++
		}
	}
	return strconv.Itoa(n)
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
