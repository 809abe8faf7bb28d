package scenarios_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A fakeSession rolls one pool, a machine at a time, and acts a second after each input.
type fakeSession struct {
	skipsDrain bool // a defect for the checkers to find

	manifest engine.Manifest
	revision int32
	sets     []engine.Template
	machines []*fakeMachine
	made     int
	fault    *engine.Fault // strikes the next create
	down     bool
	due      time.Duration // zero if it has nothing to do
	events   []engine.Event

	clock  time.Duration
	inputs []engine.Input
	closed bool
}

type fakeMachine struct {
	name                    string
	set                     int
	ready, deleting, doomed bool
}

// fakeEngine passes each session to seen, if that is not nil.
func fakeEngine(name string, skipsDrain bool, seen func(*fakeSession)) engine.Engine {
	return engine.Engine{
		Name: name, Summary: "A fake", MaxMachines: 10,
		Check: func(w *spec.World) *spec.Error {
			if len(w.Clusters[0].Pools) > 1 {
				return &spec.Error{Section: spec.InClusters, Pool: w.Clusters[0].Pools[1].Name, Cause: "the fake has one pool"}
			}
			return nil
		},
		Start: func(_ context.Context, setup engine.Setup) (engine.Session, error) {
			s := &fakeSession{skipsDrain: skipsDrain, manifest: *setup.Pools[0].Manifest}
			if seen != nil {
				seen(s)
			}
			s.addSet()
			for range s.manifest.Replicas {
				s.addMachine(true)
			}
			s.writeStatus()
			return s, nil
		},
	}
}

func (s *fakeSession) Close() error {
	s.closed = true
	return nil
}

func (s *fakeSession) Advance(inputs []engine.Input, limit time.Duration) (engine.Report, error) {
	s.inputs = append(s.inputs, inputs...)
	for _, input := range inputs {
		s.take(input)
		s.due = s.clock + time.Second
	}
	report := engine.Report{}
	if len(s.events) == 0 && s.due > 0 && s.due <= s.clock+limit && !s.down {
		report.Elapsed, s.due = s.due-s.clock, 0
		s.reconcile()
	} else if len(s.events) == 0 {
		report.Elapsed = limit
	}
	s.clock += report.Elapsed
	report.Events, s.events = s.events, nil
	report.Work = []kube.Work{{Writes: int64(s.made) * 100}}
	return report, nil
}

func (s *fakeSession) take(input engine.Input) {
	i := slices.IndexFunc(s.machines, func(m *fakeMachine) bool { return m.name == input.Name })
	switch input.Kind {
	case engine.ApplyPool:
		s.manifest = input.Manifest
	case engine.BeginFault:
		s.fault = &input.Fault
	case engine.StopManager, engine.StartManager:
		s.down = input.Kind == engine.StopManager
	case engine.SetNode:
		s.machines[i].ready = input.Node.Ready
		s.writeMachine(s.machines[i], "machine", false)
	case engine.Delete, engine.MarkMachine:
		s.machines[i].doomed = true
	case engine.Drained:
		s.emit(engine.Event{Kind: engine.InstanceDeleted, Controller: "machine", Name: input.Name})
	case engine.Terminated:
		s.emit(engine.Event{Kind: engine.NodeWritten, Controller: "machine", Name: input.Name, Gone: true})
		s.writeMachine(s.machines[i], "machine", true)
		s.machines = slices.Delete(s.machines, i, i+1)
	}
}

func (s *fakeSession) reconcile() {
	defer s.writeStatus()
	if s.sets[len(s.sets)-1] != s.manifest.Template {
		s.addSet()
	}
	doomed := slices.IndexFunc(s.machines, func(m *fakeMachine) bool { return m.doomed })
	old := slices.IndexFunc(s.machines, func(m *fakeMachine) bool { return m.set < len(s.sets)-1 })
	switch have, want := len(s.machines), int(s.manifest.Replicas); {
	case slices.ContainsFunc(s.machines, func(m *fakeMachine) bool { return !m.ready || m.deleting }):
	case doomed >= 0 || have > want:
		m := s.machines[max(doomed, 0)]
		m.deleting = true
		s.writeMachine(m, "machineset", false)
		if s.skipsDrain {
			s.emit(engine.Event{Kind: engine.InstanceDeleted, Controller: "machine", Name: m.name})
			return
		}
		s.emit(engine.Event{Kind: engine.NodeWritten, Controller: "machine", Name: m.name, Node: engine.Node{Unschedulable: true}})
		s.emit(engine.Event{Kind: engine.DrainBegun, Controller: "machine", Name: m.name})
	case s.fault != nil && (have < want || old >= 0):
		kind := map[spec.FaultKind]engine.EventKind{spec.APIErrors: engine.CallFailed, spec.Restart: engine.Crashed}[s.fault.Kind]
		s.emit(engine.Event{Kind: kind, Controller: "machineset", Fault: s.fault.ID, Verb: kube.Create, Resource: "machine"})
		s.fault, s.due = nil, s.clock+time.Minute
	case have < want || old >= 0:
		s.emit(engine.Event{Kind: engine.InstanceWanted, Controller: "machine", Name: s.addMachine(false).name})
	}
}

func (s *fakeSession) emit(e engine.Event) { s.events = append(s.events, e) }

func (s *fakeSession) addSet() {
	s.sets = append(s.sets, s.manifest.Template)
	s.revision++
	s.writeSet(len(s.sets) - 1)
}

func (s *fakeSession) writeSet(set int) {
	var replicas int32
	for _, m := range s.machines {
		if m.set == set && !m.deleting {
			replicas++
		}
	}
	s.emit(engine.Event{
		Kind: engine.SetWritten, Controller: "machinedeployment", Name: fmt.Sprint("set-", set),
		Set: engine.Set{Revision: int32(set) + 1, Replicas: replicas, Template: s.sets[set]},
	})
}

func (s *fakeSession) addMachine(ready bool) *fakeMachine {
	s.made++
	m := &fakeMachine{name: fmt.Sprint("machine-", s.made), set: len(s.sets) - 1, ready: ready}
	s.machines = append(s.machines, m)
	s.writeMachine(m, "machineset", false)
	return m
}

func (s *fakeSession) writeMachine(m *fakeMachine, by spec.Controller, gone bool) {
	s.writeSet(m.set)
	status := api.MachineStatus{Provisioned: m.ready, HasNode: m.ready, NodeReady: m.ready, Ready: m.ready && !m.deleting}
	s.emit(engine.Event{
		Kind: engine.MachineWritten, Controller: by, Name: m.name, Deleting: m.deleting, Gone: gone,
		Machine: engine.Machine{Set: fmt.Sprint("set-", m.set), Status: status},
	})
}

func (s *fakeSession) writeStatus() {
	status := api.MachineDeploymentStatus{Replicas: int32(len(s.machines))}
	for _, m := range s.machines {
		if m.set == len(s.sets)-1 {
			status.Legacy.Updated++
		}
		if m.ready {
			status.Legacy.Available++
		}
	}
	status.Native = api.NativeCounters{Present: true, UpToDate: status.Legacy.Updated, Available: status.Legacy.Available}
	s.emit(engine.Event{Kind: engine.DeploymentWritten, Controller: "machinedeployment", Deployment: engine.Deployment{Revision: s.revision, Status: status}})
}
