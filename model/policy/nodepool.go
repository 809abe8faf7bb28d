package policy

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Pool is what one pass of the operator knows. It is valid during the call.
type Pool struct {
	// NodePool is the pass's own copy. The NodePool controller patches whatever
	// Target changes in its marks and annotations, even if the pass then fails.
	NodePool *api.NodePool
	Cluster  *api.HostedCluster
	Config   *Config
	// Deployed and BuiltFrom are those of the pool's MachineDeployment or
	// MachineSet. They are zero if it has none.
	Deployed  api.MachineTemplate
	BuiltFrom api.BuiltFrom
}

// Rollout decides what starts a rollout.
type Rollout interface {
	// Target is called in every pass, even while the pool is paused.
	Target(context.Context, *Pool) (Target, error)
	// Valid tells the janitor whether the Secrets of a hash are still wanted.
	Valid(context.Context, *Pool, api.Hash) (bool, error)
}

// A Deleter is a [Rollout] or [Secrets] policy that has a part in a pool's deletion. Upstream's have none.
type Deleter interface {
	// BeforeDelete is called in every pass over a NodePool that is being deleted, before its workload is.
	BeforeDelete(context.Context, *api.NodePool) error
}

// A Target is what the NodePool controller is to bring about.
type Target struct {
	// Template goes to the MachineDeployment or MachineSet, and so does BuiltFrom
	// unless it is zero. InProgress goes on the pool just before, unless it is zero.
	Template   api.MachineTemplate
	BuiltFrom  api.BuiltFrom
	InProgress api.Hash

	// Secrets names the token and user data to create or refresh; zero names none.
	// A token that must be created gets Snapshot as its config.
	Secrets  api.Hash
	Snapshot kube.Map
	// Outgoing names the Secrets that the secrets policy may now dispose of, if any.
	Outgoing api.Hash
	// Confirm reads the target's Secrets from the server, and not from the cache.
	Confirm bool
	// RefreshAll also keeps usable every other pair of Secrets that still exists,
	// and goes on while the pool is paused. For a [Deleter], that holds even once it is deleted.
	RefreshAll bool

	// Probe names the token that ReachedIgnitionEndpoint reports on.
	Probe                         api.Hash
	UpdatingConfig, UpdatePending bool
	// Done is what the pool's marks become if the rollout is complete.
	Done api.NodePoolMarks
}

// Secrets decides when old token and user-data Secrets go.
type Secrets interface {
	// CleanUp is called in every pass of the NodePool controller that has a target,
	// before the target's Secrets are written. While the pool is paused, Outgoing is zero.
	CleanUp(context.Context, *Pool, *Target) error
	// Sweep tells the janitor what to do with a Secret if it proves not to be valid.
	Sweep(context.Context, Leftover) (Disposal, error)
}

// A Leftover is a Secret that the janitor is looking at.
type Leftover struct {
	kube.Key
	Token    bool // or else user data
	Hash     api.Hash
	NodePool *api.NodePool      // nil if it is gone
	Cluster  *api.HostedCluster // nil if it is gone or deleting
}

// A Disposal is what happens to a Secret. The zero value keeps it.
type Disposal struct {
	Delete bool
	Expire bool // a token, after Grace
	Grace  time.Duration
}

// Completion decides when a rollout is done.
type Completion interface {
	// Complete is called in a pass that leaves the template as it is.
	Complete(context.Context, Progress) (bool, error)
}

// Progress is a pool's workload, with what this pass changes in its spec.
type Progress struct {
	Deployment *api.MachineDeployment // nil for an in-place pool
	Set        *api.MachineSet        // nil otherwise
}
