package compat

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A comparison lists what a release's output had, and the current output has not.
type comparison func(t *testing.T, released, current string) []string

// comparisons holds them by their names in commands.txt.
var comparisons = map[string]comparison{
	"values": onJSON(lostValues),
	"fields": onJSON(lostFields),
	"setup":  onJSON(lostSetup),
	"names":  onJSON(lostNames),
	"csv":    lostCells,
	"status": func(*testing.T, string, string) []string { return nil },
}

func assertNone(t *testing.T, breaks []string) {
	t.Helper()
	if len(breaks) > 0 {
		t.Errorf("%d breaks of the release's promises:\n%s", len(breaks), strings.Join(breaks[:min(len(breaks), 30)], "\n"))
	}
}

func onJSON(compare func(path string, released, current any) []string) comparison {
	return func(t *testing.T, released, current string) []string {
		var was, is any
		require.NoError(t, json.Unmarshal([]byte(released), &was))
		require.NoError(t, json.Unmarshal([]byte(current), &is))
		return compare("", was, is)
	}
}

// lostValues wants every value to be where it was. Objects may gain fields.
func lostValues(path string, released, current any) []string {
	var lost []string
	switch was := released.(type) {
	case map[string]any:
		is, _ := current.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(was)) {
			if value, ok := is[key]; ok {
				lost = append(lost, lostValues(path+"."+key, was[key], value)...)
			} else {
				lost = append(lost, path+"."+key+" is gone")
			}
		}
	case []any:
		is, ok := current.([]any)
		grows := strings.HasSuffix(path, ".values") // a shard stores a pool's metrics as an array
		if !ok || len(is) < len(was) || len(is) > len(was) && !grows {
			return []string{fmt.Sprintf("%s was a list of %d, and is %.200s", path, len(was), fmt.Sprint(current))}
		}
		for i := range was {
			lost = append(lost, lostValues(fmt.Sprintf("%s[%d]", path, i), was[i], is[i])...)
		}
	default:
		if was != current {
			return []string{fmt.Sprintf("%s was %#v, and is %#v", path, was, current)}
		}
	}
	return lost
}

// lostFields ignores values, for output that a correction to the model may change.
func lostFields(path string, released, current any) []string {
	return lostFieldsOfAll(path, []any{released}, []any{current})
}

// lostFieldsOfAll compares all the values at one path. A field that every object had must be in every object.
// Any other field is optional, and must only keep its type.
func lostFieldsOfAll(path string, released, current []any) []string {
	kinds := map[string]bool{}
	for _, value := range released {
		kinds[fmt.Sprintf("%T", value)] = true
	}
	for _, value := range current {
		if len(released) > 0 && !kinds[fmt.Sprintf("%T", value)] {
			return []string{fmt.Sprintf("%s has changed its type to %T", path, value)}
		}
	}
	wasFields, wasItems := children(released)
	isFields, isItems := children(current)
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(wasFields)) {
		if len(wasFields[key]) == len(released) && len(isFields[key]) < len(current) {
			lost = append(lost, path+"."+key+" is gone")
		}
		lost = append(lost, lostFieldsOfAll(path+"."+key, wasFields[key], isFields[key])...)
	}
	if len(wasItems) > 0 {
		lost = append(lost, lostFieldsOfAll(path+"[]", wasItems, isItems)...)
	}
	return lost
}

func children(values []any) (fields map[string][]any, items []any) {
	fields = map[string][]any{}
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				fields[key] = append(fields[key], field)
			}
		case []any:
			items = append(items, value...)
		}
	}
	return fields, items
}

// lostSetup is lostFields, and also wants the values that say what was asked for, as opposed to what happened.
func lostSetup(path string, released, current any) []string {
	lost := lostFields(path, released, current)
	// A systematic search has a case for each call and write that the model makes.
	if result, ok := released.(map[string]any); ok {
		if search, _ := result["search"].(map[string]any); search["calls"] != nil {
			delete(search, "cases")
		}
	}
	prune(released, "version", "digest", "warnings", "metrics", "runs", "passed", "seeds_met", "first_miss",
		"seeds_struck", "extra_machines", "first_findings", "rollout_seconds", "causes", "blocked",
		"invalid", "takeovers", "inherited", "times", "discoveries", "calls", "writes")
	return append(lost, lostValues(path, released, current)...)
}

func prune(value any, keys ...string) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			prune(field, keys...)
			if slices.Contains(keys, key) {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			prune(item, keys...)
		}
	}
}

// lostNames compares the rows of "sim list". Rows and the lists in them may grow, and change their order.
// Prose may be reworded, and what the model knows of an input may be corrected.
func lostNames(path string, released, current any) []string {
	lost := lostFields(path, released, current)
	prune(released, "summary", "description", "must_roll", "hashes")
	rows, _ := current.([]any)
	for _, was := range released.([]any) {
		if !slices.ContainsFunc(rows, func(is any) bool { return covers(is, was) }) {
			lost = append(lost, fmt.Sprintf("no row has all of %v", was))
		}
	}
	return lost
}

func covers(current, released any) bool {
	switch was := released.(type) {
	case map[string]any:
		is, _ := current.(map[string]any)
		for key := range was {
			if !covers(is[key], was[key]) {
				return false
			}
		}
		return true
	case []any:
		is, _ := current.([]any)
		return !slices.ContainsFunc(was, func(item any) bool { return !slices.Contains(is, item) })
	}
	return current == released
}

// lostCells wants each row to begin as it did, so new columns go last.
func lostCells(t *testing.T, released, current string) []string {
	was, err := csv.NewReader(strings.NewReader(released)).ReadAll()
	require.NoError(t, err)
	is, err := csv.NewReader(strings.NewReader(current)).ReadAll()
	require.NoError(t, err)
	if len(is) != len(was) {
		return []string{fmt.Sprintf("there were %d rows, and are %d", len(was), len(is))}
	}
	var lost []string
	for i := range was {
		if len(is[i]) < len(was[i]) || !slices.Equal(is[i][:len(was[i])], was[i]) {
			lost = append(lost, fmt.Sprintf("row %d was %q, and is %q", i+1, was[i], is[i]))
		}
	}
	return lost
}

func TestComparisonsCanFail(t *testing.T) {
	const (
		result = `{"seeds": 2, "runs": [{"seed": 1, "values": [1, 2]}, {"seed": 2, "blocked": "x"}], "flags": ["a"]}`
		list   = `[{"name": "a", "keys": ["k", "l"], "violation": true, "summary": "s"}]`
		table  = "seed,stuck\n1,0\n"
	)
	for _, c := range []struct{ comparison, released, from, to, want string }{
		{"values", result, `"seeds": 2`, `"seeds": 2, "new": 1`, ""},
		{"values", result, `[1, 2]`, `[1, 2, 0]`, ""},
		{"values", result, `[1, 2]`, `[1]`, ".runs[0].values was a list of 2"},
		{"values", result, `["a"]`, `["a", "b"]`, ".flags was a list of 1"},
		{"values", result, `, "blocked": "x"`, ``, ".runs[1].blocked is gone"},
		{"values", result, `"seed": 1`, `"seed": 3`, ".runs[0].seed was 1"},
		{"fields", result, `"seed": 1`, `"seed": 3`, ""},
		{"fields", result, `, "blocked": "x"`, ``, ""},
		{"fields", result, `"seed": 1, `, ``, ".runs[].seed is gone"},
		{"fields", result, `"x"`, `true`, ".runs[].blocked has changed its type"},
		{"fields", result, `["a"]`, `null`, ".flags has changed its type"},
		{"setup", result, `"seed": 1`, `"seed": 3`, ""},
		{"setup", result, `"seeds": 2`, `"seeds": 3`, ".seeds was 2"},
		{"setup", result, `"runs"`, `"rounds"`, ".runs is gone"},
		{"names", list, `["k", "l"]`, `["m", "l", "k"]`, ""},
		{"names", list, `"s"`, `"reworded"`, ""},
		{"names", list, `"a"`, `"b"`, "no row has"},
		{"names", list, `"k", `, ``, "no row has"},
		{"names", list, `true`, `false`, "no row has"},
		{"names", list, `"summary"`, `"about"`, "summary is gone"},
		{"csv", table, table, "seed,stuck,new\n1,0,5\n", ""},
		{"csv", table, table, "seed,new,stuck\n1,5,0\n", "row 1 was"},
		{"csv", table, table, "seed\n1\n", "row 1 was"},
		{"csv", table, "1,0\n", "", "there were 2 rows"},
	} {
		current := strings.Replace(c.released, c.from, c.to, 1)
		require.NotEqual(t, c.released, current)
		lost := strings.Join(comparisons[c.comparison](t, c.released, current), "\n")
		assert.Contains(t, lost, c.want, "%s: %s", c.comparison, current)
		assert.Equal(t, c.want == "", lost == "", "%s: %s: %s", c.comparison, current, lost)
	}
}
