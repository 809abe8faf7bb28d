package record

import "github.com/rollsim/rollsim/model/api"

// A PoolEnd is how a run left a NodePool or Windows set.
type PoolEnd struct {
	// Replicas is that of its MachineDeployment or MachineSet, which a paused or refused
	// NodePool leaves as it was. It is zero for a pool that was deleted or never got one.
	Replicas int32 `json:"replicas"`
	// Upgrade and Paused are as its NodePool last had them. A Windows set has neither.
	Upgrade api.Strategy `json:"upgrade,omitempty"`
	Paused  bool         `json:"paused,omitempty"`
	// Created and Deleted say whether that happened during the run.
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Unreached is true if a campaign had a change for it, and never came to start that.
	Unreached bool `json:"unreached,omitempty"`
	// ChangedInputs names those that changes set for it, in the order in which they first did.
	// They need not have reached its nodes.
	ChangedInputs []string `json:"changed_inputs,omitempty"`
}
