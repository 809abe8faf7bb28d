package kube

import "time"

// A Delay is a time for which a process, or one of its controllers, is behind the store.
// It is reported as soon as it is known, so Until may lie ahead.
type Delay struct {
	Cause       DelayCause
	Scope       *Scope
	From, Until time.Duration
	Trigger     *Trigger // of the fault behind it, or nil

	Process    string // empty for an outage
	Controller string // of a held reconcile
	Resource   string // of a late event
	API        API    // of an outage
}

// A DelayCause is a kind of [Delay].
type DelayCause uint8

// The causes.
const (
	// LateEvent is a write of From that reaches a cache at Until, later than any usually does.
	LateEvent DelayCause = iota
	// HeldReconcile is a key's work that began at From and cannot be done before Until:
	// a call has failed, it awaits a retry, or it has taken over a second.
	HeldReconcile
	// Outage is an API server that answers no call and sends no event.
	Outage
)

// slowReconcile is how long a reconcile may take before it is reported.
const slowReconcile = time.Second

// ReconcileStart returns when the running reconcile began, and so the earliest time at
// which it can have read anything. If none is running, it returns the present time.
func (s *Server) ReconcileStart() time.Duration {
	if s.running == nil {
		return s.kernel.Now()
	}
	return s.running.started
}

func (s *Server) report(d Delay) {
	if s.config.OnDelay != nil && s.begun {
		s.config.OnDelay(d)
	}
}

// heldUntil reports that the item's latest reconcile leaves its work undone until some time.
func (it *item) heldUntil(until time.Duration, fault *Trigger) {
	c := &it.queue.client
	c.server.report(Delay{
		Cause: HeldReconcile, Scope: it.key.Scope, From: it.started, Until: until, Trigger: fault,
		Process: c.process.name, Controller: c.name,
	})
}
