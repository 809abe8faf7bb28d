package spec

import (
	"fmt"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
)

// A Change is something that a user or an administrator does. All its parts
// happen in one instant, and faults never strike it.
type Change struct {
	Name string // may be empty
	At   time.Duration
	Selector
	// Batch, if positive, spreads the change over its matches, so many at a
	// time and Stagger apart. The operator's part happens with the first batch.
	Batch   int
	Stagger time.Duration

	// Set gives inputs new values; an empty one unsets. A cluster input goes to
	// the clusters of the selected pools. An operator input restarts the operator.
	Set  []Value
	Edit PoolEdit

	Demand         *int32 // the size that the autoscaler aims for
	Delete         bool   // delete the selected pools
	Create         *Pool  // create it in each selected cluster
	DeleteMachines int    // in each selected pool or set
	Reboot         int    // Windows nodes, in each selected set

	Operator     string      // restart the HyperShift operator as this version
	WMCO         string      // restart WMCO as this version
	ControlPlane api.Release // upgrade the selected clusters' control planes
}

// A PoolEdit sets the fields of a pool that are not nil. Of a Windows set,
// only Replicas can be edited.
type PoolEdit struct {
	Replicas       *int32 // also turns autoscaling off
	Autoscale      *api.Autoscale
	Upgrade        *api.Strategy // between replace and on-delete only
	MaxSurge       *api.Amount
	MaxUnavailable *api.Amount
	DrainTimeout   *time.Duration
	AutoRepair     *bool
	StartupTimeout *time.Duration
	Paused         *bool
}

// An Error is a world that cannot be run, and where it goes wrong.
type Error struct {
	Section Section
	Index   int    // in the section's list
	Key     string // as in a scenario file, such as "pools" or "set.config"; may be empty
	Cause   string
}

// A Section is one of a world's lists.
type Section string

// The sections.
const (
	InClusters Section = "cluster"
	InWindows  Section = "windows"
	InChanges  Section = "change"
	InFaults   Section = "fault"
)

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s", strings.TrimSpace(fmt.Sprintf("%s %d %s", e.Section, e.Index+1, e.Key)), e.Cause)
}
