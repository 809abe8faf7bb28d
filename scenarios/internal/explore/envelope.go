package explore

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// DefaultRuns is how many histories a search tries unless told otherwise.
const DefaultRuns = 2000

// machineSetRetry is the least time between two reconciles of a MachineSet.
const machineSetRetry = time.Second

// onRequest are the kinds of fault that a search tries only if its scenario lists them.
var onRequest = []spec.FaultKind{spec.Delete, spec.StaleStatus, spec.Capacity}

// An Envelope bounds what a search may try.
type Envelope struct {
	Changes    []document.ChangeKind
	Faults     []spec.FaultKind
	MaxChanges int
	MaxFaults  int
	MaxLag     time.Duration
	// MaxMachineLag bounds the lag of Cluster API's own cache of Machines. Below a MachineSet's
	// retry interval it keeps duplicate Machines out, so the response to creating one is never lost either.
	MaxMachineLag time.Duration
	MaxDown       time.Duration
	Horizon       time.Duration
	Takeover      bool
}

// EnvelopeOf fills in a scenario's [explore] table. By default nobody deletes
// objects from outside, nothing is assumed, and every fault ends.
func EnvelopeOf(d *document.Document) Envelope {
	t := &d.Explore
	e := Envelope{
		Changes: t.Changes, Faults: t.Faults, MaxChanges: 8, MaxFaults: 4,
		Takeover: t.Takeover != nil && *t.Takeover,
		MaxLag:   cmp.Or(t.MaxLag, 30*time.Second),
		MaxDown:  cmp.Or(t.MaxDown, 10*time.Minute),
		Horizon:  cmp.Or(t.Horizon, 12*time.Hour),
	}
	e.MaxMachineLag = cmp.Or(t.MaxMachineLag, e.MaxLag)
	if e.Changes == nil {
		e.Changes = document.ChangeKinds()
	}
	if e.Faults == nil {
		for _, doc := range spec.FaultKinds() {
			if !slices.Contains(onRequest, doc.Kind) {
				e.Faults = append(e.Faults, doc.Kind)
			}
		}
	}
	if t.MaxChanges != nil {
		e.MaxChanges = *t.MaxChanges
	}
	if t.MaxFaults != nil {
		e.MaxFaults = *t.MaxFaults
	}
	if d.Duration > 0 {
		e.Horizon = min(e.Horizon, d.Duration)
	}
	return e
}

// SparesMachineCreation reports whether lost responses keep clear of Cluster API's creating a Machine.
func (e *Envelope) SparesMachineCreation() bool {
	return slices.Contains(e.Faults, spec.APIErrors) && e.MaxMachineLag < machineSetRetry
}
