package spec

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A PoolEdit sets the fields of a pool that are not nil. Of a Windows set,
// only Replicas can be edited.
//
// It also declares the pool keys; see [Key]. Each has a field of the same name
// in [Pool], and in [api.NodePoolSpec] unless the tag "spec" gives another, or "-" for none.
type PoolEdit struct {
	Replicas *int32 `toml:"replicas" on:"machines" help:"The number of nodes; a change to it turns autoscaling off"`

	Autoscale *api.Autoscale `toml:"autoscale" help:"The autoscaler's range, as { min = 3, max = 40 }"`

	// Upgrade can change only between replace and on-delete.
	Upgrade *api.Strategy `toml:"upgrade" spec:"Strategy" help:"How nodes are updated: replace, in-place or on-delete"`

	MaxSurge *api.Amount `toml:"max_surge" help:"Extra machines in a rollout: a number or a percentage"`

	MaxUnavailable *api.Amount `toml:"max_unavailable,part" help:"Nodes that a rollout may take down at once"`

	DrainTimeout *time.Duration `toml:"drain_timeout" help:"How long a drain may take; 0 for no limit"`

	AutoRepair *bool `toml:"auto_repair" help:"Whether a health check replaces unhealthy machines"`

	StartupTimeout *time.Duration `toml:"startup_timeout" help:"How long the health check waits for a new node"`

	UnreadyTimeout *time.Duration `toml:"unready_timeout,instant" help:"How long the health check lets a node be unready"`

	MaxUnhealthy *api.Amount `toml:"max_unhealthy,part,instant" help:"Auto-repair stops above so many unhealthy machines"`

	Paused *bool `toml:"paused" help:"Whether the pool's reconciliation is paused"`

	DeferUpgrade *bool `toml:"defer_upgrade" spec:"-" on:"topology-pool" help:"Whether a topology keeps its new version from this pool"`

	HoldUpgradeSequence *bool `toml:"hold_upgrade_sequence" spec:"-" on:"topology-pool" help:"Whether it does so from this pool and all later ones"`
}

// A Pool is a NodePool, or a MachineDeployment of a plain Cluster API cluster.
type Pool struct {
	Name     string `toml:"name,required,object"`
	Replicas int32  // when autoscaled, the size at the start
	// Autoscale is zero unless the pool is autoscaled.
	Autoscale      api.Autoscale
	Upgrade        api.Strategy
	MaxSurge       api.Amount
	MaxUnavailable api.Amount    // in place, zero means one
	DrainTimeout   time.Duration // zero means none
	AutoRepair     bool
	StartupTimeout time.Duration // zero turns that check off
	UnreadyTimeout time.Duration // zero means its platform's default, or in plain Cluster API five minutes
	MaxUnhealthy   api.Amount    // zero means the default of two, or in plain Cluster API 100%; for none, give 0%
	Paused         bool

	DeferUpgrade, HoldUpgradeSequence bool // only under a topology

	Release api.Release `toml:"release"` // zero means its cluster's
	Inputs  kube.Map    // without "release"
	Labels  Labels      // besides its cluster's
	// Timing is nil for the world's. Its APILatency and CacheLag are not used.
	Timing *Timing `toml:"timing"`
	// ForClusterAPI, in a pool that a change creates, replaces two of its fields in plain
	// Cluster API clusters, whose defaults differ. It may be nil.
	ForClusterAPI *RepairLimits
}

// RepairLimits are the fields of a [Pool] whose defaults depend on its cluster's manager.
type RepairLimits struct {
	StartupTimeout time.Duration
	MaxUnhealthy   api.Amount
}

// DefaultPool returns a pool of no replicas with upstream's defaults.
func DefaultPool(name string) Pool {
	return Pool{
		Name: name, Upgrade: api.Replace, MaxSurge: api.Amount{N: 1},
		StartupTimeout: 20 * time.Minute, MaxUnhealthy: api.Amount{N: 2},
	}
}

func init() { enum("strategy", api.Replace, api.InPlace, api.OnDelete) }

// conflicts checks the rules that span several keys of a pool.
func (p *Pool) conflicts() *Error {
	if scale := p.Autoscale; scale.Enabled() && scale.Clamp(p.Replicas) != p.Replicas {
		return refuse("replicas", "%d is outside autoscale's range of %d to %d", p.Replicas, scale.Min, scale.Max)
	}
	return nil
}
