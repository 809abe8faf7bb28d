package explain

import (
	"iter"

	"github.com/rollsim/rollsim/sim/kube"
)

// Steps gives the steps of one run, whether they are in memory or in a [spool].
type Steps interface {
	// End is the ID after the last.
	End() kube.StepID
	// At returns a step, perhaps without its reads.
	At(kube.StepID) kube.Step
	Reads(kube.StepID) []kube.Read
	// Origins lists the changes and faults, one for each of the trace's marks.
	Origins() []kube.StepID
	// Struck lists, in order, the steps that name a fault.
	Struck() []kube.StepID
}

// An index lists the steps that every chain looks through.
type index struct{ origins, struck []kube.StepID }

// note relies on the order in which steps come. Only reconciles come late, and it lists none of those.
func (x *index) note(id kube.StepID, step *kube.Step) {
	if step.Kind == kube.StepChange || step.Kind == kube.StepFault {
		x.origins = append(x.origins, id)
	}
	if step.Fault > 0 {
		x.struck = append(x.struck, id)
	}
}

func (x *index) Origins() []kube.StepID { return x.origins }
func (x *index) Struck() []kube.StepID  { return x.struck }

// held is the steps of a whole trace.
type held struct {
	index
	steps []kube.Step
}

func hold(steps []kube.Step) *held {
	h := &held{steps: steps}
	for id := kube.StepID(1); id < h.End(); id++ {
		h.note(id, &steps[id])
	}
	return h
}

func (h *held) End() kube.StepID                 { return kube.StepID(len(h.steps)) }
func (h *held) At(id kube.StepID) kube.Step      { return h.steps[id] }
func (h *held) Reads(id kube.StepID) []kube.Read { return h.steps[id].Reads }

// inScope yields the steps in one pool or cluster.
func inScope(steps Steps, scope string) iter.Seq2[kube.StepID, kube.Step] {
	return func(yield func(kube.StepID, kube.Step) bool) {
		for id := kube.StepID(1); id < steps.End(); id++ {
			if step := steps.At(id); step.Scope == scope && !yield(id, step) {
				return
			}
		}
	}
}
