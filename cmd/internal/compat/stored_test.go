package compat

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// TestStoredResults reads each result, shard and exploration, and writes it again. Every field must survive.
func TestStoredResults(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, command := range []string{"run", "plan", "explore"} {
			files, err := filepath.Glob(filepath.Join(string(r), "output", command+"*.json"))
			require.NoError(t, err)
			require.NotEmpty(t, files)
			for _, file := range files {
				t.Run(filepath.Base(file), func(t *testing.T) {
					assertNone(t, lostInRewrite(t, r.read(t, filepath.Join("output", filepath.Base(file)))))
				})
			}
		}
	})
}

func lostInRewrite(t *testing.T, stored string) []string {
	var opened interface{ WriteJSON(io.Writer) error }
	var err error
	if scenarios.IsExploration([]byte(stored)) {
		opened, err = scenarios.ReadExploration("sample", []byte(stored))
	} else {
		opened, err = scenarios.ReadResult("sample", []byte(stored))
	}
	require.NoError(t, err)
	var written strings.Builder
	require.NoError(t, opened.WriteJSON(&written))
	return onJSON(lostValues)(t, stored, written.String())
}

func TestStoredResultCheckCanFail(t *testing.T) {
	for _, name := range []string{"run-0.json", "plan-0.json", "explore-0.json"} {
		stored := release("testdata/cae8858").read(t, "output/"+name)
		stored = strings.Replace(stored, `"format":`, `"forgotten": 1, "format":`, 1)
		assert.Equal(t, []string{".forgotten is gone"}, lostInRewrite(t, stored), name)
	}
}

// TestScenarioKeys checks that each key and fixed value of a scenario still sets what it did.
func TestScenarioKeys(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		current := worldOf(t, r.read(t, "input/keys.toml"))
		assertNone(t, onJSON(lostValues)(t, r.sample(t, "world.json", current), current))
	})
}

func TestScenarioKeyCheckCanFail(t *testing.T) {
	r := release("testdata/cae8858")
	withoutKey := strings.Replace(r.read(t, "input/keys.toml"), "auto_repair = true\n", "", 1)
	lost := onJSON(lostValues)(t, r.read(t, "world.json"), worldOf(t, withoutKey))
	assert.Contains(t, lost, ".Clusters[0].Pools[0].AutoRepair is gone")
}

// worldOf returns, as JSON, the world of a scenario's first variant.
func worldOf(t *testing.T, source string) string {
	s, err := scenarios.Parse("keys.toml", []byte(source), scenarios.LoadOptions{})
	require.NoError(t, err)
	world := *s.Variants[0].World
	// The built-in inputs are the model's, and not the scenario's.
	world.Inputs = slices.DeleteFunc(slices.Clone(world.Inputs), func(input spec.Input) bool {
		return slices.ContainsFunc(spec.BuiltinInputs(), func(builtin spec.Input) bool { return builtin.Name == input.Name })
	})
	data, err := json.MarshalIndent(plain(reflect.ValueOf(world)), "", " ")
	require.NoError(t, err)
	return string(data) + "\n"
}

// plain returns what a user can see of a value, without the fields that are zero.
func plain(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case api.Release, api.Amount, spec.Constraint, kube.Map:
		return fmt.Sprint(value)
	case sim.Distribution:
		stream := sim.Seed(1).Stream()
		return value.Draw(&stream).Round(time.Millisecond).String()
	}
	switch v.Kind() {
	case reflect.Pointer:
		return plain(v.Elem())
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for field, value := range v.Fields() {
			if field.IsExported() && !value.IsZero() {
				fields[field.Name] = plain(value)
			}
		}
		return fields
	}
	return v.Interface()
}
