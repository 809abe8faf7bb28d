package parallel

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxShards is the most completions that an Indexed Job can have.
const MaxShards = 100_000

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
	case count < 1 || count > MaxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d", MaxShards)
	case index < 0 || index >= count:
		return fmt.Errorf("shards count from 0, so they run from 0/%d to %d/%d", count, count-1, count)
	}
	*s = Shard{index, count}
	return nil
}

// A Part is the file that holds one shard's result.
type Part struct {
	File  string
	Shard Shard
}

// CheckParts fails unless parts holds every shard of one split exactly once.
func CheckParts(parts []Part) error {
	if len(parts) == 0 {
		return fmt.Errorf("no shards were given")
	}
	first := parts[0]
	files := map[int]string{}
	for _, p := range parts {
		earlier, repeated := files[p.Shard.Index]
		switch {
		case p.Shard.Count == 0:
			return fmt.Errorf("%s: not a shard: it was written without --shard", p.File)
		case p.Shard.Count != first.Shard.Count:
			return fmt.Errorf("%s: shard %s does not match %s, which is shard %s", p.File, p.Shard, first.File, first.Shard)
		case repeated:
			return fmt.Errorf("%s: shard %s is repeated: %s holds it too", p.File, p.Shard, earlier)
		}
		files[p.Shard.Index] = p.File
	}

	const named = 10
	var missing []string
	for i := 0; i < first.Shard.Count && len(missing) < named; i++ {
		if _, ok := files[i]; !ok {
			missing = append(missing, Shard{i, first.Shard.Count}.String())
		}
	}
	switch absent := first.Shard.Count - len(parts); {
	case absent == 0:
		return nil
	case absent == 1:
		return fmt.Errorf("shard %s is missing", missing[0])
	case absent > named:
		return fmt.Errorf("shards %s and %d more are missing", strings.Join(missing, ", "), absent-named)
	default:
		return fmt.Errorf("shards %s are missing", strings.Join(missing, ", "))
	}
}
