package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/scenarios/result"
)

// CheckShard fails for a shard that no flag or file could have given.
func CheckShard(s result.Shard) error {
	if s == (result.Shard{}) {
		return nil
	}
	return s.UnmarshalText([]byte(s.String()))
}

// A ShardFile is the file that holds one shard's result.
type ShardFile struct {
	File  string
	Shard result.Shard
}

// CheckParts fails unless parts holds every shard of one split exactly once.
func CheckParts(parts []ShardFile) error {
	if len(parts) == 0 {
		return errors.New("no shards were given")
	}
	first := parts[0]
	files := map[int]string{}
	for _, p := range parts {
		if err := CheckShard(p.Shard); err != nil {
			return fmt.Errorf("%s: %w", p.File, err)
		}
		earlier, repeated := files[p.Shard.Index]
		switch {
		case p.Shard.Count == 0:
			return fmt.Errorf("%s: not a shard: it was written without --shard", p.File)
		case p.Shard.Count != first.Shard.Count:
			return fmt.Errorf("%s: shard %s does not match %s, which is shard %s",
				p.File, p.Shard, first.File, first.Shard)
		case repeated:
			return fmt.Errorf("%s: shard %s is repeated: %s holds it too", p.File, p.Shard, earlier)
		}
		files[p.Shard.Index] = p.File
	}

	const named = 10 // the error counts any others
	var missing []string
	for i := 0; i < first.Shard.Count && len(missing) < named; i++ {
		if _, ok := files[i]; !ok {
			missing = append(missing, result.Shard{Index: i, Count: first.Shard.Count}.String())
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
