package oracle

import (
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everyRow = flag.Bool("every-row", false, "tamper with every row of the recordings, and not with a sample")

// TestReplayNoticesTampering shows that the replays can fail: on any one changed
// answer, on a word that they do not know, and on an unknown field.
func TestReplayNoticesTampering(t *testing.T) {
	for _, c := range []struct {
		recording
		sample         int    // one row in so many
		answers, words string // the fields that hold them
	}{
		{apiServer, 4, "want", "op kind propagation"},
		{capiStep, 50, "out", "strategy surge unavail"},
		{capiRollout, 60, "peak peakMax minAvail waves seq", "surge unavail"},
		{nodePoolHash, 2, "full no_version rollout rollout_no_version template error want got", "code platform version setup change"},
		{nodePoolSecrets, 5, "token user_data failed template_writes points_at recorded user_data_left tokens_left token_matches true_conditions",
			"code actor platform version history_version situation upgrade steps"},
		{nodePoolComplete, 10, "v1beta1 conversion pr8827 pr8821 main", "sets"},
	} {
		t.Run(c.file, func(t *testing.T) {
			tried := 0
			for i, line := range lines(t, filepath.Join("testdata", c.file)) {
				if i%c.sample != 1 && !*everyRow {
					continue
				}
				row := decode(line).(map[string]any)
				require.NoError(t, c.check(encode(row)))
				tamper(row, strings.Fields(c.answers+" "+c.words), false, func() {
					tried++
					assert.Error(t, c.check(encode(row)), "line %d passes as %s", i+1, encode(row))
				})
				row["surprise"] = true
				assert.ErrorContains(t, c.check(encode(row)), `unknown field "surprise"`)
			}
			require.NotZero(t, tried)
			t.Logf("%d changes tried", tried)
		})
	}
}

// tamper changes each value under the named fields in turn, calls try, and puts it back.
func tamper(parent any, fields []string, inside bool, try func()) {
	visit := func(value any, inside bool, set func(any)) {
		if tamper(value, fields, inside, try); inside {
			set(other(value))
			try()
			set(value)
		}
	}
	switch parent := parent.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(parent)) {
			visit(parent[key], inside || slices.Contains(fields, key), func(v any) { parent[key] = v })
		}
	case []any:
		for i := range parent {
			visit(parent[i], inside, func(v any) { parent[i] = v })
		}
	}
}

func other(value any) any {
	switch v := value.(type) {
	case bool:
		return !v
	case float64:
		return v + 1
	case string:
		return v + "?"
	case []any:
		if len(v) > 0 {
			return v[1:]
		}
		return []any{nil}
	case nil:
		return map[string]any{}
	}
	return nil
}
