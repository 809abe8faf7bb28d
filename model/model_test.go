package model_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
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

// The fleet is put in place by hand, so this is what shows that it is one that the controllers would have left.
func TestASettledFleetMakesNoWriteWhenEveryProcessRestarts(t *testing.T) {
	w := mixedFleet()
	w.Duration, w.Settle = 5*time.Minute, 0
	// A token rotates every five and a half hours, so take a seed in which none is due.
	options := model.Options{Policies: source(t, policies.Layer{})}
	for run(t, w, options).Calls > 0 {
		options.Seed++
		require.Less(t, options.Seed, uint64(20), "the fleet is never quiet")
	}
	w.Faults = []spec.Fault{{Kind: spec.Restart, At: time.Second}}

	layers := []policies.Layer{{Preset: policies.Recommended}}
	for _, point := range policies.Points() {
		for _, p := range policies.Builtin().Policies(point) {
			layers = append(layers, policies.Layer{Choices: []policies.Choice{{Point: point, Name: p.Name}}})
		}
	}
	for _, layer := range layers {
		options.Policies = source(t, layer)
		o := run(t, w, options)
		assert.Equal(t, []int{1 + 3*3 + 2}, o.Strikes, "the operator, three control planes and a Windows cluster")
		assert.Greater(t, o.Metrics[record.Reconciles], int64(50))
		assert.Zero(t, o.Metrics[record.APIWrites], "%v", layer)
		assert.Zero(t, o.Digest, "%v", layer)
		assert.Empty(t, o.Findings, "%v", layer)
	}
}

func TestEveryPairOfPoliciesRunsTogether(t *testing.T) {
	w := mixedFleet()
	w.Changes = []spec.Change{
		{At: time.Minute, Set: append(set(api.InputKubeletConfig, "1"), set(api.InputWindowsKey, "1")...)},
		{At: 10 * time.Minute, Operator: "v2", WMCO: "v2", Set: append(set(api.InputHAProxyImage, "1"), set(api.InputImmutableSources, "")...)},
		{At: 3 * time.Hour, Selector: spec.Selector{Pools: "virt/workers"}, Delete: true},
	}
	w.Faults = []spec.Fault{{Kind: spec.APIErrors, Rate: 0.05}}
	pairs, earlier := 0, 0
	for _, point := range policies.Points() {
		n := len(policies.Builtin().Policies(point))
		pairs, earlier = pairs+n*earlier, earlier+n
	}
	met, r := map[[2]string]bool{}, sim.Seed(1).Stream()
	for seed := uint64(0); len(met) < pairs; seed++ {
		layer, before := anyPolicies(&r), len(met)
		for i, a := range layer.Choices {
			for _, b := range layer.Choices[:i] {
				met[[2]string{a.Name, b.Name}] = true
			}
		}
		if len(met) > before {
			o := run(t, w, model.Options{Seed: seed, Policies: source(t, layer)})
			assert.Positive(t, o.Metrics[record.NodesDisrupted], "%v", layer)
		}
	}
}

// A rogue is a completion policy that does something else.
type rogue struct {
	complete func(context.Context, policy.Progress)
	watch    func()
}

func (r rogue) Complete(ctx context.Context, p policy.Progress) (bool, error) {
	if kube.Now(ctx) > 0 && r.complete != nil {
		r.complete(ctx, p)
	}
	return kube.Now(ctx) == 0, nil
}

func (r rogue) Watches(policy.Host) []kube.Watch {
	return []kube.Watch{api.Machines.Watch(func(q *kube.Queue, _ kube.Event[api.Machine]) {
		if kube.Now(q.Context()) > 0 && r.watch != nil {
			r.watch()
		}
	})}
}

func TestNoGoroutineOutlivesARun(t *testing.T) {
	w := rollout(pool("a", 2), pool("b", 2))
	w.Timing.APILatency, w.Timing.CacheLag = sim.Fixed(0), sim.Fixed(0)
	m, err := model.New(w)
	require.NoError(t, err)
	var cancel func()
	boom := func() { panic("boom") }
	for name, c := range map[string]struct {
		build func() policy.Completion
		want  string
	}{
		"a reconcile asleep at the end": {rogue{complete: func(ctx context.Context, _ policy.Progress) { kube.Sleep(ctx, sim.Never) }}.build, ""},
		"a panic in a reconcile":        {rogue{complete: func(context.Context, policy.Progress) { boom() }}.build, "panic: boom"},
		"a panic in a watch":            {rogue{watch: boom}.build, "panic: boom"},
		"a panic in a constructor":      {func() policy.Completion { panic("boom") }, "panic: boom"},
		"a spin": {rogue{complete: func(ctx context.Context, _ policy.Progress) {
			for {
				kube.Sleep(ctx, 0)
			}
		}}.build, sim.ErrSpin.Error()},
		"a cancellation": {rogue{complete: func(ctx context.Context, _ policy.Progress) {
			for cancel(); ; {
				kube.Sleep(ctx, time.Second)
			}
		}}.build, context.Canceled.Error()},
	} {
		ctx, stop := context.WithCancel(t.Context())
		cancel = stop
		before, upstream := runtime.NumGoroutine(), source(t, policies.Layer{})
		_, err := m.Run(ctx, model.Options{Policies: func(b policy.Build) policy.Set {
			set := upstream(b)
			set.Completion = c.build
			return set
		}})
		assert.LessOrEqual(t, runtime.NumGoroutine(), before, name)
		if stop(); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func (r rogue) build() policy.Completion { return r }

func TestNewSaysWhereAWorldGoesWrong(t *testing.T) {
	changes := func(c ...spec.Change) func(*spec.World) { return func(w *spec.World) { w.Changes = c } }
	fault := func(f spec.Fault) func(*spec.World) { return func(w *spec.World) { w.Faults = []spec.Fault{f} } }
	pools := func(glob string) spec.Selector { return spec.Selector{Pools: glob} }
	for want, spoil := range map[string]func(*spec.World){
		`cluster 2 name: two clusters are named "aws"`:                             func(w *spec.World) { w.Clusters[1].Name = "aws" },
		`windows 1 name: two clusters are named "aws"`:                             func(w *spec.World) { w.Windows[0].Name = "aws" },
		`cluster 1 pool "workers" name: two pools of one cluster`:                  func(w *spec.World) { w.Clusters[0].Pools[1].Name = "workers" },
		`windows 1 machine_sets: two sets are named "byoh"`:                        func(w *spec.World) { w.Windows[0].Sets[0].Name = spec.BYOHSet },
		`cannot start out healthy: its release is a`:                               func(w *spec.World) { w.Clusters[0].Pools[0].Release = release(16, 0) },
		`cannot start out healthy: its release is older`:                           func(w *spec.World) { w.Clusters[0].Release = release(13, 0) },
		`cannot start out healthy: a ConfigMap`:                                    func(w *spec.World) { w.Clusters[0].Pools[0].Inputs = kube.Map{}.With(api.InputConfigMissing, "true") },
		`change 1 set.colour: there is no such input`:                              changes(spec.Change{Set: set("colour", "red")}),
		`change 1 set.release: "new" is not a release`:                             changes(spec.Change{Set: set(api.InputRelease, "new")}),
		`change 1 pools: "gcp/*" matches no NodePool`:                              changes(spec.Change{Selector: pools("gcp/*"), Delete: true}),
		`change 1 reboot: "aws/*" matches no Windows set; aws/workers is none`:     changes(spec.Change{Selector: pools("aws/*"), Reboot: 1}),
		`change 1 demand: "aws/*" matches no autoscaled`:                           changes(spec.Change{Selector: pools("aws/*"), Demand: new(int32(1))}),
		`change 1 clusters: "win" matches no hosted`:                               changes(spec.Change{Selector: spec.Selector{Clusters: "win"}, ControlPlane: release(23, 1)}),
		`change 1 where: the condition matches no`:                                 changes(spec.Change{Selector: spec.Selector{Where: spec.Where{Platform: "agent"}}, Delete: true}),
		`change 1 create: the name "aws/empty" is taken`:                           changes(spec.Change{Create: new(pool("empty", 1))}),
		`change 1 upgrade: aro/workers cannot change`:                              changes(spec.Change{Edit: spec.PoolEdit{Upgrade: new(api.Replace)}}),
		`change 1 stagger: the last of 9 waves would come after`:                   changes(spec.Change{DeleteMachines: 1, Batch: 1, Stagger: spec.MaxDuration / 3}),
		`change 1 times: it happens at 1h20m0s, after`:                             changes(spec.Change{Every: 40 * time.Minute, Times: 3, DeleteMachines: 1}),
		`change 1 times: 999999 repeats are more than the limit`:                   changes(spec.Change{Every: 1, Times: spec.MaxCount, DeleteMachines: 1}),
		`change 1 pools: "no/*" matches no NodePool`:                               changes(spec.Change{Selector: pools("no/*"), Every: 1, Times: 3, Delete: true}),
		`change 1 restart: "aro/workers" matches no replace or on-delete NodePool`: changes(spec.Change{Selector: pools("aro/workers"), Restart: true}),
		`change 1 restart: "win/*" matches no replace or on-delete NodePool`:       changes(spec.Change{Selector: pools("win/*"), Restart: true}),
		`change 1 at: it happens at 2h0m0s, after`:                                 changes(spec.Change{At: 2 * time.Hour, Operator: "v2"}),
		`fault 1 at: it begins at 2h0m0s, after`:                                   fault(spec.Fault{Kind: spec.NodeDown, At: 2 * time.Hour}),
		`fault 1 pools: "aws/[" is not a glob`:                                     fault(spec.Fault{Kind: spec.NodeDown, Selector: pools("aws/[")}),
		`"aws/empty" matches no NodePool or Windows MachineSet at that time`: changes(
			spec.Change{At: time.Minute, Selector: pools("aws/empty"), DeleteMachines: 1}, spec.Change{Selector: pools("aws/empty"), Delete: true}),
	} {
		w := mixedFleet()
		w.Duration = time.Hour
		spoil(w)
		_, err := model.New(w)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*spec.Error), want)
	}
}

func TestAModelKnowsItsPoolsAndDuration(t *testing.T) {
	w := newWorld(cluster("c", pool("p", 2)))
	w.Windows = []spec.WindowsCluster{{Name: "win", BYOH: 1}}
	w.Changes = []spec.Change{{At: time.Hour, Create: new(pool("late", 3))}}
	w.Faults = []spec.Fault{{Kind: spec.StaleStatus, At: time.Hour, For: time.Hour}}
	m, err := model.New(w)
	require.NoError(t, err)
	assert.Equal(t, []model.Pool{{Name: "c/p", Replicas: 2}, {Name: "win/byoh", Replicas: 1}, {Name: "c/late", Replicas: 3}}, m.Pools())
	assert.Equal(t, 3*time.Hour, m.Duration())
}
