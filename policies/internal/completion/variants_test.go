package completion

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// Each state is a finished rollout with one thing wrong, as discussed on HyperShift PRs 8827 and 8821.
func TestStatesThatTellTheVariantsApart(t *testing.T) {
	variants := map[string]policy.Completion{
		"legacy": Counters(Legacy), "conversion": Counters(Conversion), "8821": Counters(Native),
		"8827": Crosscheck{}, "reviewed": Crosscheck{Reviewed: true},
	}
	for _, c := range []struct {
		name     string
		spoil    func(*api.MachineDeployment, *api.MachineSetStatus)
		complete []string
	}{
		{"nothing is wrong", func(*api.MachineDeployment, *api.MachineSetStatus) {}, []string{"legacy", "conversion", "8821", "8827", "reviewed"}},
		{
			"no machine is up to date by the native counters",
			func(d *api.MachineDeployment, _ *api.MachineSetStatus) { d.Status.Native.UpToDate = 0 },
			[]string{"legacy", "conversion"},
		},
		{
			"the annotation is from mid-rollout",
			func(d *api.MachineDeployment, _ *api.MachineSetStatus) {
				d.Marks.Conversion = api.Conversion{Present: true, Desired: 2, Replicas: 3, UpToDate: 1, Available: 2}
			},
			[]string{"legacy", "8821", "8827", "reviewed"},
		},
		{
			"no set names the new template",
			func(d *api.MachineDeployment, _ *api.MachineSetStatus) { d.Spec.Template.Infra = api.HashOf("new") },
			[]string{"legacy", "conversion", "8821"},
		},
		{
			"the set that does is empty",
			func(_ *api.MachineDeployment, s *api.MachineSetStatus) { *s = api.MachineSetStatus{} },
			[]string{"legacy", "conversion", "8821", "8827"},
		},
		{
			"too few are ready by the native counters",
			func(d *api.MachineDeployment, _ *api.MachineSetStatus) { d.Status.Native.Ready = 1 },
			[]string{"legacy", "conversion", "8821"},
		},
	} {
		server := kube.NewServer(&sim.Kernel{}, kube.Config{})
		ctx, key := server.Outside(), server.NewScope(server.NewScope(nil, "cluster"), "pool").Key()
		d := api.MachineDeployment{Meta: kube.Meta{Key: key}, Status: api.MachineDeploymentStatus{
			Replicas: 2, Legacy: api.LegacyCounters{Updated: 2, Available: 2},
			Native: api.NativeCounters{Present: true, UpToDate: 2, Ready: 2, Available: 2},
		}}
		d.Spec.Replicas = 2
		set := api.MachineSet{Meta: kube.Meta{Key: key}}
		require.NoError(t, api.MachineSets.Create(ctx, &set))
		set.Status = api.MachineSetStatus{Replicas: 2, Available: 2}
		c.spoil(&d, &set.Status)
		require.NoError(t, api.MachineSets.UpdateStatus(ctx, &set))

		var complete []string
		for name, variant := range variants {
			done, err := variant.Complete(ctx, policy.Progress{Deployment: &d})
			require.NoError(t, err)
			if done {
				complete = append(complete, name)
			}
		}
		assert.ElementsMatch(t, c.complete, complete, c.name)
	}
}
