package policy

// Planner decides how a MachineDeployment scales its MachineSets.
type Planner interface {
	// Plan changes the Target of any of the sets.
	Plan(*Scaling)
}

// Scaling is a MachineDeployment and its sets, as one reconcile has read them.
type Scaling struct {
	Replicas                 int32
	MaxSurge, MaxUnavailable int32 // resolved to numbers
	OnDelete                 bool
	Sets                     []SetCounts // oldest first
	Current                  int         // the set that matches the template; all zeros if it is yet to be created
}

// SetCounts is one MachineSet.
type SetCounts struct {
	Spec      int32 // spec.replicas
	Status    int32 // status.replicas, deleting Machines included
	Available int32
	Target    int32 // what spec.replicas is to be; it starts at Spec
	// LegacyAvailable is the v1beta1 counter: Machines whose Node is Ready, draining or not.
	LegacyAvailable int32
}
