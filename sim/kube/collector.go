package kube

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// collectorDelay is how far the garbage collector runs behind the store.
const collectorDelay = 100 * time.Millisecond

// The collector deletes objects whose owners are gone, and carries out orphan
// and foreground deletions.
type collector struct {
	server   *Server
	slots    []*slot // by UID; nil once that object is gone
	suspects []suspect
	timer    sim.Timer
}

type suspect struct {
	uid   UID
	cause StepID
}

func (c *collector) init(s *Server) {
	c.server, c.slots = s, make([]*slot, 1, 32)
	c.timer.Init(s.kernel, c.collect)
}

func (c *collector) register(s *slot) UID {
	c.slots = append(c.slots, s)
	return UID(len(c.slots) - 1)
}

func (c *collector) object(uid UID) *Meta {
	if int(uid) >= len(c.slots) || c.slots[uid] == nil {
		return nil
	}
	return c.slots[uid].stored()
}

func finalizing(m *Meta, p Propagation) bool {
	return m != nil && m.Deleting && m.Finalizers.Has(string(p))
}

// notice keeps the graph of owners, and queues whatever a write may have doomed or freed.
func (c *collector) notice(before, after *Meta) {
	var had, has Owners
	if before != nil {
		had = before.Owners
	}
	if after != nil {
		has = after.Owners
	}
	uid := either(after, before).UID
	if had != has {
		for owner := range had.All() {
			if object := c.object(owner); object != nil {
				s := c.slots[owner]
				s.dependents = slices.DeleteFunc(s.dependents, func(d UID) bool { return d == uid })
				if finalizing(object, Foreground) {
					c.suspect(owner)
				}
			}
		}
		for owner := range has.All() {
			if c.object(owner) == nil {
				c.suspect(uid)
			} else {
				c.slots[owner].dependents = append(c.slots[owner].dependents, uid)
			}
		}
	}
	switch {
	case after == nil:
		for _, dependent := range c.slots[uid].dependents {
			c.suspect(dependent)
		}
		c.slots[uid].dependents, c.slots[uid] = nil, nil
	case finalizing(after, Orphan), finalizing(after, Foreground):
		c.suspect(uid)
	}
}

func (c *collector) suspect(uid UID) {
	c.suspects = append(c.suspects, suspect{uid, c.server.cause})
	if c.timer.When() == sim.Never {
		c.timer.Set(c.server.kernel.Now() + collectorDelay)
	}
}

func (c *collector) collect() {
	suspects := c.suspects
	c.suspects = nil
	c.server.writer = "garbage-collector"
	for _, s := range suspects {
		c.server.cause = s.cause
		switch object := c.object(s.uid); {
		case object == nil:
		case finalizing(object, Orphan):
			for _, dependent := range slices.Clone(c.slots[s.uid].dependents) {
				c.edit(dependent, func(m *Meta) { m.Owners = m.Owners.without(s.uid) })
			}
			c.finish(s.uid, Orphan)
		case finalizing(object, Foreground):
			for _, dependent := range slices.Clone(c.slots[s.uid].dependents) {
				c.sweep(dependent)
			}
			if len(c.slots[s.uid].dependents) == 0 {
				c.finish(s.uid, Foreground)
			}
		default:
			c.sweep(s.uid)
		}
	}
}

// sweep drops an object's dead references, or the object if all of them are.
func (c *collector) sweep(uid UID) {
	owners := c.object(uid).Owners
	alive := owners
	for owner := range owners.All() {
		if o := c.object(owner); o == nil || finalizing(o, Foreground) {
			alive = alive.without(owner)
		}
	}
	switch alive {
	case owners:
	case Owners{}:
		c.server.delete(c.slots[uid], Background)
	default:
		c.edit(uid, func(m *Meta) { m.Owners = alive })
	}
}

func (c *collector) finish(uid UID, p Propagation) {
	c.edit(uid, func(m *Meta) { m.Finalizers = m.Finalizers.Without(string(p)) })
}

func (c *collector) edit(uid UID, change func(*Meta)) {
	slot := c.slots[uid]
	next := slot.table.kind.clone(slot.stored())
	if change(next); next.Deleting && next.Finalizers.empty() {
		next = nil
	}
	c.server.commit(slot, next)
}
