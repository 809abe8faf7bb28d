package model_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
)

func stateless(name string, check invariant.Check) []invariant.Invariant {
	return []invariant.Invariant{{Name: name, New: func() invariant.Check { return check }}}
}

func oneDrain(e invariant.Event) error {
	draining := 0
	for p := range e.Cluster {
		for m := range p.Machines {
			if m.Draining {
				draining++
			}
		}
	}
	if draining > 1 {
		return fmt.Errorf("%d nodes are draining", draining)
	}
	return nil
}

// editAll gives every pool a new config. All phases take fixed times, so like pools move in step.
func editAll(clusters ...spec.Cluster) *spec.World {
	w := newWorld(clusters...)
	minute := sim.Uniform(time.Minute, time.Minute)
	w.Timing.Provision, w.Timing.Boot, w.Timing.Drain, w.Timing.Terminate = minute, minute, minute, minute
	w.Timing.Update, w.Timing.Reboot, w.Timing.Render = minute, minute, minute
	w.Changes = []spec.Change{{At: time.Hour, Set: set("config", "b")}}
	return w
}

func TestAnInvariantCountsEachEpisodeInEachCluster(t *testing.T) {
	for name, c := range map[string]struct {
		world *spec.World
		want  int64
	}{
		"one pool":                 {editAll(cluster("c", pool("a", 3))), 0},
		"one in-place pool":        {editAll(cluster("c", pool("a", 3, inPlace))), 0},
		"a pool in each cluster":   {editAll(cluster("c", pool("a", 3)), cluster("d", pool("a", 3))), 0},
		"two pools":                {editAll(cluster("c", pool("a", 3), pool("b", 3))), 3},
		"three pools":              {editAll(cluster("c", pool("a", 3), pool("b", 3), pool("c", 3))), 3},
		"two in-place pools":       {editAll(cluster("c", pool("a", 2, inPlace), pool("b", 2, inPlace))), 2},
		"two pools in each of two": {editAll(cluster("c", pool("a", 1), pool("b", 1)), cluster("d", pool("a", 1), pool("b", 1))), 2},
	} {
		t.Run(name, func(t *testing.T) {
			options := model.Options{Seed: 1, Policies: source(t, policies.Layer{})}
			plain := run(t, c.world, options)
			options.Invariants = stateless("one_drain", oneDrain)
			o := run(t, c.world, options)

			assert.Equal(t, plain.Digest, o.Digest, "an invariant only watches")
			assert.Equal(t, c.want, o.Metrics[record.InvariantViolations])
			assert.Equal(t, c.want, o.Metrics[record.Violations])
			require.Len(t, o.Findings, int(c.want))
			for _, f := range o.Findings {
				assert.Equal(t, record.Reason("one_drain"), f.Reason)
				assert.Equal(t, "2 nodes are draining", f.Message)
			}
		})
	}
}

func TestAnInvariantSeesWhoActedAndWhatIsWanted(t *testing.T) {
	var drainers []spec.Controller
	var first, last invariant.Pool
	var runs []string
	watch := func(e invariant.Event) error {
		if first.Name == "" {
			first = e.Pool
		}
		last, runs = e.Pool, nil
		for m := range e.Pool.Machines {
			runs = append(runs, m.Runs.Get("config"))
			if m.Draining && len(drainers) == 0 {
				drainers = append(drainers, e.By)
			}
		}
		return nil
	}
	run(t, editAll(cluster("c", pool("a", 2))), model.Options{Policies: source(t, policies.Layer{}), Invariants: stateless("watch", watch)})

	assert.Equal(t, []spec.Controller{"machine"}, drainers)
	assert.Equal(t, []string{"", "b", "b"}, []string{first.Wanted.Get("config"), last.Wanted.Get("config"), last.Target.Get("config")})
	assert.Equal(t, []string{"b", "b"}, runs)
	assert.Equal(t, []int32{2, 1, 0}, []int32{last.Replicas, last.MaxSurge, last.MaxUnavailable})
	assert.Equal(t, api.Replace, last.Strategy)
}

func TestAnInvariantHoldsOfTheStartToo(t *testing.T) {
	never := stateless("never", func(invariant.Event) error { return errors.New("no") })
	o := run(t, newWorld(cluster("c", pool("a", 1), pool("b", 1))), model.Options{Policies: source(t, policies.Layer{}), Invariants: never})
	require.Len(t, o.Findings, 1)
	assert.Zero(t, o.Findings[0].At)
}

func TestABrokenInvariantIsAnError(t *testing.T) {
	m, err := model.New(editAll(cluster("c", pool("a", 1))))
	require.NoError(t, err)
	for want, invariants := range map[string][]invariant.Invariant{
		"panic: boom":                 stateless("panics", func(invariant.Event) error { panic("boom") }),
		`invariant "idle" has no New`: {{Name: "idle"}},

		`invariant "blank": its New returned a nil Check`: stateless("blank", nil),
	} {
		_, err := m.Run(t.Context(), model.Options{Policies: source(t, policies.Layer{}), Invariants: invariants})
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryFindingHasAReason(t *testing.T) {
	metricOf := map[record.Reason]record.Metric{}
	for seed := range uint64(40) {
		r := sim.Seed(seed).Key("reasons").Stream()
		o := run(t, anyWorld(&r), model.Options{Seed: seed, Policies: source(t, anyPolicies(&r))})
		assert.True(t, slices.IsSortedFunc(o.Findings, func(a, b record.Finding) int { return int(a.At - b.At) }))
		for _, f := range o.Findings {
			require.NotEmpty(t, f.Reason, f.Message)
			assert.NotContains(t, f.Message, "%!")
			if metric, seen := metricOf[f.Reason]; seen {
				assert.Equal(t, metric, f.Metric, "a reason belongs to one metric")
			}
			metricOf[f.Reason] = f.Metric
		}
	}
	assert.Greater(t, len(metricOf), 8)
}
