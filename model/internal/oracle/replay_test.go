package oracle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

// A recording is one file, and the way to hold the model to one of its rows.
type recording struct {
	file  string
	check func(line []byte) error
}

// replaying makes a recording of rows of type R. answer returns the row as the
// model would have recorded it, and that must equal the line as JSON, so no field
// can go unread, be missing or be unknown. It panics on a row that it cannot play.
func replaying[R any](file string, answer func(R) R) recording {
	return recording{file, func(line []byte) (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("cannot replay the row: %v", r)
			}
		}()
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		var row R
		must(decoder.Decode(&row))
		return difference("row", decode(line), decode(encode(answer(row))))
	}}
}

// replay checks every row, and skips none.
func (r recording) replay(t *testing.T) {
	path := filepath.Join(folder(), r.file)
	rows, agreed := 0, 0
	for i, line := range lines(t, path) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		rows++
		if err := r.check(line); err != nil {
			t.Errorf("%s:%d: %v\n%.400s", path, i+1, err, line)
		} else {
			agreed++
		}
	}
	require.NotZero(t, rows, "%s has no rows", path)
	t.Logf("%s: %d of %d rows agree, 0 skipped", r.file, agreed, rows)
}

// folder is ROLLSIM_ORACLES, which may be relative to the repository, or else testdata.
func folder() string {
	switch dir := os.Getenv("ROLLSIM_ORACLES"); {
	case dir == "":
		return "testdata"
	case filepath.IsAbs(dir):
		return dir
	default:
		return filepath.Join("..", "..", "..", dir)
	}
}

func lines(t *testing.T, path string) [][]byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return bytes.Split(bytes.TrimRight(data, "\n"), []byte("\n"))
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	must(err)
	return data
}

func decode(data []byte) (v any) {
	must(json.Unmarshal(data, &v))
	return v
}

// difference names the first place in which two JSON values differ.
func difference(path string, recorded, got any) error {
	if reflect.DeepEqual(recorded, got) {
		return nil
	}
	switch want := recorded.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if err := difference(path+"."+key, want[key], got[key]); err != nil {
				return err
			}
		}
	case []any:
		got, _ := got.([]any)
		for i := range min(len(want), len(got)) {
			if err := difference(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%s: recorded %s, but the model gives %s", path, encode(recorded), encode(got))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// pick returns what a field's value stands for.
func pick[V any](field, value string, known map[string]V) V {
	v, ok := known[value]
	if !ok {
		panic(fmt.Sprintf("unknown %s %q; known: %q", field, value, slices.Sorted(maps.Keys(known))))
	}
	return v
}

func oneOf(field, value string, known ...string) string {
	if !slices.Contains(known, value) {
		panic(fmt.Sprintf("unknown %s %q; known: %q", field, value, known))
	}
	return value
}

func release(s string) api.Release {
	r, err := api.ParseRelease(s)
	must(err)
	return r
}

// choices departs from the upstream preset.
type choices map[policies.Point]string

func (c choices) source() policy.Source {
	var selection policies.Selection
	for point, name := range c {
		selection.Base.Choices = append(selection.Base.Choices, policies.Choice{Point: point, Name: name})
	}
	source, err := policies.Builtin().Source(selection)
	must(err)
	return source
}

func (c choices) set() policy.Set { return c.source()(policy.Build{}) }
