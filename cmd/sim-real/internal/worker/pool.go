package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rollsim/rollsim/model/engine"
)

// A Pool keeps idle workers for the next session. It has as many as there have been sessions
// at once. Any number of goroutines may use it. Idle workers exit when the program does.
type Pool struct {
	// Patience is the real time in which a worker must answer a turn.
	Patience time.Duration

	mu    sync.Mutex
	idle  []*child
	usage Usage
}

// Usage is what workers have cost, from their start to their exit.
type Usage struct {
	Workers int
	CPU     time.Duration
}

// Start begins a session in a worker that has no other. Once ctx is done, the worker is killed.
func (p *Pool) Start(ctx context.Context, setup engine.Setup) (engine.Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := p.take()
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker process: %w", err)
	}
	c.send(setup)
	return &session{ctx: ctx, pool: p, child: c, release: context.AfterFunc(ctx, c.kill)}, nil
}

// Stop ends the idle workers, and returns the usage of all that have exited since the last Stop.
// The pool can be used again.
func (p *Pool) Stop() Usage {
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		p.retire(c)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	usage := p.usage
	p.usage = Usage{}
	return usage
}

func (p *Pool) take() (*child, error) {
	if c := p.takeIdle(); c != nil {
		return c, nil
	}
	return startChild()
}

func (p *Pool) takeIdle() *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[0]
	p.idle = p.idle[1:]
	return c
}

func (p *Pool) keep(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

func (p *Pool) retire(c *child) {
	state := c.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usage.Workers++
	p.usage.CPU += state.UserTime() + state.SystemTime()
}

var errClosed = errors.New("the session is closed")

type session struct {
	ctx     context.Context
	pool    *Pool
	child   *child
	release func() bool // frees the child from ctx, and reports whether that was in time
	err     error       // once it is set, the child is no longer this session's
}

func (s *session) Advance(inputs []engine.Input, limit time.Duration) (engine.Report, error) {
	r, err := s.ask(request{Turn: Turn{Inputs: inputs, Limit: limit}})
	return r.Report, err
}

func (s *session) Close() error {
	if s.err != nil {
		return nil // Advance has reported it
	}
	r, err := s.ask(request{End: true})
	if err != nil {
		return err
	}
	s.err = errClosed
	if s.release() && !r.Spent {
		s.pool.keep(s.child)
	} else {
		s.pool.retire(s.child)
	}
	return nil
}

// ask returns the worker's reply. After any error the worker is gone.
func (s *session) ask(question request) (reply, error) {
	if s.err != nil {
		return reply{}, s.err
	}
	deadline := time.AfterFunc(s.pool.Patience, s.child.kill)
	s.child.send(question)
	r, err := s.child.receive()
	inTime := deadline.Stop()
	if err == nil && inTime && r.Failure == "" && s.ctx.Err() == nil {
		return r, nil
	}

	s.release()
	s.pool.retire(s.child)
	switch {
	case s.ctx.Err() != nil:
		s.err = s.ctx.Err()
	case r.Failure != "":
		s.err = errors.New(r.Failure)
	case !inTime:
		s.err = fmt.Errorf("the worker process gave no answer in %s, and was killed", s.pool.Patience)
	default:
		s.err = s.child.crash()
	}
	return reply{}, s.err
}
