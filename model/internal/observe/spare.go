package observe

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// spares counts the machines above replicas that take up capacity, which one that the cloud refuses does not.
//
// A machine is refused only some time after it is created, so a rise cannot be counted as it happens.
// It is counted just before the next fall anywhere in the fleet, which is as late as a peak can be.
type spares struct {
	fleet  gauge
	byType map[string]*gauge
	pools  []poolSpares
	// stale holds the unsettled pools that have changed since they were last booked.
	stale []*facts.Pool
	turns int // how often a pool has become unsettled
}

type poolSpares struct {
	booked gauge
	// surge and instanceType are as of the pool's last change. Spare machines count under the type that it wants now.
	surge        int32
	instanceType string
	// gone names the machine that has just gone, which surge still counts.
	gone string
	// A pool is unsettled while not all of its surge is booked. turn orders those that are.
	unsettled, stale bool
	turn             int
}

// A gauge is a count and its peak.
type gauge struct{ now, peak int32 }

func (g *gauge) add(n int32) {
	g.now += n
	g.peak = max(g.peak, g.now)
}

func countSpares(fleet *facts.Fleet) *spares {
	s := &spares{byType: map[string]*gauge{}, pools: make([]poolSpares, len(fleet.Pools))}
	fleet.On.MachineChanged.Add(func(m *facts.Machine) {
		if m.Gone {
			s.pools[m.Pool.Index].gone = m.Name
		}
		s.touch(m.Pool)
	})
	fleet.On.ObstaclesChanged.Add(s.touch)
	fleet.On.PoolChanged.Add(s.update)
	return s
}

func (s *spares) update(p *facts.Pool) {
	own := &s.pools[p.Index]
	if p.Surge < own.surge || p.InstanceType != own.instanceType {
		s.touch(p)
		s.settle()
		s.book(own, -own.booked.now)
	}
	own.surge, own.instanceType, own.gone = p.Surge, p.InstanceType, ""
	if own.surge != own.booked.now && !own.unsettled {
		s.turns++
		own.unsettled, own.turn = true, s.turns
	}
	s.touch(p)
}

// touch notes that a pool's count may differ from what was last booked.
func (s *spares) touch(p *facts.Pool) {
	if own := &s.pools[p.Index]; own.unsettled && !own.stale {
		own.stale, s.stale = true, append(s.stale, p)
	}
}

// settle books the rises so far. A pool stays unsettled while machines wait, since they may yet be launched.
func (s *spares) settle() {
	slices.SortFunc(s.stale, func(a, b *facts.Pool) int { return s.pools[a.Index].turn - s.pools[b.Index].turn })
	for _, p := range s.stale {
		own := &s.pools[p.Index]
		s.book(own, max(0, own.surge-refused(p, own.gone))-own.booked.now)
		own.unsettled, own.stale = own.booked.now != own.surge, false
	}
	s.stale = s.stale[:0]
}

func (s *spares) book(own *poolSpares, machines int32) {
	if machines == 0 {
		return
	}
	if s.byType[own.instanceType] == nil {
		s.byType[own.instanceType] = &gauge{}
	}
	s.byType[own.instanceType].add(machines)
	s.fleet.add(machines)
	own.booked.add(machines)
}

// refused counts the machines of a pool that have no instance for want of capacity.
func refused(p *facts.Pool, gone string) int32 {
	var names []string
	for _, o := range p.Obstacles {
		if (o.Reason == record.NoCapacity || o.Reason == record.MachineRefused) && (p.Machines[o.Machine] != nil || o.Machine == gone) {
			names = append(names, o.Machine)
		}
	}
	slices.Sort(names) // several faults may refuse one machine
	return int32(len(slices.Compact(names)))
}

// peakOf returns a pool's peak at the end of the run.
func (s *spares) peakOf(p *facts.Pool) int32 {
	if s.pools[p.Index].unsettled {
		s.settle()
	}
	return s.pools[p.Index].booked.peak
}

// peaks returns the fleet's peak at the end of the run, and that of each instance type.
func (s *spares) peaks() (fleet int32, byType []record.Extra) {
	s.settle()
	for _, name := range slices.Sorted(maps.Keys(s.byType)) {
		byType = append(byType, record.Extra{InstanceType: name, Machines: int(s.byType[name].peak)})
	}
	return s.fleet.peak, byType
}
