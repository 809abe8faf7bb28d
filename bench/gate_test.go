package bench

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// A ledger is what the baseline holds: outcomes, and the work of the benchmark cases.
type ledger struct {
	outcomes scenarios.Result
	work     []workFigure
}

type workFigure struct {
	benchmark, what string
	count           float64
}

// addOutcomes runs scenarios on their own seeds.
func (l *ledger) addOutcomes(t *testing.T, loaded ...*scenarios.Scenario) {
	result, err := scenarios.Run(t.Context(), loaded, scenarios.RunOptions{})
	require.NoError(t, err)
	l.outcomes.Scenarios = append(l.outcomes.Scenarios, result.Scenarios...)
}

// addWork counts the work of one run. Nothing else may be running.
func (l *ledger) addWork(t *testing.T, benchmark string, v *scenarios.Variant) {
	var outcome *record.Outcome
	var err error
	allocations := testing.AllocsPerRun(1, func() {
		outcome, err = v.Model.Run(context.WithoutCancel(t.Context()), model.Options{Seed: 1, Policies: v.Policies})
	})
	require.NoError(t, err)
	l.work = append(l.work,
		workFigure{benchmark, record.Events.String(), outcome.Metrics.Float(record.Events)},
		workFigure{benchmark, record.APIWrites.String(), outcome.Metrics.Float(record.APIWrites)},
		workFigure{benchmark, "allocations", allocations})
}

// differences lists how a ledger departs from a baseline.
func (l *ledger) differences(baseline *ledger) []string {
	lines := scenarios.Compare(&baseline.outcomes, &l.outcomes)
	left := slices.Clone(baseline.work)
	for _, now := range l.work {
		i := slices.IndexFunc(left, func(was workFigure) bool { return was.benchmark == now.benchmark && was.what == now.what })
		if i < 0 {
			lines = append(lines, fmt.Sprintf("benchmark %s: %s is not in the baseline", now.benchmark, now.what))
			continue
		}
		if now.count > 1.1*left[i].count {
			lines = append(lines, fmt.Sprintf("benchmark %s: %s grew by over 10%%: was %.0f, now %.0f", now.benchmark, now.what, left[i].count, now.count))
		}
		left = slices.Delete(left, i, i+1)
	}
	for _, was := range left {
		lines = append(lines, fmt.Sprintf("benchmark %s: %s is in the baseline, but did not run", was.benchmark, was.what))
	}
	return lines
}

// The file has one figure on each line, so that accepting a change makes a
// readable diff. A variant's lines start with its seeds, and leave out zeros.
const (
	ledgerHeader = "scenario,variant,figure,mean,min,max\n"
	benchmarkRow = "(benchmark)"
	seedsRow     = "seeds"
)

func (l *ledger) encode(t *testing.T) []byte {
	var rows [][]string
	add := func(scenario, variant, figure string, values ...float64) {
		row := []string{scenario, variant, figure, "", "", ""}
		for i, value := range values {
			row[3+i] = strconv.FormatFloat(value, 'f', -1, 64)
		}
		rows = append(rows, row)
	}
	for _, w := range l.work {
		add(benchmarkRow, w.benchmark, w.what, w.count)
	}
	for _, s := range l.outcomes.Scenarios {
		for _, v := range s.Variants {
			add(s.Name, v.Name, seedsRow, float64(v.Seeds))
			for _, m := range record.Metrics() {
				if r := v.Metrics[m]; r.Max > 0 {
					add(s.Name, v.Name, m.String(), r.Mean, r.Min, r.Max)
				}
			}
		}
	}
	out := bytes.NewBufferString(ledgerHeader)
	require.NoError(t, csv.NewWriter(out).WriteAll(rows))
	return out.Bytes()
}

func decodeLedger(t *testing.T, data []byte) *ledger {
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	require.NoError(t, err)
	require.NotEmpty(t, rows)
	require.Equal(t, ledgerHeader, strings.Join(rows[0], ",")+"\n")

	l := &ledger{}
	var metrics map[record.Metric]scenarios.Summary
	for _, row := range rows[1:] {
		number := func(column int) float64 {
			value, err := strconv.ParseFloat(row[column], 64)
			require.NoError(t, err, row)
			return value
		}
		switch m, known := record.ParseMetric(row[2]); {
		case row[0] == benchmarkRow:
			l.work = append(l.work, workFigure{row[1], row[2], number(3)})
		case row[2] == seedsRow:
			metrics = l.addVariant(row[0], row[1], int(number(3)))
		default:
			require.True(t, known && metrics != nil, "cannot place the line %q", row)
			metrics[m] = scenarios.Summary{Range: scenarios.Range{Mean: number(3), Min: number(4), Max: number(5)}}
		}
	}
	return l
}

// addVariant adds a variant whose metrics are all zero, and returns them.
func (l *ledger) addVariant(scenario, name string, seeds int) map[record.Metric]scenarios.Summary {
	v := scenarios.VariantResult{Name: name, FirstSeed: 1, Seeds: seeds, PlannedSeeds: seeds, Metrics: map[record.Metric]scenarios.Summary{}}
	for _, m := range record.Metrics() {
		v.Metrics[m] = scenarios.Summary{}
	}
	all := &l.outcomes.Scenarios
	if len(*all) == 0 || (*all)[len(*all)-1].Name != scenario {
		*all = append(*all, scenarios.ScenarioResult{Name: scenario})
	}
	last := &(*all)[len(*all)-1]
	last.Variants = append(last.Variants, v)
	return v.Metrics
}
