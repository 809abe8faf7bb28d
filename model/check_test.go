package model_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// busyWorld has one of every table, and a fault of each kind.
func busyWorld() *spec.World {
	w := mixedFleet()
	w.Assume = []spec.Assumption{spec.CachedReadsFail}
	w.Clusters[0].Pools[0].Timing = new(spec.DefaultTiming())
	w.Windows[0].Timing = new(spec.DefaultTiming())
	w.Changes = []spec.Change{{Create: new(pool("late", 1)), Set: set("config", "b")}}
	w.Faults = []spec.Fault{
		{Kind: spec.APIErrors}, {Kind: spec.APIOutage}, {Kind: spec.CacheLag, Lag: 1}, {Kind: spec.Restart},
		{Kind: spec.StaleStatus}, {Kind: spec.Delete, Resource: "node"}, {Kind: spec.NodeDown}, {Kind: spec.Capacity},
		{Kind: spec.Machine, Phase: spec.Boot, Effect: spec.Hang, With: set("config", "b")},
	}
	return w
}

// badValues returns values that no field of a type may have.
func badValues(t reflect.Type) []any {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return []any{-1, sim.Never - 1}
	case reflect.TypeFor[sim.Distribution]():
		return []any{sim.Uniform(-1, time.Minute), sim.Uniform(0, sim.Never), sim.LogNormal(time.Minute, sim.Never)}
	case reflect.TypeFor[api.Release]():
		return []any{api.Release{Major: 3, Minor: 11}, api.Release{Major: 4, Minor: 20, Pre: "a b"}}
	case reflect.TypeFor[kube.Map]():
		return []any{kube.Map{}.With("colour", "red"), kube.Map{}.With(api.InputRelease, "4.20.0")}
	}
	switch t.Kind() {
	case reflect.Int:
		return []any{-1, math.MaxInt}
	case reflect.Int32:
		return []any{-1, spec.MaxCount + 1}
	case reflect.Uint8:
		return []any{200}
	case reflect.Float64:
		return []any{-0.5, 1e5, math.NaN(), math.Inf(1)}
	case reflect.String:
		return []any{"a\x00b"}
	}
	return nil
}

// spoilEach gives each field below v each bad value in turn, and calls check.
func spoilEach(v reflect.Value, path string, check func(path string, bad any)) {
	old := reflect.New(v.Type()).Elem()
	old.Set(v)
	defer v.Set(old)
	bads := badValues(v.Type())
	for _, bad := range bads {
		v.Set(reflect.ValueOf(bad).Convert(v.Type()))
		check(path, bad)
	}
	switch {
	case bads != nil:
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		spoilEach(v.Elem(), path, check)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			spoilEach(v.Index(i), path, check)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "Summary" && field.Name != "Default" { // those are free text
				spoilEach(value, path+"."+field.Name, check)
			}
		}
	}
}

// This goes by the fields and not by their tags, so it fails for a field that has no declaration.
func TestNewRefusesABadValueInEveryField(t *testing.T) {
	w, tried := busyWorld(), 0
	spoilEach(reflect.ValueOf(w).Elem(), "World", func(path string, bad any) {
		tried++
		_, err := model.New(w)
		assert.ErrorAs(t, err, new(*spec.Error), "%s = %v", path, bad)
	})
	assert.Greater(t, tried, 1000)
	_, err := model.New(w)
	require.NoError(t, err, "so each refusal was for the one bad value")
}

func TestNewRefusesWhatNoFileCouldSay(t *testing.T) {
	type world = spec.World
	first := func(w *world) *spec.Pool { return &w.Clusters[0].Pools[0] }
	change := func(c spec.Change) func(*world) { return func(w *world) { w.Changes[0] = c } }
	edit := func(e spec.PoolEdit) func(*world) { return change(spec.Change{Edit: e}) }
	fault := func(f spec.Fault) func(*world) { return func(w *world) { w.Faults[0] = f } }
	input := func(in spec.Input) func(*world) { return func(w *world) { w.Inputs = append(w.Inputs, in) } }
	for want, spoil := range map[string]func(*world){
		`world: the scenario has no fleet`:                      func(w *world) { w.Clusters, w.Windows = nil, nil },
		`world settle: -1h0m0s is negative`:                     func(w *world) { w.Settle = -time.Hour },
		`world assume: "luck" is no known assumption`:           func(w *world) { w.Assume[0] = "luck" },
		`world input: the built-in input "release" is missing`:  func(w *world) { w.Inputs = nil },
		`world inputs.config: this input's scope is pool`:       func(w *world) { w.Operator = kube.Map{}.With("config", "a") },
		`name: two inputs are named "config"`:                   input(spec.Input{Name: "config", Scope: spec.PoolScope}),
		`name: the name "platform" is reserved`:                 input(spec.Input{Name: "platform", Scope: spec.PoolScope}),
		`scope: "" is no known scope`:                           input(spec.Input{Name: "mine"}),
		`scope: WMCO reads only its built-in inputs`:            input(spec.Input{Name: "mine", Scope: spec.WindowsScope}),
		`cluster 1 name: "a/b" has one of`:                      func(w *world) { w.Clusters[0].Name = "a/b" },
		`cluster 1 platform: "AWS" is not in lower case`:        func(w *world) { w.Clusters[0].Platform = "AWS" },
		`cluster 1 platform: "" cannot be empty`:                func(w *world) { w.Clusters[0].Platform = "" },
		`cluster 1 release: 0.0.0 is not an OpenShift release`:  func(w *world) { w.Clusters[0].Release = api.Release{} },
		`cluster 1 pool.name: "" cannot be empty`:               func(w *world) { first(w).Name = "" },
		`cluster 1 pool "workers" upgrade: "" is no known`:      func(w *world) { first(w).Upgrade = "" },
		`pool "workers" autoscale: min, 5, is more than max, 2`: func(w *world) { first(w).Autoscale = api.Autoscale{Min: 5, Max: 2} },
		`pool "workers" replicas: 2 is outside autoscale's`:     func(w *world) { first(w).Autoscale = api.Autoscale{Min: 3, Max: 4} },
		`windows 1: Windows cluster "win" needs machine_sets`:   func(w *world) { w.Windows[0].Sets, w.Windows[0].BYOH = nil, 0 },
		`windows 1 machine_sets.name: "*" has one of`:           func(w *world) { w.Windows[0].Sets[0].Name = "*" },
		`change 1 create.replicas: -1 is negative`:              change(spec.Change{Create: new(pool("late", -1))}),
		`change 1 pools: "workers" matches nothing`:             change(spec.Change{Selector: spec.Selector{Pools: "workers"}}),
		`change 1 where.colour: there is no such input`:         change(spec.Change{Selector: spec.Selector{Where: spec.Where{Inputs: set("colour", "")}}}),
		`change 1 where.release: a condition on the release`:    change(spec.Change{Selector: spec.Selector{Where: spec.Where{Inputs: set("release", "4.20")}}}),
		`change 1 set.proxy: an input that is off`:              change(spec.Change{Set: set("proxy", "false")}),
		`change 1 set.release: 3.11.0 is not an OpenShift`:      change(spec.Change{Set: set("release", "3.11")}),
		`change 1 set.config: two values`:                       change(spec.Change{Set: append(set("config", "a"), set("config", "b")...)}),
		`change 2 name: two changes are named "a"`:              func(w *world) { w.Changes = []spec.Change{{Name: "a"}, {Name: "a"}} },
		`change 1 upgrade: "" is no known strategy`:             edit(spec.PoolEdit{Upgrade: new(api.Strategy)}),
		`change 1 max_unavailable: 101% is more than 100%`:      edit(spec.PoolEdit{MaxUnavailable: &api.Amount{N: 101, Percent: true}}),
		`change 1 autoscale.max: must be more than zero`:        edit(spec.PoolEdit{Autoscale: &api.Autoscale{}}),
		`change 1 replicas: replicas turns autoscaling off`:     edit(spec.PoolEdit{Replicas: new(int32), Autoscale: &api.Autoscale{Max: 1}}),
		`fault 1 kind: "meteor" is no known fault kind`:         fault(spec.Fault{Kind: "meteor"}),
		`fault 1 process: "nobody" is no known process`:         fault(spec.Fault{Kind: spec.Restart, Process: "nobody"}),
		`fault 1 verb: "watch" is no known verb`:                fault(spec.Fault{Kind: spec.APIErrors, Verb: "watch"}),
		`fault 1 rate: 7 is not from 0 to 1`:                    fault(spec.Fault{Kind: spec.APIErrors, Rate: 7}),
		`fault 1 rate: a fault of kind "api-outage" does not`:   fault(spec.Fault{Kind: spec.APIOutage, Rate: 1}),
		`fault 1: a fault of kind "cache-lag" needs the key`:    fault(spec.Fault{Kind: spec.CacheLag}),
		`fault 1 effect: "slow" needs the key "by"`:             fault(spec.Fault{Kind: spec.Machine, Phase: spec.Boot, Effect: spec.Slow}),
		`fault 1 by: give a duration or a factor`:               fault(spec.Fault{Kind: spec.Machine, Phase: spec.Boot, Effect: spec.Slow, By: 1, Factor: 2}),
		`fault 2 name: two faults are named "a"`:                func(w *world) { w.Faults[0].Name, w.Faults[1].Name = "a", "a" },
	} {
		w := busyWorld()
		spoil(w)
		_, err := model.New(w)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*spec.Error), want)
	}
	_, err := model.New(nil)
	assert.ErrorAs(t, err, new(*spec.Error))
}

// An explanation runs a world again with its default duration written in.
func TestNewTakesTheLongestDefaultDuration(t *testing.T) {
	w := mixedFleet()
	w.Faults = []spec.Fault{{Kind: spec.NodeDown, At: spec.MaxDuration, For: spec.MaxDuration}}
	m, err := model.New(w)
	require.NoError(t, err)
	w.Duration = m.Duration()
	_, err = model.New(w)
	assert.NoError(t, err)
}
