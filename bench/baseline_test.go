package bench

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

const baselineFile = "baseline.csv"

var (
	gate   = flag.Bool("gate", false, "compare with "+baselineFile)
	accept = flag.Bool("accept", false, "rewrite "+baselineFile)
)

// TestBaseline runs only when asked, since allocations vary with the toolchain,
// the race detector and coverage.
func TestBaseline(t *testing.T) {
	if !*gate && !*accept {
		t.Skip("pass -gate to compare with the baseline")
	}
	var now ledger
	for _, c := range gatedCases {
		now.addWork(t, c.name, &c.load(t, scenarios.LoadOptions{}).Variants[0])
	}
	for _, name := range scenarios.Builtin() {
		loaded, err := scenarios.Load(name, scenarios.LoadOptions{})
		require.NoError(t, err)
		now.addOutcomes(t, loaded...)
	}
	if *accept {
		require.NoError(t, os.WriteFile(baselineFile, now.encode(t), 0o666))
		return
	}
	data, err := os.ReadFile(baselineFile)
	require.NoError(t, err)
	if lines := now.differences(decodeLedger(t, data)); len(lines) > 0 {
		t.Fatalf("the results differ from bench/%s:\n  %s\nTo accept them, run this and commit the file:\n  go test ./bench -run TestBaseline -accept",
			baselineFile, strings.Join(lines, "\n  "))
	}
}

// wasteful decides as the policy that it wraps does, but polls and makes garbage.
type wasteful struct {
	policy.Completion
	garbage [][]byte
}

func (w *wasteful) Complete(ctx context.Context, progress policy.Progress) (bool, error) {
	w.garbage = append(w.garbage[:0], make([]byte, 64), make([]byte, 64))
	done, err := w.Completion.Complete(ctx, progress)
	if !done {
		kube.RequeueAfter(ctx, time.Second)
	}
	return done, err
}

func withWaste(registry policies.Registry) policies.Registry {
	for _, p := range registry.Policies(policies.Completion) {
		install := p.Install
		p.Install = func(set *policy.Set, params policies.Params) {
			install(set, params)
			build := set.Completion
			set.Completion = func() policy.Completion { return &wasteful{Completion: build()} }
		}
		registry = registry.With(p)
	}
	return registry
}

func TestTheGateTrips(t *testing.T) {
	measure := func(options scenarios.LoadOptions) *ledger {
		var l ledger
		s := gatedCase{"small", strings.Replace(rolling(1, 3), "aws", "kubevirt", 1)}.load(t, options)
		l.addWork(t, "small", &s.Variants[0])
		l.addOutcomes(t, s)
		return &l
	}
	baseline := decodeLedger(t, measure(scenarios.LoadOptions{}).encode(t))
	trips := func(options scenarios.LoadOptions, wanted ...string) {
		lines := measure(options).differences(baseline)
		for _, want := range wanted {
			assert.True(t, slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, want) }), "no %q in %q", want, lines)
		}
	}

	assert.Empty(t, measure(scenarios.LoadOptions{}).differences(baseline))
	trips(scenarios.LoadOptions{Policies: []string{"secrets=delete-eagerly"}}, "missing_secrets was 0, now")
	trips(scenarios.LoadOptions{Registry: withWaste(policies.Builtin())},
		"reconciles grew by over 10%", "benchmark small: events grew by over 10%", "benchmark small: allocations grew by over 10%")
}
