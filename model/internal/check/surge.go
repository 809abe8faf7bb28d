package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkSurge: no Machine is created above replicas plus surge. An episode counts once,
// and ends when the pool is within that number again.
func checkSurge(j *Judge) {
	exceeded := map[*facts.Pool]bool{}
	j.fleet.On.PoolChanged.Add(func(p *facts.Pool) {
		if p.Counts.Total <= p.LiveReplicas()+p.MaxSurge.Now {
			delete(exceeded, p)
		}
	})
	j.fleet.On.MachineCreated.Add(func(m *facts.Machine) {
		p := m.Pool
		if exceeded[p] || p.Counts.Total <= p.Replicas.Now+p.MaxSurge.Now || p.Counts.Total <= mostMachinesBelievable(m) {
			return
		}
		exceeded[p] = true
		j.report(p, verdict{
			metric: record.SurgeViolations, reason: record.TooManyMachines, object: m.Name, cause: j.fleet.Moment(),
			message: fmt.Sprintf("Creating this machine brought the pool to %d machines, with %s and a surge of %d allowed.",
				p.Counts.Total, plural(p.Replicas.Now, "replica"), p.MaxSurge.Now),
		})
	})
}

// mostMachinesBelievable returns how many machines the pool can have while the
// controllers that created one believe that they have kept to the limit.
func mostMachinesBelievable(created *facts.Machine) int32 {
	p, oldestView := created.Pool, created.Pool.Cluster.OldestView()
	// They may have seen numbers that have since been lowered.
	var replicas, surge int32
	for n := range p.Replicas.Since(oldestView) {
		replicas = max(replicas, n)
	}
	for n := range p.MaxSurge.Since(oldestView) {
		surge = max(surge, n)
	}
	most := max(replicas+surge, p.MachineLimit)
	// The planner learns of another set's machines only from that set's status.
	for _, m := range p.Machines {
		if m.Set != created.Set && m.CreatedAt > 0 && m.CreatedAt >= oldestView {
			most++
		}
	}
	return most
}
