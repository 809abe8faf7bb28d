package run

import (
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/stats"
	"github.com/rollsim/rollsim/scenarios/result"
)

func (m *metricTally) summary(unit int64) result.Summary {
	seeds := m.values.N
	affected := result.Affected{Seeds: seeds - m.histogram.Zeros()}
	affected.Share = float64(affected.Seeds) / float64(seeds)
	affected.Interval.Low, affected.Interval.High = stats.Proportion(affected.Seeds, seeds)
	s := result.Summary{
		Range: rangeOf(&m.values.Range, unit), Quantiles: quantilesOf(&m.histogram, unit),
		Interval: intervalOf(&m.values, unit), Affected: affected,
	}
	if s.Interval != nil {
		s.Interval.Low = max(s.Interval.Low, 0) // no metric is negative
	}
	if d := &m.differences; d.N > 0 {
		s.Difference = &result.Difference{Seeds: d.N, Mean: d.Mean(unit), Interval: intervalOf(d, unit)}
	}
	return s
}

// unitOf returns how much of a metric's integer makes one unit of its name.
func unitOf(m record.Metric) int64 {
	if m.IsSeconds() {
		return 1000
	}
	return 1
}

func rangeOf(r *stats.Range, unit int64) result.Range {
	return result.Range{Mean: r.Mean(unit), Min: float64(r.Min) / float64(unit), Max: float64(r.Max) / float64(unit)}
}

func quantilesOf(h *stats.Histogram, unit int64) result.Quantiles {
	p50, p95 := h.Quantiles()
	return result.Quantiles{P50: p50 / float64(unit), P95: p95 / float64(unit)}
}

func intervalOf(m *stats.Moments, unit int64) *result.Interval {
	if low, high, ok := m.Interval(unit); ok {
		return &result.Interval{Low: low, High: high}
	}
	return nil
}
