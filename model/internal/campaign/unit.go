package campaign

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

// firstLook is how long after its start a unit's status is first read. Some changes move
// no generation, and until a controller has answered those, the status is that of before.
const firstLook = 10 * time.Second

// A unit is under way from its change until its pools say that they are done, or until its deadline.
type unit struct {
	*script.Unit
	record.Turn
	stage         *stage
	index         int
	awaitedWindow bool

	pending            []int // its members, from the first that has not been seen to be done
	nextLook, deadline sim.Timer
}

func (u *unit) start() {
	o := u.stage.Orchestrator
	now := o.kernel.Now()
	u.Progress, u.From, u.pending, o.lastAct = record.UnderWay, now, u.Members, now
	o.fleet.Apply(u.Step)
	u.nextLook.Init(o.kernel, u.look)
	u.nextLook.Set(now + firstLook)
	u.deadline.Init(o.kernel, u.expire)
	if u.Deadline > 0 {
		u.deadline.Set(now + u.Deadline)
	}
	for _, pool := range u.Members {
		o.byPool[pool] = append(o.byPool[pool], u)
	}
	for _, cluster := range u.Clusters {
		o.byCluster[cluster] = append(o.byCluster[cluster], u)
	}
}

func (u *unit) poolDone(pool int) bool { return u.stage.fleet.PoolDone(u.For(pool), pool) }

// look reads the pools only once their cluster is done, since its upgrade may yet roll them.
func (u *unit) look() {
	if !u.stage.fleet.ClustersDone(u.Step) {
		return
	}
	for len(u.pending) > 0 && u.poolDone(u.pending[0]) {
		u.pending = u.pending[1:]
	}
	if len(u.pending) == 0 {
		u.end(record.Done)
	}
}

// expire fails the unit, unless it is done at this very instant.
func (u *unit) expire() {
	late := u.pending
	if u.stage.fleet.ClustersDone(u.Step) {
		if late = slices.DeleteFunc(slices.Clone(late), u.poolDone); len(late) == 0 {
			u.end(record.Done)
			return
		}
	}
	for _, pool := range late {
		u.stage.failed[pool] = true
	}
	u.end(record.Failed)
}

func (u *unit) end(how record.Progress) {
	o := u.stage.Orchestrator
	u.Progress, u.To, o.lastAct = how, o.kernel.Now(), o.kernel.Now()
	u.nextLook.Stop()
	u.deadline.Stop()
	for _, pool := range u.Members {
		o.byPool[pool] = without(o.byPool[pool], u)
	}
	for _, cluster := range u.Clusters {
		o.byCluster[cluster] = without(o.byCluster[cluster], u)
	}
	u.stage.unitEnded(u)
}
