package kube

import (
	"context"
	"time"
)

// ActAs makes calls for a controller that runs elsewhere, in a reconcile that began at some time.
// They are like those from [Server.Outside], but observers and traces put them down to that controller.
func (s *Server) ActAs(controller string, began time.Duration, calls func(context.Context)) {
	running := s.running
	defer func() { s.running = running }()
	s.running = &item{started: began}
	calls(&client{server: s, name: controller, view: live})
}

// AddWork counts what controllers that run elsewhere have done to the scope.
func (s *Scope) AddWork(more Work) {
	s.work.Writes += more.Writes
	s.work.Reads += more.Reads
	s.work.Reconciles += more.Reconciles
}
