package scenarios

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

// A recordedEdit is one edit, with what HyperShift's NodePool controller did about it.
type recordedEdit struct {
	ID, Base, Edit, Pool, Outcome string
	Patch, Delete                 []struct {
		Kind, Name string
		Merge      object
	}
	Put                 []object
	Also                []string
	Knowable, Malformed bool
}

func recordedRows[T any](t *testing.T, name string) (rows []T) {
	data, err := os.ReadFile("testdata/plan-edits/" + name + ".jsonl.gz")
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	decoder := json.NewDecoder(unpacked)
	for decoder.UseNumber(); decoder.More(); {
		var row T
		require.NoError(t, decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}

// mergePatched applies a JSON merge patch to a copy.
func mergePatched(value, patch any) any {
	fields, ok := patch.(object)
	if !ok {
		return patch
	}
	out := object{}
	if old, ok := value.(object); ok {
		maps.Copy(out, old)
	}
	for key, item := range fields {
		if out[key] = mergePatched(out[key], item); item == nil {
			delete(out, key)
		}
	}
	return out
}

func (e recordedEdit) applyTo(t *testing.T, objects []object) []byte {
	all := map[string]any{}
	for _, o := range objects {
		all[fmt.Sprint(o["kind"], "/", o["metadata"].(object)["name"])] = o
	}
	for _, p := range e.Patch {
		all[p.Kind+"/"+p.Name] = mergePatched(all[p.Kind+"/"+p.Name], p.Merge)
	}
	for _, o := range e.Put {
		all[fmt.Sprint(o["kind"], "/", o["metadata"].(object)["name"])] = o
	}
	for _, d := range e.Delete {
		delete(all, d.Kind+"/"+d.Name)
	}
	data, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": slices.Collect(maps.Values(all))})
	require.NoError(t, err)
	return data
}

func TestPlanAgreesWithRecordedEdits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under the race detector")
	}
	t.Parallel()
	type base struct {
		Base    string
		Objects []object
	}
	bases, dumps, folder := map[string][]object{}, map[string]string{}, t.TempDir()
	for _, b := range recordedRows[base](t, "bases") {
		bases[b.Base], dumps[b.Base] = b.Objects, filepath.Join(folder, b.Base+".json")
		require.NoError(t, os.WriteFile(dumps[b.Base], recordedEdit{}.applyTo(t, b.Objects), 0o600))
	}
	right := map[string][]string{"rolls": {"yes"}, "no": {"no"}, "blocked": {"blocked"}, "refused": {"refused"}}
	edits := recordedRows[recordedEdit](t, "edits")
	var unknown, wrong []string
	malformed := 0
	for _, e := range edits {
		fleet, err := Import([]string{dumps[e.Base]}, ImportOptions{After: []string{"-"}, Stdin: bytes.NewReader(e.applyTo(t, bases[e.Base]))})
		require.NoError(t, err, e.ID)
		s, err := fleet.Scenario("fleet.toml", LoadOptions{})
		require.NoError(t, err, e.ID)
		result, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 1})
		require.NoError(t, err, e.ID)
		plan := fleet.Plan(s, result)
		i := slices.IndexFunc(plan.Variants[0].Pools, func(p PoolPlan) bool { return p.Name == e.Pool })
		require.GreaterOrEqual(t, i, 0, "%s has no answer", e.ID)
		answer := string(plan.Variants[0].Pools[i].Rolls)
		line := fmt.Sprintf("%s: %s: %s, not %s", e.Base, e.Edit, answer, e.Outcome)
		switch {
		case slices.Contains(right[e.Outcome], answer) || slices.Contains(e.Also, answer):
		case e.Outcome == "refused" && answer == "blocked": // either way, nothing happens
		case e.Malformed:
			malformed++
		case answer != "unknown":
			wrong = append(wrong, line)
		case e.Knowable:
			unknown = append(unknown, line)
		}
	}
	t.Logf("%d right, %d unknown, %d wrong, %d left to the API server", len(edits)-len(unknown)-len(wrong)-malformed, len(unknown), len(wrong), malformed)
	assert.Empty(t, wrong)
	assert.LessOrEqual(t, len(unknown), len(edits)*3/100, "%q", unknown)
}
