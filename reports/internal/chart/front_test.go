package chart

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
)

func TestParetoFront(t *testing.T) {
	point := func(label string, spare, finish float64) Point {
		return Point{Label: label, Spare: spare, Finish: Estimate{Mean: finish}, Missed: label == "missed"}
	}
	fast, cheap, twin := point("fast", 4, 10), point("cheap", 1, 40), point("twin", 1, 40)
	points := []Point{point("missed", 0, 1), point("slower", 1, 50), point("costlier", 5, 10), fast, cheap, twin}
	assert.Equal(t, []Point{cheap, twin, fast}, paretoFront(points))
}

func TestASecretIsMissingOnlyIfThatDidHarm(t *testing.T) {
	h := History{End: time.Hour, Spans: []record.Span{{Pool: "p", Object: "secret", State: record.Missing, To: time.Hour}}}
	assert.NotContains(t, Timeline("", "", h).SVG(), ">missing<")
	h.Findings = []record.Finding{{Metric: record.MissingSecrets, Pool: "p", Object: "secret"}}
	assert.Contains(t, Timeline("", "", h).SVG(), ">missing<")
}
