package facts

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Fault identifies one of the scenario's faults to a reader. The zero value is none.
type Fault struct {
	Name string // may be empty
	Kind spec.FaultKind
}

// FaultOf identifies a fault.
func FaultOf(f *spec.Fault) Fault { return Fault{f.Name, f.Kind} }

// String names the fault in a sentence.
func (f Fault) String() string {
	if f.Name == "" {
		return "the " + string(f.Kind) + " fault"
	}
	return fmt.Sprintf("fault %q", f.Name)
}

// An Obstruction is something outside the controllers that holds up a machine.
type Obstruction struct {
	Reason record.Reason
	Fault  Fault      // if one is known to be behind it
	Phase  spec.Phase // if it holds up just one
}

// An Obstacle is an obstruction of one machine.
type Obstacle struct {
	Obstruction
	Machine string
	Since   Moment
	Until   time.Duration
}

// obstacles is what stands in a pool's way by no controller's doing.
type obstacles struct {
	// Obstacles may still hold those of machines that have gone.
	Obstacles []Obstacle
	// LastObstacle outlasts its machine, so that a fault which meets each new machine can be told.
	LastObstacle Obstacle
	// Repairs counts the Machines that auto-repair has deleted.
	Repairs    int32
	LastRepair Moment
	// WorkingUntil is when the phases end that its machines began after its last progress.
	WorkingUntil time.Duration
}

// Obstruct notes that something outside the controllers holds up a machine until some time.
func (f *Fleet) Obstruct(machine kube.Key, until time.Duration, h Obstruction) {
	p := f.pool(machine.Scope)
	p.dropObstacles(func(o Obstacle) bool { return o.Machine == machine.Name && o.Obstruction == h })
	p.LastObstacle = Obstacle{Obstruction: h, Machine: machine.Name, Since: f.Moment(), Until: until}
	p.Obstacles = append(p.Obstacles, p.LastObstacle)
	if m := p.Machines[machine.Name]; m != nil && until != sim.Never {
		m.busyUntil = max(m.busyUntil, until)
	}
	send(f, &f.On.ObstaclesChanged, p)
}

// Launched notes that a machine has got an instance, whatever kept it from one before.
func (f *Fleet) Launched(machine kube.Key) {
	p := f.pool(machine.Scope)
	p.dropObstacles(func(o Obstacle) bool { return o.Machine == machine.Name })
	send(f, &f.On.ObstaclesChanged, p)
}

// dropObstacles also drops those of machines that have gone, so that the list stays short.
func (p *Pool) dropObstacles(drop func(Obstacle) bool) {
	p.Obstacles = slices.DeleteFunc(p.Obstacles, func(o Obstacle) bool { return p.Machines[o.Machine] == nil || drop(o) })
}

// Working notes that a machine has begun a phase with which no fault interferes. That earns its
// pool time if it follows the pool's last progress, or such a phase of the same machine, within
// patience. Any other is a turn of a loop.
func (f *Fleet) Working(machine kube.Key, until time.Duration) {
	m := f.machine(machine)
	if m != nil && f.Now()-max(m.Pool.Progress, m.busyUntil) < f.Patience {
		m.busyUntil = max(m.busyUntil, until)
		m.Pool.WorkingUntil = max(m.Pool.WorkingUntil, until)
	}
}

// Obstructed reports whether something of this kind holds up the machine now.
func (m *Machine) Obstructed(reason record.Reason) bool {
	return slices.ContainsFunc(m.Pool.Obstacles, func(o Obstacle) bool {
		return o.Machine == m.Name && o.Reason == reason && o.Until > m.Pool.fleet.Now()
	})
}

// RepairsHeldBack counts the Machines that have failed the pool's health check and that it does
// not have repaired, since too many are unhealthy. It returns the check too, if there are any.
func (p *Pool) RepairsHeldBack() (machines int32, check *objects.HealthCheck) {
	outside := p.fleet.server.Outside()
	if check = objects.HealthChecks.Get(outside, p.Scope.Key()); check == nil {
		return 0, nil
	}
	all, _ := api.Machines.List(outside, p.Scope) // a list from outside cannot fail
	for _, m := range all {
		if m.Status.Unhealthy && !m.Status.Remediate && !m.Deleting {
			machines++
		}
	}
	return machines, check
}

func (p *Pool) wasObstructed(machine string) bool {
	return slices.ContainsFunc(p.Obstacles, func(o Obstacle) bool { return o.Machine == machine })
}
