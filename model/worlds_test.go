package model_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func release(minor, patch uint16) api.Release {
	return api.Release{Major: 4, Minor: minor, Patch: patch}
}

func pool(name string, replicas int32, edits ...func(*spec.Pool)) spec.Pool {
	p := spec.DefaultPool(name)
	p.Replicas = replicas
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func inPlace(p *spec.Pool)    { p.Upgrade = api.InPlace }
func onDelete(p *spec.Pool)   { p.Upgrade = api.OnDelete }
func paused(p *spec.Pool)     { p.Paused = true }
func repaired(p *spec.Pool)   { p.AutoRepair = true }
func autoscaled(p *spec.Pool) { p.Autoscale = api.Autoscale{Min: 1, Max: 5} }
func mirrored(p *spec.Pool)   { p.Inputs = p.Inputs.With(api.InputKubeletConfig, "0") }
func tuned(p *spec.Pool)      { p.Inputs = p.Inputs.With(api.InputTuningConfig, "0") }

func set(input, value string) []spec.Value { return []spec.Value{{Name: input, Value: value}} }

func newWorld(clusters ...spec.Cluster) *spec.World {
	return &spec.World{Settle: 12 * time.Hour, Patience: 30 * time.Minute, Inputs: spec.BuiltinInputs(), Timing: spec.DefaultTiming(), Clusters: clusters}
}

func cluster(name string, pools ...spec.Pool) spec.Cluster {
	return spec.Cluster{Name: name, Platform: api.AWS, Release: release(20, 0), Pools: pools}
}

// mixedFleet has every kind of pool, every provider and every controller.
func mixedFleet() *spec.World {
	w := newWorld(
		spec.Cluster{Name: "aws", Platform: api.AWS, Release: release(15, 0), Pools: []spec.Pool{
			pool("workers", 2, repaired), pool("manual", 2, onDelete), pool("empty", 0),
		}},
		spec.Cluster{Name: "virt", Platform: api.KubeVirt, Release: release(22, 0), Pools: []spec.Pool{
			pool("workers", 2, autoscaled, mirrored), pool("held", 1, paused),
		}},
		spec.Cluster{Name: "aro", Platform: "azure", Release: release(23, 0), Inputs: kube.Map{}.With(api.InputSharedIngress, "true"), Pools: []spec.Pool{
			pool("workers", 3, inPlace, mirrored, repaired), pool("tuned", 1, tuned),
		}},
	)
	w.Windows = []spec.WindowsCluster{{Name: "win", Sets: []spec.WindowsSet{{Name: "a", Replicas: 2}, {Name: "b", Replicas: 1}}, BYOH: 1}}
	w.Operator = kube.Map{}.With(api.InputImmutableSources, "true")
	return w
}

func among[T any](r *sim.Stream, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyChange returns a change that fits the mixed fleet at any time. n tells it from the others.
func anyChange(r *sim.Stream, n int) spec.Change {
	value, some := strconv.Itoa(r.IntN(3)), spec.Selector{Pools: among(r, "*/workers", "aws/*", "virt/*", "aro/*")}
	return among(r,
		spec.Change{Selector: some, Set: set(among(r, "config", api.InputInstanceType, api.InputTuningConfig), value)},
		spec.Change{Selector: some, Set: set(among(r, api.InputKubeletConfig, api.InputKubeletConfigName), among(r, value, ""))},
		spec.Change{Selector: some, Set: set(among(r, api.InputSSHKey, api.InputProxy, api.InputTrustBundleContent), value)},
		spec.Change{Selector: some, Edit: spec.PoolEdit{Paused: new(r.Chance(0.5))}},
		spec.Change{Selector: some, Edit: spec.PoolEdit{DrainTimeout: new(time.Minute), MaxUnavailable: &api.Amount{N: 2}}},
		spec.Change{Selector: spec.Selector{Pools: among(r, "aws/*", "aro/*", "win/a")}, Edit: spec.PoolEdit{Replicas: new(int32(r.IntN(4)))}},
		spec.Change{Selector: spec.Selector{Pools: "virt/workers"}, Demand: new(int32(r.IntN(6)))},
		spec.Change{DeleteMachines: 1},
		spec.Change{Create: new(pool(fmt.Sprint("new", n), 2, among(r, inPlace, mirrored, repaired)))},
		spec.Change{Operator: "v2", Set: append(set(api.InputHAProxyImage, value), set(api.InputImmutableSources, "")...)},
		spec.Change{Selector: spec.Selector{Clusters: among(r, "virt", "aro")}, ControlPlane: release(23, uint16(n+1))},
		spec.Change{Set: set(among(r, api.InputWindowsKey, api.InputWindowsUserData), value)},
		spec.Change{WMCO: fmt.Sprint("v", n+2), Reboot: r.IntN(2)},
	)
}

func anyFault(r *sim.Stream) spec.Fault {
	f := among(r,
		spec.Fault{Kind: spec.APIErrors, Rate: 0.3, Applied: r.Chance(0.5), Error: among(r, spec.Unavailable, spec.Timeout, spec.Conflict)},
		spec.Fault{Kind: spec.APIErrors, Controller: among(r, spec.Controllers()...)},
		spec.Fault{Kind: spec.APIOutage, API: among(r, spec.Management, spec.Guest)},
		spec.Fault{Kind: spec.CacheLag, Lag: among(r, 2*time.Second, time.Minute), Resource: among(r, spec.Resources()...)},
		spec.Fault{Kind: spec.Restart, Process: among(r, spec.Processes()...), AfterWrites: r.IntN(6)},
		spec.Fault{Kind: spec.StaleStatus},
		spec.Fault{Kind: spec.Delete, Resource: among(r, spec.Resources()...), Rate: 0.5},
		spec.Fault{
			Kind: spec.Machine, Rate: 0.5, By: 20 * time.Minute, Effect: among(r, spec.Retry, spec.Fail, spec.Hang, spec.Slow),
			Phase: among(r, spec.Provision, spec.Boot, spec.Drain, spec.Terminate, spec.Update, spec.Configure),
		},
		spec.Fault{Kind: spec.NodeDown, Rate: 0.3, Reachable: r.Chance(0.5)},
		spec.Fault{Kind: spec.Capacity, MaxMachines: 14, Final: r.Chance(0.3)},
	)
	f.For = among(r, time.Minute, 20*time.Minute, 2*time.Hour)
	return f
}

// anyWorld gives the mixed fleet some changes, close together or with idle hours
// between them, and faults that begin at about the same times.
func anyWorld(r *sim.Stream) *spec.World {
	w, at := mixedFleet(), time.Duration(0)
	for n := range 1 + r.IntN(5) {
		change := anyChange(r, n)
		at += among(r, time.Second, 4*time.Minute, time.Hour, 23*time.Hour)
		change.At = at
		if w.Changes = append(w.Changes, change); r.Chance(0.6) {
			fault := anyFault(r)
			fault.At = at + among(r, -time.Second, 0, 3*time.Minute)
			w.Faults = append(w.Faults, fault)
		}
	}
	if r.Chance(0.2) {
		w.Changes = append(w.Changes, spec.Change{At: at + 2*time.Minute, Selector: spec.Selector{Pools: "*/workers"}, Delete: true})
	}
	if r.Chance(0.2) {
		w.Assume = []spec.Assumption{among(r, spec.GuestCopyDrivesRollout, spec.CachedReadsFail)}
	}
	return w
}

func anyPolicies(r *sim.Stream) (layer policies.Layer) {
	for _, point := range policies.Points() {
		layer.Choices = append(layer.Choices, policies.Choice{Point: point, Name: among(r, policies.Builtin().Policies(point)...).Name})
	}
	return layer
}

// source runs one layer of policies from the start and, if given, another from operator v2.
func source(t *testing.T, base policies.Layer, later ...policies.Layer) policy.Source {
	selection := policies.Selection{Base: base}
	for layer := range slices.Values(later) {
		selection.Operator = append(selection.Operator, policies.VersionLayer{Version: "v2", Layer: layer})
	}
	s, err := policies.Builtin().Source(selection)
	require.NoError(t, err)
	return s
}

func run(t *testing.T, w *spec.World, options model.Options) *record.Outcome {
	t.Helper()
	m, err := model.New(w)
	require.NoError(t, err)
	outcome, err := m.Run(t.Context(), options)
	require.NoError(t, err)
	return outcome
}
