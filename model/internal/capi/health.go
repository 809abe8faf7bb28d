package capi

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A healthChecker is one start of the MachineHealthCheck controller.
type healthChecker struct {
	// suspects holds, for each pool that has been checked, the sorted names of the Machines that
	// were not healthy then, or have changed since. Upstream looks at every Machine every time.
	suspects map[*kube.Scope][]string
}

func (h *healthChecker) watches() []kube.Watch {
	return []kube.Watch{
		objects.HealthChecks.WatchSelf(),
		api.Machines.Watch(func(q *kube.Queue, e kube.Event[api.Machine]) { h.changed(q, e.Object().Key) }),
		api.Nodes.Watch(func(q *kube.Queue, e kube.Event[api.Node]) { h.changed(q, e.Object().Key) }),
	}
}

func (h *healthChecker) changed(q *kube.Queue, machine kube.Key) {
	if names, checked := h.suspects[machine.Scope]; checked {
		if i, found := slices.BinarySearch(names, machine.Name); !found {
			h.suspects[machine.Scope] = slices.Insert(names, i, machine.Name)
		}
	}
	q.Add(machine.Scope.Key())
}

// reconcile marks the Machines that have failed. Booting and deleting ones count
// against maxUnhealthy too, so a wave of three blocks remediation by itself.
func (h *healthChecker) reconcile(ctx context.Context, key kube.Key) error {
	check := objects.HealthChecks.Get(ctx, key)
	if check == nil {
		delete(h.suspects, key.Scope)
		return nil
	}
	var room [3]kube.Group[nodeState]
	groups, err := machinesByNode.Count(ctx, key.Scope, room[:0])
	if err != nil {
		return err
	}
	var total, notHealthy int32
	for _, g := range groups {
		total += g.Count
	}
	machines := h.doubtful(ctx, check)
	for _, m := range machines {
		notHealthy += count(isNotHealthy(ctx, &check.Spec, m))
	}
	pass := healthPass{&check.Spec, kube.Now(ctx), notHealthy <= check.Spec.MaxUnhealthy.Down(total)}
	if slices.ContainsFunc(machines, func(m *api.Machine) bool { return pass.changes(ctx, m) }) {
		machines = allMachines(ctx, key.Scope) // a write takes time, in which any other Node may fail
	}
	for _, old := range machines {
		m := *old
		var wait time.Duration
		m.Status, wait = pass.judge(ctx, old)
		kube.RequeueAfter(ctx, wait)
		if err := kube.IgnoreNotFound(api.Machines.PatchStatus(ctx, old, &m)); err != nil {
			return err
		}
	}
	return nil
}

// doubtful returns, in order, the Machines that are not healthy or are marked so. A check leaves the others as they are.
func (h *healthChecker) doubtful(ctx context.Context, check *objects.HealthCheck) (machines []*api.Machine) {
	names, checked := h.suspects[check.Scope]
	if !checked {
		machines = allMachines(ctx, check.Scope)
	}
	for _, name := range names {
		if m := api.Machines.Get(ctx, kube.Key{Scope: check.Scope, Name: name}); m != nil {
			machines = append(machines, m)
		}
	}
	machines = slices.DeleteFunc(machines, func(m *api.Machine) bool { return !m.Status.Unhealthy && !isNotHealthy(ctx, &check.Spec, m) })
	names = names[:0]
	for _, m := range machines {
		names = append(names, m.Name)
	}
	h.suspects[check.Scope] = names
	return machines
}

func allMachines(ctx context.Context, pool *kube.Scope) []*api.Machine {
	return machinesByNode.Find(ctx, pool, math.MaxInt, func(nodeState) bool { return true })
}

func isNotHealthy(ctx context.Context, check *objects.HealthCheckSpec, m *api.Machine) bool {
	return m.Deleting || !m.Status.HasNode || failsAt(ctx, check, m) != sim.Never
}

// A healthPass is what one reconcile judges every Machine by.
type healthPass struct {
	check     *objects.HealthCheckSpec
	now       time.Duration
	mayRepair bool
}

// judge returns the status that a Machine is to have and, if it is about to fail, when to look again.
func (p healthPass) judge(ctx context.Context, m *api.Machine) (status api.MachineStatus, wait time.Duration) {
	if status = m.Status; m.Deleting {
		return status, 0
	}
	switch at := failsAt(ctx, p.check, m); {
	case at <= p.now:
		status.Unhealthy, status.Remediate = true, status.Remediate || p.mayRepair
	case at == sim.Never:
		// A Machine with no startup timeout passes only once it has a Node. Its set then takes Remediate away.
		status.Unhealthy = status.Unhealthy && !status.HasNode
	default:
		wait = at - p.now + time.Second
	}
	return status, wait
}

func (p healthPass) changes(ctx context.Context, m *api.Machine) bool {
	status, _ := p.judge(ctx, m)
	return status != m.Status
}

// failsAt returns when a Machine fails the check if nothing changes.
func failsAt(ctx context.Context, check *objects.HealthCheckSpec, m *api.Machine) time.Duration {
	if !m.Status.HasNode {
		if check.StartupTimeout == 0 {
			return sim.Never
		}
		return max(m.CreatedAt, m.Status.ProvisionedAt) + check.StartupTimeout
	}
	switch node := api.Nodes.Get(ctx, m.Key); {
	case node == nil:
		return 0
	case !node.Status.Ready:
		return node.Status.Since + check.NodeTimeout
	}
	return sim.Never
}
