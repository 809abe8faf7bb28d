package result

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// movesAChange matches the overrides after which Source no longer says when a change begins.
var movesAChange = regexp.MustCompile(`(?i)\bchange\.(.*\.)?(at|after)\s*=`)

// FirstChange returns the time from which a variant's finish_seconds counts. It reports false
// if that cannot be read from Source, as when a flag or a sweep has moved a change.
func (s *ScenarioResult) FirstChange(v *VariantResult) (time.Duration, bool) {
	// Reports must not depend on the loader, and it has already checked these two keys.
	var file struct {
		Change []struct{ At, After any } // each has several spellings
	}
	err := toml.Unmarshal([]byte(s.Source), &file)
	if err != nil || slices.ContainsFunc(s.Replay(v, 0), movesAChange.MatchString) {
		return 0, false
	}
	var times []time.Duration
	for _, change := range file.Change {
		if names, isList := change.After.([]any); change.After != nil && (!isList || len(names) > 0) {
			continue // it begins after another
		}
		var at time.Duration
		if change.At != nil {
			if at, err = text.ParseDuration(fmt.Sprint(change.At)); err != nil {
				return 0, false
			}
		}
		times = append(times, at)
	}
	if len(times) == 0 {
		return 0, false
	}
	return slices.Min(times), true
}
