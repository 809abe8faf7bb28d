package capi

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A machineState is all that a MachineSet needs to know of a Machine until it acts on it. Upstream's set
// goes through every Machine for each change to one, which would make a pool's cost quadratic.
type machineState struct {
	drainTimeout time.Duration
	set          kube.UID
	priority     deletePriority

	deleting, ready, upToDate, nodeReady, remediate bool
}

type machineGroup = kube.Group[machineState]

var machinesByState = kube.NewIndex(api.Machines, func(m *api.Machine) machineState {
	return machineState{
		set: m.Spec.SetUID, drainTimeout: m.Spec.DrainTimeout, priority: priorityOf(m), deleting: m.Deleting,
		ready: m.Status.Ready, upToDate: m.Status.UpToDate, nodeReady: m.Status.NodeReady, remediate: m.Status.Remediate,
	}
})

// statusOf counts a set's Machines.
func statusOf(s *api.MachineSet, groups []machineGroup) api.MachineSetStatus {
	status := api.MachineSetStatus{Initialized: true, ObservedGeneration: s.Status.ObservedGeneration}
	for _, g := range groups {
		if g.Key.set == s.UID {
			status.Replicas += g.Count
			status.Available += g.Count * count(g.Key.ready)
			status.UpToDate += g.Count * count(g.Key.upToDate)
			status.LegacyAvailable += g.Count * count(g.Key.nodeReady)
		}
	}
	return status
}

// untended returns a set's Machines that are marked for repair, or that have another drain timeout than it.
func untended(ctx context.Context, s *api.MachineSet, groups []machineGroup) []*api.Machine {
	match := func(m machineState) bool {
		return m.set == s.UID && (m.remediate || m.drainTimeout != s.Spec.DrainTimeout)
	}
	if !slices.ContainsFunc(groups, func(g machineGroup) bool { return match(g.Key) }) {
		return nil
	}
	return machinesByState.Find(ctx, s.Scope, math.MaxInt, match)
}

// surplus picks what to delete so that no more Machines stay than a set's replicas: the marked
// first, then the unhealthy, and then by name, which is upstream's random order.
func surplus(ctx context.Context, s *api.MachineSet, groups []machineGroup) (chosen []*api.Machine) {
	excess := -int(s.Spec.Replicas)
	for _, g := range groups {
		if g.Key.set == s.UID && !g.Key.deleting {
			excess += int(g.Count)
		}
	}
	for _, priority := range [...]deletePriority{shouldDeleteFirst, betterDelete, couldDelete} {
		if len(chosen) >= excess {
			break
		}
		chosen = append(chosen, machinesByState.Find(ctx, s.Scope, excess-len(chosen), func(m machineState) bool {
			return m.set == s.UID && !m.deleting && m.priority == priority
		})...)
	}
	return chosen
}

type deletePriority uint8

const (
	couldDelete deletePriority = iota
	betterDelete
	shouldDeleteFirst
)

func priorityOf(m *api.Machine) deletePriority {
	switch {
	case m.Spec.DeleteFirst:
		return shouldDeleteFirst
	case !m.Status.NodeReady || m.Status.Unhealthy:
		return betterDelete
	}
	return couldDelete
}
