package dump

import (
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A HealthCheck is what a NodePool's or a HostedCluster's annotations say of auto-repair.
// A field is nil if there is no annotation. For one that HyperShift cannot parse it holds the
// default, since a pool's annotation hides its cluster's even then.
type HealthCheck struct {
	StartupTimeout, UnreadyTimeout *time.Duration
	MaxUnhealthy                   *api.Amount
}

func (d *Dump) healthCheck(o Object, n *tree.Node) HealthCheck {
	defaults := spec.DefaultPool("")
	return HealthCheck{
		StartupTimeout: override(d, o, n, "node-startup-timeout", defaults.StartupTimeout, parseTimeout),
		UnreadyTimeout: override(d, o, n, "timeout", defaults.UnreadyTimeout, parseUnreadyTimeout),
		MaxUnhealthy:   override(d, o, n, "max-unhealthy", defaults.MaxUnhealthy, parseMaxUnhealthy),
	}
}

func override[T any](d *Dump, o Object, n *tree.Node, suffix string, byDefault T, parse func(string) (T, bool)) *T {
	name := "machine-health-check-" + suffix
	written := manifest.TextOf(annotation(n, name))
	if written == "" {
		return nil
	}
	value, ok := parse(written)
	if !ok {
		d.note(Warning, o, "the annotation %s is %s, which is not valid; the scenario has HyperShift's default",
			name, text.Quote(written))
		return &byDefault
	}
	return &value
}

// parseTimeout takes only what HyperShift does, and so no days.
func parseTimeout(s string) (time.Duration, bool) {
	timeout, err := time.ParseDuration(s)
	return min(timeout, spec.MaxDuration), err == nil && timeout >= 0
}

// parseUnreadyTimeout never gives zero, which would mean the default.
func parseUnreadyTimeout(s string) (time.Duration, bool) {
	timeout, ok := parseTimeout(s)
	return max(timeout, time.Nanosecond), ok
}

// parseMaxUnhealthy brings a value that is out of range to the nearest one, which has the same effect.
func parseMaxUnhealthy(s string) (api.Amount, bool) {
	digits, percent := strings.CutSuffix(s, "%")
	n, err := strconv.ParseInt(digits, 10, 32)
	if percent || n <= 0 {
		return api.Amount{N: int32(max(0, min(n, 100))), Percent: true}, err == nil
	}
	return api.Amount{N: int32(min(n, spec.MaxCount))}, err == nil
}
