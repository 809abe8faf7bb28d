package result

import (
	"fmt"
	"strconv"
	"strings"
)

// maxShards is the most completions that an Indexed Job can have.
const maxShards = 100_000

// A Shard is one of Count parts of a list of work: every Count-th item, from
// item Index on. The zero value is the whole list.
type Shard struct{ Index, Count int }

// Len returns how many of n items are the shard's.
func (s Shard) Len(n int) int {
	if n <= s.Index {
		return 0
	}
	return (n-s.Index-1)/max(s.Count, 1) + 1
}

// Item returns the place in the whole list of the shard's i-th item.
func (s Shard) Item(i int) int { return s.Index + i*max(s.Count, 1) }

// String returns "I/N", or nothing for the zero value.
func (s Shard) String() string {
	if s == (Shard{}) {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// MarshalText returns what String does.
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads "I/N".
func (s *Shard) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	switch {
	case indexErr != nil || countErr != nil:
		return fmt.Errorf("%q is not a shard such as 0/4", text)
	case count < 1 || count > maxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d", maxShards)
	case index < 0 || index >= count:
		return fmt.Errorf("shards count from 0, so they run from 0/%d to %d/%d", count, count-1, count)
	}
	*s = Shard{index, count}
	return nil
}
