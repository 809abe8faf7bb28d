package capi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// churn runs a controller while Machines and Nodes of two sets come, change and go at random. Most are healthy.
func churn(t *testing.T, seed sim.Seed, controller kube.Controller) {
	var kernel sim.Kernel
	defer kernel.Close()
	server := kube.NewServer(&kernel, kube.Config{Seed: seed, Latency: sim.Fixed(time.Second), Lag: sim.Uniform(0, 3*time.Second)})
	pool, dice, outside := server.NewScope(nil, "pool"), seed.Stream(), server.Outside()
	objects.Add(outside, objects.HealthChecks, &objects.HealthCheck{
		Meta: kube.Meta{Key: pool.Key()}, Spec: objects.HealthCheckSpec{NodeTimeout: time.Minute, MaxUnhealthy: api.Amount{N: 50, Percent: true}},
	})
	server.Begin()
	server.NewProcess("manager", Resync, pool).Start(controller)
	rarely := func() bool { return dice.Chance(0.1) }
	for at := time.Second; at < 20*time.Minute; at += time.Second {
		kernel.At(at, func() {
			meta := kube.Meta{Key: kube.Key{Scope: pool, Name: fmt.Sprint(dice.IntN([]int{5, 80}[seed%2]))}}
			switch machine := api.Machines.Get(outside, meta.Key); {
			case machine == nil:
				objects.Must(objects.Remove(outside, api.Nodes, api.Nodes.Get(outside, meta.Key)))
				objects.Add(outside, api.Nodes, &api.Node{Meta: meta, Status: api.NodeStatus{Ready: true}})
				meta.Finalizers = objects.Finalizer
				objects.Add(outside, api.Machines, &api.Machine{Meta: meta, Spec: api.MachineSpec{SetUID: kube.UID(dice.IntN(2))}})
			case machine.Deleting:
				objects.Must(objects.SetFinalizers(outside, api.Machines, machine, kube.Finalizers{}))
			case rarely():
				objects.Must(objects.Remove(outside, api.Machines, machine))
			case rarely():
				objects.Must(objects.Remove(outside, api.Nodes, api.Nodes.Get(outside, meta.Key)))
			case dice.Chance(0.4):
				objects.Edit(outside, api.Nodes, meta.Key, func(n *api.Node) { n.Status = api.NodeStatus{Ready: !rarely(), Since: at} })
			default:
				objects.Edit(outside, api.Machines, meta.Key, func(m *api.Machine) {
					m.Spec.DeleteFirst, m.Spec.DrainTimeout = rarely(), time.Duration(count(rarely()))
					m.Status = api.MachineStatus{
						HasNode: !rarely(), NodeReady: !rarely(), Ready: !rarely(), UpToDate: rarely(), Unhealthy: rarely(), Remediate: rarely(),
					}
				})
			}
		})
	}
	require.NoError(t, kernel.Run(time.Hour))
}

func where(all []*api.Machine, keep func(*api.Machine) bool) []*api.Machine {
	return slices.DeleteFunc(slices.Clone(all), func(m *api.Machine) bool { return !keep(m) })
}

func TestASetsGroupsAgreeWithAScanOfItsMachines(t *testing.T) {
	doomed := 0
	for seed := range sim.Seed(6) {
		dice := seed.Key("replicas").Stream()
		churn(t, seed, kube.Controller{Watches: []kube.Watch{api.Machines.WatchScope()}, Reconcile: func(ctx context.Context, key kube.Key) error {
			all, _ := api.Machines.List(ctx, key.Scope)
			own := where(all, func(m *api.Machine) bool { return m.Spec.SetUID == 1 })
			set := &api.MachineSet{Meta: kube.Meta{Key: key, UID: 1}, Spec: api.MachineSetSpec{Replicas: int32(dice.IntN(len(own) + 1))}}
			groups, err := machinesByState.Count(ctx, key.Scope, nil)

			want := api.MachineSetStatus{Initialized: true, Replicas: int32(len(own))}
			for _, m := range own {
				want.Available += count(m.Status.Ready)
				want.UpToDate += count(m.Status.UpToDate)
				want.LegacyAvailable += count(m.Status.NodeReady)
			}
			assert.Equal(t, want, statusOf(set, groups))

			needy := where(own, func(m *api.Machine) bool { return m.Status.Remediate || m.Spec.DrainTimeout != 0 })
			assert.True(t, slices.Equal(needy, untended(ctx, set, groups)), "seed %d", seed)

			staying := where(own, func(m *api.Machine) bool { return !m.Deleting })
			slices.SortStableFunc(staying, func(a, b *api.Machine) int { return cmp.Compare(priorityOf(b), priorityOf(a)) })
			excess := max(0, len(staying)-int(set.Spec.Replicas))
			assert.True(t, slices.Equal(staying[:excess], surplus(ctx, set, groups)), "seed %d", seed)
			doomed += excess
			return err
		}})
	}
	assert.Greater(t, doomed, 1000)
}

func TestAHealthChecksSuspectsIncludeAllThatAScanWouldFind(t *testing.T) {
	var found, spared int
	for seed := range sim.Seed(6) {
		h := &healthChecker{suspects: map[*kube.Scope][]string{}}
		churn(t, seed, kube.Controller{Watches: h.watches(), MinInterval: 5 * time.Second, Reconcile: func(ctx context.Context, key kube.Key) error {
			check := objects.HealthChecks.Get(ctx, key)
			all, _ := api.Machines.List(ctx, key.Scope)
			want := where(all, func(m *api.Machine) bool { return m.Status.Unhealthy || isNotHealthy(ctx, &check.Spec, m) })
			assert.True(t, slices.Equal(want, h.doubtful(ctx, check)), "seed %d", seed)
			found, spared = found+len(want), spared+len(all)-len(want)
			return h.reconcile(ctx, key)
		}})
	}
	assert.Greater(t, min(found, spared), 1000)
}
