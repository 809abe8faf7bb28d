package forecast

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
)

// holds reports whether a pause lasts when the plan applies. first is the same field in the first dump.
func (b *builder) holds(pause, first dump.Pause) bool {
	// A status speaks only for the time of its dump, and an edited dump's status is the first's.
	over := !b.nowGiven && first.Over && first.Until.Equal(pause.Until)
	return !over && pause.Holds(b.now)
}

// pauses reports whether a pool is paused in each dump.
func (b *builder) pauses(name string, c pair[dump.Cluster], p pair[dump.Pool]) (before, after bool) {
	before = b.paused(c.before, p.before, c.before.Pause, p.before.Pause)
	after = b.paused(c.after, p.after, c.before.Pause, p.before.Pause)
	own, inherited := b.holds(p.after.Pause, p.before.Pause), b.holds(c.after.Pause, c.before.Pause)
	switch {
	case own || !inherited:
	case after:
		b.Account(name).Condition = "ReconciliationActive=False on the HostedCluster"
	default:
		b.doubt(name, Doubt{
			When: throughControlPlane, Inputs: throughControlPlane,
			Why:    "the HostedCluster is paused, so edits that reach nodes by way of its control plane wait",
			Supply: "take pausedUntil out of the second dump to see what follows the pause",
		})
	}
	timed := own && !p.after.Pause.Until.IsZero() || !own && after && !c.after.Pause.Until.IsZero()
	if timed && b.now.IsZero() {
		b.doubt(name, Doubt{
			Decisive: true, When: rolling,
			Why:    "pausedUntil is a time, and nothing in the dumps tells whether it has passed",
			Supply: "give --now",
		})
	}
	return before, after
}

var throughControlPlane = []string{api.InputSSHKey, api.InputImageSources, api.InputCoreRendering}

// rolling lists the built-in inputs that can start a rollout.
var rolling = slices.DeleteFunc(slices.Sorted(maps.Keys(hashed)), func(name string) bool { return !hashed[name] })

// paused follows the NodePool controller, which reads only the pool's own pausedUntil. That of
// the HostedCluster stops Cluster API, which an upgrade in place does not need.
func (b *builder) paused(c *dump.Cluster, p *dump.Pool, firstOfCluster, firstOfPool dump.Pause) bool {
	switch {
	case b.holds(p.Pause, firstOfPool):
		if !p.Pause.Until.IsZero() {
			b.note(dump.Assumed, p.Object, "a pause that has not ended when the plan applies lasts throughout; a change with paused = false ends it")
		}
		return true
	case b.holds(c.Pause, firstOfCluster) && p.Settings.Upgrade != api.InPlace:
		b.note(dump.Assumed, c.Object, "the pools of a paused HostedCluster are paused, since its machines are, unless they upgrade in place")
		return true
	case !p.Pause.Until.IsZero():
		b.note(dump.Ignored, p.Object, "a pausedUntil that has passed")
	}
	return false
}
