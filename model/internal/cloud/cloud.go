// Package cloud is the world outside the API servers: instances, how long things
// take them, and what goes wrong with them. It outlasts every process.
package cloud

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/pods"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Cloud holds every pool's instances.
type Cloud struct {
	Kernel  *sim.Kernel
	Server  *kube.Server
	Outside context.Context
	Facts   *facts.Fleet
	Pods    *pods.Fleet // nil unless some cluster has workloads
	Faults

	groups []*Group // by scope
}

// A Group is one pool's instances, or one cluster's control plane.
type Group struct {
	Timing  *spec.Timing
	Windows bool

	seed      sim.Seed
	draws     [purposes]uint32
	instances map[string]*Instance
}

// A Purpose is something that a group draws random numbers for. The nth draw for
// a purpose is the same in every variant, whatever else has happened.
type Purpose uint8

// The purposes.
const (
	provision Purpose = iota
	boot
	drain
	terminate
	update
	configure
	Reboot
	Render
	MirrorPass
	ListOrder
	DaemonStart
	ControlPlane
	Tuning
	TokenAge
	purposes
)

// AddGroup registers a scope, whose ID must be the next.
func (s *Cloud) AddGroup(scope *kube.Scope, seed sim.Seed, timing *spec.Timing, windows bool) {
	own := seed.Key(scope.Parent().Name()).Key(scope.Name())
	s.groups = append(s.groups, &Group{Timing: timing, Windows: windows, seed: own})
}

// Group returns a scope's group.
func (s *Cloud) Group(scope *kube.Scope) *Group { return s.groups[scope.ID()] }

// Stream returns the next stream for a purpose.
func (p *Group) Stream(purpose Purpose) sim.Stream {
	p.draws[purpose]++
	return p.seed.Index(uint64(purpose)<<32 | uint64(p.draws[purpose])).Stream()
}

// Draw returns the next duration for a purpose.
func (p *Group) Draw(purpose Purpose, d sim.Distribution) time.Duration {
	stream := p.Stream(purpose)
	return d.Draw(&stream)
}

// An Instance is a virtual or physical machine. It has its Machine's and its Node's key.
type Instance struct {
	kube.Key
	// Inputs is what it is being built from, for faults that depend on that.
	Inputs kube.Map

	Provision, Drain, Terminate Task
	// LockedOut is true of a Windows instance that refuses every key.
	LockedOut bool
	// Updating is true while its node daemon has a step under way.
	Updating bool

	outages [outageKinds]int16 // how many reasons of each kind its Node has not to be Ready
}

// An Outage is a way for a Node not to be Ready.
type Outage uint8

// The outages.
const (
	NotReady    Outage = iota // its kubelet says so, and still stops pods
	Unreachable               // its kubelet says nothing
	outageKinds
)

// Reachable reports whether the instance's kubelet answers.
func (i *Instance) Reachable() bool { return i.outages[Unreachable] == 0 }

// Alive reports whether the instance has not begun to shut down.
func (i *Instance) Alive() bool { return !i.Terminate.Started }

// Instance returns the instance of a key, or nil.
func (s *Cloud) Instance(key kube.Key) *Instance { return s.Group(key.Scope).instances[key.Name] }

// Add registers an instance that is already running.
func (s *Cloud) Add(key kube.Key, inputs kube.Map) *Instance {
	p, i := s.Group(key.Scope), &Instance{Key: key, Inputs: inputs, Provision: Task{Started: true}}
	if p.instances == nil {
		p.instances = map[string]*Instance{}
	}
	p.instances[key.Name] = i
	s.occupy(key.Scope, 1)
	return i
}

// Remove forgets an instance that has been terminated.
func (s *Cloud) Remove(i *Instance) {
	delete(s.Group(i.Scope).instances, i.Name)
	s.occupy(i.Scope, -1)
}

// After runs fn once d has passed, as something that happens to an instance
// because of what is happening now.
func (s *Cloud) After(d time.Duration, i *Instance, what string, fn func()) {
	cause := s.Server.Cause()
	s.Kernel.After(d, func() {
		if i.Alive() {
			s.Server.NoteOn("machine", i.Key, cause, what)
			fn()
		}
	})
}

// SetDown adds or removes one reason for an instance's Node not to be Ready.
func (s *Cloud) SetDown(i *Instance, kind Outage, down bool) {
	if down {
		i.outages[kind]++
	} else {
		i.outages[kind]--
	}
	next := api.NodeStatus{Ready: i.outages == [outageKinds]int16{}, Unreachable: !i.Reachable(), Since: s.Kernel.Now()}
	set := func(status *api.NodeStatus) {
		if next.Ready != status.Ready || next.Unreachable != status.Unreachable {
			*status = next
		}
	}
	if s.Group(i.Scope).Windows {
		objects.Edit(s.Outside, api.WindowsNodes, i.Key, func(n *api.WindowsNode) { set(&n.Status) })
	} else {
		objects.Edit(s.Outside, api.Nodes, i.Key, func(n *api.Node) { set(&n.Status) })
	}
}

// Reboot takes an instance's Node down, and returns how long for. It calls back once it is up.
func (s *Cloud) Reboot(i *Instance, up func()) time.Duration {
	p := s.Group(i.Scope)
	d := p.Draw(Reboot, p.Timing.Reboot)
	s.Facts.Interrupts(i.Key)
	s.Pods.Interrupt(i.Key)
	s.Facts.Working(i.Key, s.Kernel.Now()+d)
	s.SetDown(i, Unreachable, true)
	s.After(d, i, "finished rebooting", func() {
		s.SetDown(i, Unreachable, false)
		up()
	})
	return d
}
