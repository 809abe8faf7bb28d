package check

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// checkSurge: no Machine is created above replicas plus surge. An episode counts once,
// and ends when the pool is within that number again.
func checkSurge(j *Judge) {
	exceeded := map[*facts.Pool]bool{}
	duplicates := map[*facts.Machine]bool{}
	j.fleet.On.PoolChanged.Add(func(p *facts.Pool) {
		if p.Counts.Total <= p.LiveReplicas()+p.MaxSurge.Now {
			delete(exceeded, p)
		}
	})
	j.fleet.On.MachineCreated.Add(func(m *facts.Machine) {
		p := m.Pool
		if p.Counts.Total > p.Replicas.Now+p.MaxSurge.Now && isDuplicate(m) { // the first test spares most machines a count
			duplicates[m] = true
		}
		if exceeded[p] || p.Counts.Total <= max(p.Replicas.Now+p.MaxSurge.Now, p.MachineLimit) {
			return
		}
		v := verdict{
			metric: record.SurgeViolations, reason: record.TooManyMachines, object: m.Name, cause: j.fleet.Moment(),
			message: fmt.Sprintf("Creating this machine brought the pool to %d machines, with %s and a surge of %d allowed.",
				p.Counts.Total, plural(p.Replicas.Now, "replica"), p.MaxSurge.Now),
		}
		if e := excuseForCreating(m, 0); e != (excuse{}) {
			j.excuse(p, v, e)
			return
		}
		exceeded[p] = true
		j.report(p, traceSurgeToClusterAPI(m, duplicates, v))
	})
}

// excuseForCreating says how the controllers could have believed that they kept to the limit, if they could,
// with some machines set aside.
func excuseForCreating(created *facts.Machine, aside int32) excuse {
	p, view := created.Pool, created.Pool.SetsView()
	var replicas, surge int32
	for n := range p.Replicas.Since(view) {
		replicas = max(replicas, n)
	}
	for n := range p.MaxSurge.Since(view) {
		surge = max(surge, n)
	}
	limit := max(replicas+surge, p.MachineLimit) + aside
	switch unseen := unseenMachines(created, view); {
	case p.Counts.Total <= limit:
		return excuse{record.UnseenEdit, "the latest size or surge"}
	case p.Counts.Total <= limit+unseen:
		return excuse{record.UnseenMachine, plural(unseen, "new machine") + " of another MachineSet"}
	}
	return excuse{}
}

// unseenMachines counts the other sets' machines that the planner may not know of. It knows each set's
// replicas, and learns of any machine beyond those only from the set's status.
func unseenMachines(created *facts.Machine, view time.Duration) (unseen int32) {
	all, young := map[kube.UID]int32{}, map[kube.UID]int32{}
	for _, m := range created.Pool.Machines {
		all[m.Set]++
		if m.Set != created.Set && m.CreatedAt > 0 && m.CreatedAt >= view {
			young[m.Set]++
		}
	}
	for set, n := range young {
		unseen += max(0, min(n, all[set]-created.Pool.ReplicasOf(set)))
	}
	return unseen
}
