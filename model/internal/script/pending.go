package script

import (
	"cmp"
	"container/heap"
	"time"
)

// pendingSteps is a heap of the steps that the resolver has yet to play. Those of one instant keep their order.
type pendingSteps []*pendingStep

type pendingStep struct {
	Step
	serial int
}

func (p pendingSteps) Len() int      { return len(p) }
func (p pendingSteps) Swap(i, j int) { p[i], p[j] = p[j], p[i] }
func (p *pendingSteps) Push(x any)   { *p = append(*p, x.(*pendingStep)) }

func (p pendingSteps) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(p[i].At, p[j].At), p[i].serial-p[j].serial) < 0
}

func (p *pendingSteps) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

// stepCount counts the steps so far, played or not.
func (r *resolver) stepCount() int { return len(r.Steps) + len(r.pending) }

func (r *resolver) addStep(step Step) { heap.Push(&r.pending, &pendingStep{step, r.stepCount()}) }

// advance plays the steps up to a time, and adds them to the script.
func (r *resolver) advance(to time.Duration) error {
	for len(r.pending) > 0 && r.pending[0].At <= to {
		step := &heap.Pop(&r.pending).(*pendingStep).Step
		r.Steps = append(r.Steps, *step)
		for _, part := range step.Parts() {
			if err := r.play(&part); err != nil {
				return err
			}
		}
	}
	return nil
}
