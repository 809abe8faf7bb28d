package explore

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	hostedProcesses  = []spec.Process{spec.Operator, spec.IgnitionServer, spec.HCCO, spec.CAPI}
	windowsProcesses = []spec.Process{spec.WMCO, spec.MachineAPI}
	apiErrors        = []spec.APIError{spec.Unavailable, spec.Timeout, spec.Throttled, spec.Conflict}
	phases           = []spec.Phase{spec.Provision, spec.Boot, spec.Drain, spec.Terminate}
)

func (s *draft) writeFaults() {
	if len(s.envelope.Faults) == 0 {
		return
	}
	kinds := some(&s.chooser, s.envelope.Faults)
	s.pools = s.Generator.pools // a fault may begin before a pool is created
	for range s.between(0, s.envelope.MaxFaults) {
		p := s.target(anyPool)
		if p == nil {
			return
		}
		f := document.Fault{Fault: spec.Fault{Kind: pick(&s.chooser, kinds), At: s.moment()}}
		f.Name = fmt.Sprintf("%s-%d", f.Kind, len(s.Faults)+1)
		if s.oneIn(2) {
			f.Selector = p.itsCluster()
		}
		s.shape(&f, p)
		s.tryFaultKeys(&f)
		if f.Pools != "" && s.deleted(f.Pools) {
			f.Selector = p.itsCluster()
		}
		s.Faults = append(s.Faults, f)
	}
}

// moment aims at a change: at its very instant, just before it, or into what it sets off.
func (s *draft) moment() time.Duration {
	if len(s.moments) == 0 || s.oneIn(10) {
		return time.Duration(s.IntN(int(s.envelope.Horizon/time.Second)+1)) * time.Second
	}
	at := pick(&s.chooser, s.moments)
	switch s.IntN(6) {
	case 0, 1:
	case 2:
		at -= s.logUniform(time.Second, 5*time.Minute)
	case 3:
		at += s.logUniform(10*time.Millisecond, time.Minute)
	default:
		at += s.logUniform(time.Minute, 45*time.Minute)
	}
	return max(0, min(at, s.envelope.Horizon))
}

// shape fills in the keys of a fault's kind, aiming at the processes that serve one pool.
// A kind needs a case here only for what its declaration cannot say.
func (s *draft) shape(f *document.Fault, p *pool) {
	e, processes, resources := &s.envelope, hostedProcesses, spec.Resources()
	if p.spec == nil {
		processes = windowsProcesses
	} else if isPlain(p) {
		processes, resources = plainProcesses, plainResources
	}
	f.For = s.logUniform(10*time.Second, time.Hour)
	switch f.Kind {
	case spec.APIErrors:
		f.Error, f.Applied = pick(&s.chooser, apiErrors), s.oneIn(3)
		f.Process = maybe(&s.chooser, processes)
		if s.oneIn(3) {
			f.Verb = pick(&s.chooser, spec.Verbs())
		} else if s.oneIn(3) {
			f.Resource = pick(&s.chooser, resources)
		}
		s.spareMachineCreation(f, processes)
		if s.oneIn(3) {
			f.Skip, f.Count = s.between(0, 20), new(s.between(1, 3))
		} else {
			f.Rate = new(float64(s.between(1, 10)) / 10)
		}
	case spec.APIOutage:
		f.API = pick(&s.chooser, []spec.API{spec.Management, spec.Guest})
		f.For = s.logUniform(time.Second, e.MaxDown)
	case spec.CacheLag:
		f.Lag = s.logUniform(min(100*time.Millisecond, e.MaxLag), e.MaxLag)
		f.Process = maybe(&s.chooser, processes)
		f.Resource = maybe(&s.chooser, resources)
		if cmp.Or(f.Process, spec.CAPI) == spec.CAPI && cmp.Or(f.Resource, "machine") == "machine" {
			f.Lag = s.logUniform(min(100*time.Millisecond, e.MaxMachineLag), e.MaxMachineLag)
		}
	case spec.Restart:
		f.Process = pick(&s.chooser, processes)
		f.Down = s.logUniform(time.Second, e.MaxDown)
		if s.oneIn(3) {
			f.For = 0
		} else {
			f.AfterWrites = s.between(1, 12)
		}
	case spec.Machine:
		f.Phase = pick(&s.chooser, phases)
		f.Effect = pick(&s.chooser, []spec.Effect{spec.Retry, spec.Hang, spec.Slow})
		if !isPlain(p) && s.oneIn(3) {
			f.Phase = spec.Update
			if p.spec == nil {
				f.Phase = spec.Configure
			}
		}
		f.Rate = new(float64(s.between(3, 10)) / 10)
		if f.Effect == spec.Slow {
			f.By.Add = s.logUniform(time.Minute, time.Hour)
		}
	case spec.NodeDown:
		f.Selector, f.Count = p.itself(), new(s.between(1, 3))
		f.Reachable = s.oneIn(3)
	case spec.Delete:
		f.Resource = pick(&s.chooser, resources)
		f.For = 0 // it strikes once
		f.Count = new(s.between(1, 3))
	case spec.Capacity:
		f.Selector, f.MaxMachines = p.itself(), new(s.between(0, int(p.replicas)+1))
	default:
		s.pickFaultChoices(f)
	}
}

// spareMachineCreation narrows a fault that could lose the response when Cluster API creates a
// Machine, unless the envelope lets duplicate Machines in. A MachineSet retries a second after its
// last reconcile began, which after a long one is at once, before any cache could show the Machine.
func (s *draft) spareMachineCreation(f *document.Fault, processes []spec.Process) {
	strikes := cmp.Or(f.Process, spec.CAPI) == spec.CAPI &&
		cmp.Or(f.Verb, kube.Create) == kube.Create && cmp.Or(f.Resource, "machine") == "machine"
	switch {
	case !f.Applied || !strikes || !s.envelope.SparesMachineCreation():
	case f.Process == "" && len(processes) > 1 && s.oneIn(2):
		others := slices.DeleteFunc(slices.Clone(processes), func(p spec.Process) bool { return p == spec.CAPI })
		f.Process = pick(&s.chooser, others)
	default:
		f.Verb = pick(&s.chooser, []kube.Verb{kube.Update, kube.Patch, kube.Delete})
	}
}

func (s *draft) deleted(pools string) bool {
	return slices.ContainsFunc(s.Changes, func(c document.Change) bool { return c.Delete && c.Pools == pools })
}
