package model_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

// A meddler is a completion policy that edits what it is given, once it has answered.
type meddler struct {
	policy.Completion
	edit func(context.Context, policy.Progress)
}

func (m meddler) Complete(ctx context.Context, progress policy.Progress) (bool, error) {
	defer m.edit(ctx, progress)
	return m.Completion.Complete(ctx, progress)
}

func TestAPolicysEditIsReportedOrHasNoEffect(t *testing.T) {
	s, err := scenarios.Parse("edit.toml", []byte(`
cluster = [{ name = "c", pool = [{ name = "a", replicas = 2 }, { name = "b", replicas = 2, upgrade = "in-place" }] }]
change = [{ at = "1h", set = { config = "b" } }]`), scenarios.LoadOptions{})
	require.NoError(t, err)
	v := &s.Variants[0]
	run := func(edit func(context.Context, policy.Progress)) (*record.Outcome, error) {
		return v.Model.Run(t.Context(), model.Options{Seed: 1, Policies: func(b policy.Build) policy.Set {
			set := v.Policies(b)
			inner := set.Completion
			set.Completion = func() policy.Completion { return meddler{inner(), edit} }
			return set
		}})
	}
	want, err := run(func(context.Context, policy.Progress) {})
	require.NoError(t, err)

	edited := map[string]bool{}
	got, err := run(func(_ context.Context, p policy.Progress) {
		if p.Deployment != nil {
			p.Deployment.Spec.DrainTimeout = time.Minute
			edited["deployment"] = true
		} else {
			p.Set.Spec.DrainTimeout = time.Minute
			edited["set"] = true
		}
	})
	require.NoError(t, err)
	assert.Len(t, edited, 2)
	assert.Equal(t, want.Digest, got.Digest)

	got, err = run(func(ctx context.Context, p policy.Progress) {
		if p.Deployment != nil {
			api.MachineDeployments.Get(ctx, p.Deployment.Key).Spec.DrainTimeout = time.Minute
		}
	})
	assert.Nil(t, got)
	assert.ErrorIs(t, err, kube.ErrEdited)
	assert.ErrorContains(t, err, `machinedeployment "a" of c/a`)
}
