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
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// churn runs a controller every few seconds, while a cluster's Machines and Nodes change at
// random, live calls fail, events lag, the server goes down and the process restarts.
func churn(t *testing.T, seed uint64, reconcile func(ctx, outside context.Context, q *kube.Queue, cluster *kube.Scope)) {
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
		var queue *kube.Queue
		process.Start(kube.Controller{
			Watches: []kube.Watch{
				api.WindowsKeys.Watch(func(q *kube.Queue, e kube.Event[api.WindowsSecret]) { queue = q; q.Add(e.New.Key) }),
				api.WindowsSets.Watch(nil), api.WindowsMachines.Watch(nil), api.WindowsNodes.Watch(nil),
			},
			Reconcile: func(ctx context.Context, key kube.Key) error {
				if key == cluster.Key() {
					reconcile(ctx, outside, queue, cluster)
					kube.RequeueAfter(ctx, 7*time.Second)
				}
				return nil
			},
		})
	}
	start()
	for at := time.Second; at < 20*time.Minute; at += time.Second {
		kernel.At(at, func() {
			meta := kube.Meta{Key: kube.Key{Scope: sets[dice.IntN(3)], Name: fmt.Sprint(dice.IntN(4))}}
			switch roll := dice.IntN(200); {
			case roll == 0:
				start()
			case roll == 1:
				server.Interrupt(cluster, kube.Local, &kube.Trigger{To: at + time.Minute})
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
				node.Marks = api.WindowsNodeMarks{
					Version: []string{"", "v1", "v2"}[dice.IntN(3)], BYOH: meta.Scope == sets[2],
					Upgrading: dice.Chance(0.3), RebootRequired: dice.Chance(0.1),
				}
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

// scan is the slow twin of a state's counts.
func scan(ctx context.Context, set *kube.Scope) (c counts) {
	machines, _ := api.WindowsMachines.List(ctx, set)
	nodes, _ := api.WindowsNodes.List(ctx, set)
	for _, n := range nodes {
		stays := slices.ContainsFunc(machines, func(m *api.WindowsMachine) bool { return m.Key == n.Key && !m.Deleting })
		if stays && n.Marks.Version != "" {
			c.healthy++
		}
		if (stays || n.Marks.BYOH) && n.Marks.Version != "" && n.Status.Ready && !n.Spec.Unschedulable {
			c.serving++
		}
	}
	return c
}

func TestAStateAgreesWithAScan(t *testing.T) {
	var sum counts
	for seed := range uint64(10) {
		churn(t, seed, func(ctx, outside context.Context, _ *kube.Queue, cluster *kube.Scope) {
			for i, view := range []context.Context{ctx, outside} {
				s, err := read(ctx, cluster, i == 0)
				if err != nil {
					continue
				}
				for _, set := range cluster.Children() {
					want := scan(view, set)
					assert.Equal(t, want, s.counts[set], "seed %d", seed)
					sum = counts{sum.healthy + want.healthy, sum.serving + want.serving}
					for n := range 4 {
						key := kube.Key{Scope: set, Name: fmt.Sprint(n)}
						assert.True(t, instance{api.WindowsMachines.Get(view, key), api.WindowsNodes.Get(view, key)} == s.instances[key], "seed %d", seed)
					}
				}
			}
		})
	}
	assert.Greater(t, min(sum.healthy, sum.serving), 1000)
}

func TestTheLabelsHoldersAndTheWaitersAgreeWithAScan(t *testing.T) {
	for seed := range uint64(9) {
		host, found := []policy.Host{policy.WindowsMachineHost, policy.BYOHHost, policy.RebootHost}[seed%3], 0
		churn(t, seed, func(ctx, _ context.Context, q *kube.Queue, cluster *kube.Scope) {
			holders, err := labelled(ctx, cluster)
			assert.NoError(t, err)
			wake(q, host, cluster)
			wantHolders := map[kube.Key]bool{}
			for _, set := range cluster.Children() {
				nodes, _ := api.WindowsNodes.List(ctx, set)
				waiting := 0
				for _, n := range nodes {
					if waiting += one(mayWait(host, n)); n.Marks.Upgrading {
						wantHolders[n.Key] = true
					}
				}
				assert.Equal(t, waiting, kube.Memory[waiters](ctx, cluster).bySet[set], "seed %d", seed)
				found += waiting
			}
			assert.Equal(t, wantHolders, holders, "seed %d", seed)
		})
		assert.Positive(t, found)
	}
}
