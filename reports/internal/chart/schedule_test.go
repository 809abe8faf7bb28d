package chart

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSpareMachinesAddUpOnlyWhileRolloutsOverlap(t *testing.T) {
	s := Schedule{Rollouts: []Rollout{{Start: 0, End: 100, Spare: 1}, {Start: 50, End: 100, Spare: 2}, {Start: 100, End: 200, Spare: 1}}}
	levels := s.spare(timeSlices)
	assert.Equal(t, []float64{1, 3, 3, 1, 0}, []float64{levels[25], levels[75], levels[100], levels[150], levels[300]})
}

func TestDatesAreMarkedAtMidnight(t *testing.T) {
	s := Schedule{Origin: time.Date(2027, 1, 4, 22, 0, 0, 0, time.UTC), Rollouts: []Rollout{{End: 5 * 86400}}}
	first := s.axis().ticks[0]
	assert.Equal(t, "Tue 5 Jan", first.Label)
	assert.InDelta(t, 2*3600, first.Value, 0)
}
