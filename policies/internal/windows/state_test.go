package windows

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// churn runs a controller every few seconds, while a cluster's objects change at
// random, live calls fail, events lag, the server goes down and the process restarts.
func churn(t *testing.T, seed uint64, reconcile func(ctx, outside context.Context, cluster *kube.Scope)) {
	var kernel sim.Kernel
	defer kernel.Close()
	dice := sim.Seed(seed).Stream()
	server := kube.NewServer(&kernel, kube.Config{Seed: sim.Seed(seed), Lag: sim.Uniform(0, 5*time.Second)})
	cluster, outside := server.NewScope(nil, "cluster"), server.Outside()
	sets := []*kube.Scope{server.NewScope(cluster, "a"), server.NewScope(cluster, "b"), server.NewScope(cluster, "byoh")}
	process := server.NewProcess("wmco", 10*time.Hour, cluster)
	require.NoError(t, api.WindowsKeys.Create(outside, &api.WindowsSecret{Meta: kube.Meta{Key: cluster.Key()}}))
	server.Begin()
	sometimes := func() *kube.Trigger {
		return &kube.Trigger{To: sim.Never, Rate: 0.1, Random: sim.Seed(dice.Uint64()).Stream()}
	}
	server.FailCalls(kube.CallFault{Trigger: sometimes(), Err: kube.ErrInternal})
	server.DelayEvents(kube.LagFault{Trigger: sometimes(), Lag: 20 * time.Second})

	start := func() {
		process.Start(kube.Controller{
			Watches: []kube.Watch{
				api.WindowsKeys.WatchSelf(), api.WindowsSets.Watch(nil), api.WindowsMachines.Watch(nil), api.WindowsNodes.Watch(nil),
			},
			Reconcile: func(ctx context.Context, _ kube.Key) error {
				reconcile(ctx, outside, cluster)
				kube.RequeueAfter(ctx, 7*time.Second)
				return nil
			},
		})
	}
	start()
	for at := time.Second; at < 20*time.Minute; at += time.Second {
		kernel.At(at, func() {
			scope := sets[dice.IntN(3)]
			meta := kube.Meta{Key: kube.Key{Scope: scope, Name: fmt.Sprint(scope.Name(), dice.IntN(4))}}
			switch roll := dice.IntN(200); {
			case roll == 0:
				start()
			case roll == 1:
				server.Interrupt(cluster, kube.Local, &kube.Trigger{To: at + time.Minute})
			case roll < 4:
				_ = api.WindowsSets.Delete(outside, scope.Key())
			case roll < 10:
				require.NoError(t, api.WindowsSets.CreateOrUpdate(outside, scope.Key(), func(set api.WindowsSet) api.WindowsSet {
					set.Spec.Replicas = int32(dice.IntN(4))
					return set
				}))
			case roll < 20:
				_ = api.WindowsMachines.Delete(outside, meta.Key)
			case roll < 40:
				if m := api.WindowsMachines.Get(outside, meta.Key); m != nil {
					_ = api.WindowsMachines.Patch(outside, m, &api.WindowsMachine{Meta: meta}) // drops its finalizer
				}
			case roll < 80:
				meta.Finalizers = meta.Finalizers.With("held")
				_ = api.WindowsMachines.Create(outside, &api.WindowsMachine{Meta: meta})
			case roll < 100:
				_ = api.WindowsNodes.Delete(outside, meta.Key)
			default:
				node := &api.WindowsNode{Meta: meta, Spec: api.NodeSpec{Unschedulable: dice.Chance(0.2)}, Status: api.NodeStatus{Ready: dice.Chance(0.8)}}
				node.Marks = api.WindowsNodeMarks{Version: []string{"", "v1", "v2"}[dice.IntN(3)], BYOH: scope == sets[2]}
				if old := api.WindowsNodes.Get(outside, meta.Key); old != nil {
					node.Meta = old.Meta
					require.NoError(t, api.WindowsNodes.Patch(outside, old, node))
				} else {
					require.NoError(t, api.WindowsNodes.Restore(outside, node))
				}
			}
		})
	}
	require.NoError(t, kernel.Run(20*time.Minute))
}

// scan is the slow twin of a state's counts, and of unavailable for one set.
func scan(ctx context.Context, scope *kube.Scope, claimed []kube.Key) (s set, unavailable int) {
	machines, _ := api.WindowsMachines.List(ctx, scope)
	nodes, _ := api.WindowsNodes.List(ctx, scope)
	claims, free := 0, 0
	for _, n := range nodes {
		stays := slices.ContainsFunc(machines, func(m *api.WindowsMachine) bool { return m.Key == n.Key && !m.Deleting })
		serves := (stays || n.Marks.BYOH) && n.Marks.Version != "" && n.Status.Ready && !n.Spec.Unschedulable
		s.healthy += one(stays && n.Marks.Version != "")
		s.serving += one(serves)
		claims += one(slices.Contains(claimed, n.Key))
		free += one(serves && !slices.Contains(claimed, n.Key))
	}
	if object := api.WindowsSets.Get(ctx, scope.Key()); object != nil {
		s.exists, s.replicas = true, int(object.Spec.Replicas)
		unavailable = max(s.replicas-free, claims)
	}
	return s, unavailable
}

func TestAStateAgreesWithAScan(t *testing.T) {
	totals := map[int]bool{}
	for seed := range uint64(10) {
		dice := sim.Seed(seed).Key("claims").Stream()
		churn(t, seed, func(ctx, outside context.Context, cluster *kube.Scope) {
			for i, view := range []context.Context{ctx, outside} {
				s, err := read(ctx, cluster, i == 0)
				if err != nil {
					continue
				}
				var claimed []kube.Key
				nodes, _ := api.WindowsNodes.List(view, cluster)
				for _, n := range nodes {
					assert.True(t, instance{api.WindowsMachines.Get(view, n.Key), n} == s.instances[n.Name], "seed %d", seed)
					if dice.Chance(0.2) {
						claimed = append(claimed, n.Key)
					}
				}
				total := 0
				for _, scope := range cluster.Children() {
					want, unavailable := scan(view, scope, claimed)
					assert.Equal(t, want, s.sets[scope], "seed %d", seed)
					total += unavailable
				}
				assert.Equal(t, total, s.unavailable(claimed), "seed %d", seed)
				totals[total] = true
			}
		})
	}
	assert.Greater(t, len(totals), 5)
}
