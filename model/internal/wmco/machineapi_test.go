package wmco

import (
	"context"
	"fmt"
	"maps"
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

func TestTheMachinesThatStayAgreeWithAScan(t *testing.T) {
	var kernel sim.Kernel
	defer kernel.Close()
	dice, compared := sim.Seed(1).Stream(), 0
	server := kube.NewServer(&kernel, kube.Config{Lag: sim.Uniform(0, 5*time.Second), CachedListsFail: true})
	set, outside := server.NewScope(nil, "set"), server.Outside()
	process := server.NewProcess("machine-api", time.Hour, set)
	server.Begin()
	server.FailCalls(kube.CallFault{Trigger: &kube.Trigger{To: sim.Never, Rate: 0.2, Random: sim.Seed(2).Stream()}, Err: kube.ErrInternal})
	controller := kube.Controller{Watches: setWatches, Reconcile: func(ctx context.Context, _ kube.Key) error {
		got, err := staying(ctx, set)
		if all, err2 := api.WindowsMachines.List(ctx, set); err == nil && err2 == nil {
			compared++
			want := slices.DeleteFunc(slices.Clone(all), func(m *api.WindowsMachine) bool { return m.Deleting })
			assert.ElementsMatch(t, want, slices.Collect(maps.Values(got)))
		}
		return nil
	}}
	process.Start(controller)
	for at := time.Second; at < time.Hour; at += time.Second {
		kernel.At(at, func() {
			key := kube.Key{Scope: set, Name: fmt.Sprint(dice.IntN(6))}
			switch m, roll := api.WindowsMachines.Get(outside, key), dice.IntN(200); {
			case roll == 0:
				process.Start(controller)
			case roll == 1:
				server.Interrupt(set, kube.Local, &kube.Trigger{To: at + time.Minute})
			case m == nil:
				objects.Add(outside, api.WindowsMachines, &api.WindowsMachine{Meta: kube.Meta{Key: key, Finalizers: objects.Finalizer}})
			case m.Deleting:
				require.NoError(t, objects.SetFinalizers(outside, api.WindowsMachines, m, kube.Finalizers{}))
			default:
				require.NoError(t, objects.Remove(outside, api.WindowsMachines, m))
			}
		})
	}
	require.NoError(t, kernel.Run(time.Hour))
	assert.Greater(t, compared, 300)
}
