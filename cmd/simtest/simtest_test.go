package simtest_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/cmd/simtest"
	"github.com/rollsim/rollsim/scenarios"
)

// A recorder is a test whose failures are kept, in place of failing this one.
type recorder struct {
	testing.TB
	failures string
	stopped  bool
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func (r *recorder) Fatal(args ...any) { r.Fatalf("%s", fmt.Sprint(args...)) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	r.stopped = true
	runtime.Goexit()
}

func record(t *testing.T, test func(testing.TB)) *recorder {
	r := &recorder{TB: t}
	var running sync.WaitGroup
	running.Go(func() { test(r) })
	running.Wait()
	return r
}

// Upstream's operator never deletes the old Secrets of a KubeVirt pool.
const leak = `
seeds = 2
cluster = [{ name = "c", platform = "kubevirt", pool = [{ name = "p", replicas = 2 }] }]
change = [{ at = "1m", set = { config = "b" } }]
`

func stdin(source, preset string) scenarios.LoadOptions {
	return scenarios.LoadOptions{Stdin: strings.NewReader(source), Preset: preset}
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		source, preset, want string
		stopped              bool
	}{
		{source: leak, preset: "recommended"},
		{source: leak + "expect = { orphaned_secrets = { min = 1 } }"},
		{source: leak, want: `(?s)has a violation, and no expectation.*orphaned_secrets: c/p.*Confirmed`},
		{source: leak + "expect = { rollouts = 2 }", preset: "recommended", want: `(?s)wanted rollouts = 2.*misses an expectation`},
		{source: leak + "nonsense = 1", want: `stdin:5: nonsense: unknown key`, stopped: true},
	} {
		r := record(t, func(t testing.TB) { simtest.Run(t, "-", stdin(c.source, c.preset), scenarios.RunOptions{}) })
		assert.Regexp(t, c.want, r.failures)
		assert.Equal(t, c.want != "", r.failures != "", r.failures)
		assert.Equal(t, c.stopped, r.stopped)
	}
}

func TestExplore(t *testing.T) {
	explore := func(preset string) *recorder {
		return record(t, func(t testing.TB) {
			simtest.Explore(t, "-", stdin(leak+"explore = { faults = [] }", preset), scenarios.ExploreOptions{Runs: 5})
		})
	}
	assert.Empty(t, explore("recommended").failures)
	assert.Empty(t, record(t, func(t testing.TB) {
		simtest.Explore(t, "-", stdin(leak, ""), scenarios.ExploreOptions{Runs: 5, Against: "upstream"})
	}).failures)
	assert.Regexp(t, `(?s)orphaned-secrets.toml shows.*\[\[change\]\].*seed 1: .*Confirmed: it is gone without`, explore("upstream").failures)
}
