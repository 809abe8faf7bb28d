package facts

import (
	"time"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// longestBackOff is how long a controller may wait after its last failure.
const longestBackOff = 1000 * time.Second

// A Cluster is a hosted or a Windows cluster. It knows when faults have held up its controllers.
type Cluster struct {
	Pools []*Pool

	fleet               *Fleet
	heldFrom, heldUntil time.Duration // the latest episode; heldUntil is negative before the first
	sharedBudget        *Budget       // of a Windows cluster's sets; nil in a hosted cluster
	mirrors             bool          // its release copies KubeletConfigs to the guest
}

// HoldUp notes that a fault, or an upgrade, holds up a scope's controllers until some time.
func (f *Fleet) HoldUp(scope *kube.Scope, until time.Duration) {
	c := f.clusters[scope.ID()]
	if !c.catchingUp() {
		c.heldFrom = f.Now()
	}
	c.heldUntil = max(c.heldUntil, until)
}

// HeldUntil returns when the latest fault stops holding up the controllers. It is negative if none has.
func (c *Cluster) HeldUntil() time.Duration { return c.heldUntil }

// catchingUp reports whether controllers may still be behind. Back-off doubles,
// so the wait after an episode is at most as long as the episode.
func (c *Cluster) catchingUp() bool {
	if c.heldUntil < 0 {
		return false
	}
	backOff := min(longestBackOff, c.heldUntil-c.heldFrom)
	return c.fleet.Now() <= sim.Add(c.heldUntil, backOff+c.fleet.usualStaleness)
}

func (c *Cluster) heldUpLately() bool {
	return c.fleet.Now()-c.heldUntil <= longestBackOff+c.fleet.usualStaleness
}

// OldestView returns the oldest moment whose state a controller may be acting on.
func (c *Cluster) OldestView() time.Duration {
	if c.catchingUp() {
		return c.heldFrom - c.fleet.usualStaleness
	}
	return c.fleet.Now() - c.fleet.usualStaleness
}
