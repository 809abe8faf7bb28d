package shrink

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListKeepsExactlyWhatIsNeeded(t *testing.T) {
	items := []int{0, 1, 2, 3, 4, 5, 6}
	for mask := range 1 << len(items) {
		needed := slices.DeleteFunc(slices.Clone(items), func(i int) bool { return mask&(1<<i) == 0 })
		got := List(items, func(rest []int) bool {
			return !slices.ContainsFunc(needed, func(i int) bool { return !slices.Contains(rest, i) })
		})
		assert.ElementsMatch(t, needed, got)
	}
}
