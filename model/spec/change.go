package spec

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
)

// A Change is something that a user or an administrator does. All its parts
// happen in one instant, and faults never strike it.
//
// Each field with the tag "on" declares a kind of change; see [Key].
type Change struct {
	Name string        `toml:"name,name"` // may be empty
	At   time.Duration `toml:"at"`
	Selector
	// Batch, if positive, spreads the change over its matches, so many at a
	// time and Stagger apart or, with a Deadline and no Stagger, each when the
	// one before has ended. The operator's part happens with the first batch.
	Batch   int           `toml:"batch"`
	Stagger time.Duration `toml:"stagger"`
	// Times, if above one, makes the change so many times in all, Every apart. It
	// selects anew each time, and must match something at least once.
	Every time.Duration `toml:"every,positive"`
	Times int           `toml:"times,positive"`
	Campaign
	// Staged takes away the change's own time. It reaches each pool with the first change that selects
	// the pool and has nothing to do of its own, or at time 0 if there is none.
	Staged bool `toml:"staged"`

	Operator string `toml:"operator,name" on:"operator" help:"Restarts the HyperShift operator as this version"`

	WMCO string `toml:"wmco,name" on:"windows-cluster" help:"Restarts WMCO as this version"`

	ControlPlane api.Release `toml:"control_plane" on:"hosted-cluster" help:"Upgrades control planes to this release"`

	// An empty value in Set unsets. A cluster input goes to the clusters of the
	// selected pools. An operator input restarts the operator.
	Set []Value `toml:"set" on:"inputs" help:"Gives inputs new values"`

	Edit PoolEdit `toml:",inline" on:"nodepool"`

	Demand *int32 `toml:"demand" on:"autoscaled-pool" help:"Sets the size that the autoscaler aims for"`

	Create *Pool `toml:"create" on:"hosted-cluster" help:"Creates a pool in each selected cluster"`

	Delete bool `toml:"delete" on:"nodepool" help:"Deletes the selected pools"`

	DeleteMachines int `toml:"delete_machines" on:"machines" try:"1 2" help:"Deletes so many machines of each pool"`

	// Restart passes over Windows sets and the pools that update in place, since they have no MachineDeployment.
	Restart bool `toml:"restart" on:"replacing-pool" try:"true" help:"Replaces each pool's nodes, with no new input"`

	Reboot int `toml:"reboot" on:"windows-set" try:"1 2" help:"Reboots so many nodes of each Windows set"`
}

// conflicts checks the rules that span several keys of a change.
func (c *Change) conflicts() *Error {
	switch {
	case c.Edit.Replicas != nil && c.Edit.Autoscale != nil:
		return refuse("replicas", "replicas turns autoscaling off; beside autoscale, use demand")
	case c.Every > 0 && c.Times == 0:
		return refuse("every", "it needs times, which says how often the change happens in all")
	case c.Times > 1 && c.Every == 0:
		return refuse("times", `it needs every, as in every = "24h"`)
	case c.Times > 1 && time.Duration(c.Times-1) > (MaxDuration-c.At)/c.Every:
		return refuse("times", "the last of %d times would come after the limit of ten years", c.Times)
	case c.Times > 1 && c.Paced():
		return refuse("times", "a change of a campaign cannot repeat; write one for each time, with after")
	case c.Staged && (c.At > 0 || c.Batch > 0 || c.Times > 1 || c.Paced()):
		return refuse("staged", "a staged change has no time of its own; give at, batch and the keys of a campaign to the change that carries it")
	case c.Wait > 0 && len(c.After) == 0:
		return refuse("wait", "it needs after, which names the change to wait for; for a fixed time, use at")
	case c.Concurrency.Percent && c.Concurrency.N == 0:
		return refuse("concurrency", "must be more than zero")
	}
	return nil
}
