package facts

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Workload is the truth about one workload of one cluster. Package pods tells it what happens.
type Workload struct {
	*spec.Workload
	Ready   int32
	Pending int32 // pods with no node

	fleet      *Fleet
	needsReady int32
	// lostOn is the pool on which it last lost a Ready pod. An outage counts for that pool.
	lostOn      *Pool
	outageSince time.Duration // while none is Ready
	// startingUntil is when the last pod that has begun to start will be Ready.
	startingUntil time.Duration
	// awaitedStarts is how many more starts of its pods count as progress for the drains that it holds.
	// It is bounded, so that pods which start in a loop cannot keep a run going.
	awaitedStarts int32
}

// PodCosts is what happened to pods on a pool's nodes.
type PodCosts struct {
	Evictions       int64
	PeakUnavailable int32
	Outage          time.Duration // complete once the run has ended
}

// A Hold is a disruption budget's hold on a node.
type Hold struct {
	Workload *Workload
	Since    Moment

	place int // among the fleet's held machines, if it holds a drain
}

// A Breach is a controller's taking down one pod past its budget.
type Breach struct {
	Pool     *Pool
	Node     string
	Workload *Workload
}

// AddWorkload registers one. What it lacks from the start counts for the given pool.
func (f *Fleet) AddWorkload(s *spec.Workload, pool *kube.Scope) *Workload {
	w := &Workload{Workload: s, fleet: f, needsReady: s.NeedsReady(), lostOn: f.pool(pool)}
	f.workloads = append(f.workloads, w)
	return w
}

// Settle notes how many of its pods are Ready at the start. The rest are Pending.
func (w *Workload) Settle(ready int32) {
	w.Ready, w.Pending = ready, w.Replicas-ready
	w.notePeak()
}

// Allowed is how many Ready pods its budget can spare. It is negative while the budget is not met.
func (w *Workload) Allowed() int32 { return w.Ready - w.needsReady }

// AddPending notes that pods have lost a node or, if the number is negative, have got one.
func (w *Workload) AddPending(pods int32) { w.Pending += pods }

// Lose notes that pods on a pool's node have ceased to be Ready.
func (w *Workload) Lose(pool *kube.Scope, pods int32) {
	if pods > 0 {
		w.Ready -= pods
		w.lostOn, w.outageSince = w.fleet.pool(pool), w.fleet.Now()
		w.notePeak()
	}
}

// Gain notes that a pod has become Ready.
func (w *Workload) Gain() {
	w.countOutage()
	w.Ready++
}

func (w *Workload) notePeak() {
	costs := &w.lostOn.Pods
	costs.PeakUnavailable = max(costs.PeakUnavailable, w.Replicas-w.Ready)
}

func (w *Workload) countOutage() {
	if w.Ready == 0 && w.Replicas > 0 {
		w.lostOn.Pods.Outage += w.fleet.Now() - w.outageSince
	}
}

// Starts notes that a pod will be Ready at some time.
func (w *Workload) Starts(ready time.Duration) {
	w.startingUntil = max(w.startingUntil, ready)
	if w.awaitedStarts > 0 {
		w.awaitedStarts--
		w.fleet.Progress = max(w.fleet.Progress, ready)
	}
}

// Evicted notes that a drain has evicted pods from a node.
func (w *Workload) Evicted(node kube.Key, pods int32) {
	w.fleet.pool(node.Scope).Pods.Evictions += int64(pods)
	w.note(node, func() string { return fmt.Sprintf("had %d of the pods of workload %q evicted", pods, w.Name) })
	if m := w.fleet.machine(node); m != nil && m.Hold != nil {
		w.awaitedBy(m)
	}
}

// Holds notes that a node's drain waits for the workload's budget.
func (w *Workload) Holds(node kube.Key) {
	m := w.fleet.machine(node)
	if m == nil || m.Hold != nil && m.Hold.Workload == w {
		return
	}
	if m.Hold == nil {
		m.Pool.Budget.HeldDrains++
		m.Hold, w.fleet.held = &Hold{place: len(w.fleet.held)}, append(w.fleet.held, m)
	}
	m.Hold.Workload, m.Hold.Since = w, w.noteHold(node, "its drain waits")
	w.awaitedBy(m)
}

// Released notes that no budget holds a node's drain.
func (f *Fleet) Released(node kube.Key) {
	if m := f.machine(node); m != nil && m.Hold != nil {
		m.release()
		m.waitsUntil(f.Now())
	}
}

func (m *Machine) release() {
	m.Pool.Budget.HeldDrains--
	f := m.Pool.fleet
	last := f.held[len(f.held)-1]
	f.held[m.Hold.place], last.Hold.place = last, m.Hold.place
	f.held, m.Hold = f.held[:len(f.held)-1], nil
}

// WaitsOnBudgets reports whether disruption budgets hold every node that an in-place pool may or must update.
func (f *Fleet) WaitsOnBudgets(pool *kube.Scope) bool {
	p := f.pool(pool)
	return p.Budget.HeldDrains > 0 && p.Budget.HeldDrains >= min(p.Budget.Limit.Now, p.Counts.OutdatedNodes)
}

// Pins notes that the autoscaler has passed over a node for the workload's budget.
func (w *Workload) Pins(node kube.Key) {
	if m := w.fleet.machine(node); m != nil && (m.Pin == nil || m.Pin.Workload != w) {
		m.Pin = &Hold{Workload: w, Since: w.noteHold(node, "the autoscaler keeps it")}
	}
}

// Breach notes that a controller is about to take down so many pods past the budget, if that is any.
func (w *Workload) Breach(node kube.Key, pods int32) {
	for range pods {
		send(w.fleet, &w.fleet.On.Breached, Breach{w.fleet.pool(node.Scope), node.Name, w})
	}
}

func (w *Workload) awaitedBy(m *Machine) {
	if m.waitsUntil(max(w.fleet.Now(), w.startingUntil)) {
		w.awaitedStarts = w.Replicas
	}
}

// DrainTimesOut notes when a controller will stop waiting for a node's drain.
func (f *Fleet) DrainTimesOut(node kube.Key, at time.Duration) {
	if m := f.machine(node); m != nil {
		m.drainDeadline = at
	}
}

// HeldUntil returns when the last drain times out that a budget holds now. The run goes on for that.
func (f *Fleet) HeldUntil() (until time.Duration) {
	for _, m := range f.held {
		if !m.inLoop() {
			until = max(until, m.drainDeadline)
		}
	}
	return until
}

// inLoop is true of a machine that was made after both the scenario's duration and its pool's last progress.
func (m *Machine) inLoop() bool { return m.CreatedAt > max(m.Pool.Progress, m.Pool.fleet.Duration) }

// waitsUntil keeps the run going for the machine's drain, unless that is a turn of a loop, and reports whether it does.
func (m *Machine) waitsUntil(until time.Duration) bool {
	p, f := m.Pool, m.Pool.fleet
	if m.inLoop() {
		return false
	}
	f.Progress = max(f.Progress, until)
	m.busyUntil = max(m.busyUntil, f.Now())
	p.WorkingUntil = max(p.WorkingUntil, f.Now())
	return true
}

// noteHold says in the trace what a hold on a node leads to.
func (w *Workload) noteHold(node kube.Key, effect string) Moment {
	return w.note(node, func() string { return fmt.Sprintf("%s for the disruption budget of workload %q", effect, w.Name) })
}

// note adds a step to the trace, and leaves the cause of what follows as it was.
func (w *Workload) note(node kube.Key, detail func() string) Moment {
	f := w.fleet
	if !f.Tracing {
		return f.Moment()
	}
	cause := f.server.Cause()
	defer f.server.SetCause(cause)
	f.server.NoteOn("machine", node, cause, detail())
	return f.Moment()
}
