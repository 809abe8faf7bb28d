package explore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

func TestTheShrinkerRepeatsAChangeLessOften(t *testing.T) {
	for times, want := range map[int][]int{2: {0}, 3: {0, 2}, 10: {0, 5, 9}} {
		var base Case
		base.Changes = []document.Change{{Change: spec.Change{Restart: true, Every: time.Hour, Times: times}}}
		var got []int
		for candidate := range plainerSteps(base) {
			change := candidate.Changes[0]
			got = append(got, change.Times)
			assert.Equal(t, change.Times == 0, change.Every == 0, "each key needs the other")
		}
		assert.Equal(t, want, got)
	}
}
