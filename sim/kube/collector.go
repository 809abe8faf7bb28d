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

// A dependent is an entry in an owner's list. It is void once the object has gone or
// has had its owners changed, since finding it in a long list would cost more than leaving it.
type dependent struct {
	uid        UID
	ownedSince uint32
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
func (c *collector) notice(s *slot, before, after *Meta) {
	var had, has Owners
	if before != nil {
		had = before.Owners
	}
	if after != nil {
		has = after.Owners
	}
	uid := either(after, before).UID
	if had != has {
		s.ownedSince = c.server.version
		for owner := range had.All() {
			if finalizing(c.object(owner), Foreground) {
				c.suspect(owner)
			}
		}
		for owner := range has.All() {
			if c.object(owner) == nil {
				c.suspect(uid)
			} else {
				c.addDependent(c.slots[owner], dependent{uid, s.ownedSince})
			}
		}
	}
	switch {
	case after == nil:
		for _, dependent := range c.dependents(s) {
			c.suspect(dependent.uid)
		}
		c.slots[uid] = nil
		if s.extra != nil {
			s.extra.dependents = s.extra.first[:0]
		}
	case finalizing(after, Orphan), finalizing(after, Foreground):
		c.suspect(uid)
	}
}

// dependents returns an owner's dependents, in the order in which they got their owners.
func (c *collector) dependents(owner *slot) []dependent {
	if owner.extra == nil {
		return nil
	}
	owner.extra.dependents = slices.DeleteFunc(owner.extra.dependents, func(d dependent) bool {
		return c.slots[d.uid] == nil || c.slots[d.uid].ownedSince != d.ownedSince
	})
	return owner.extra.dependents
}

func (c *collector) addDependent(owner *slot, d dependent) {
	list := owner.extras().dependents
	if len(list) == cap(list) {
		list = c.dependents(owner)
		list = slices.Grow(list, max(8, len(list))) // which pays for the next visit to them all
	}
	owner.extra.dependents = append(list, d)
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
			for _, dependent := range slices.Clone(c.dependents(c.slots[s.uid])) {
				c.edit(dependent.uid, func(m *Meta) { m.Owners = m.Owners.without(s.uid) })
			}
			c.finish(s.uid, Orphan)
		case finalizing(object, Foreground):
			for _, dependent := range slices.Clone(c.dependents(c.slots[s.uid])) {
				c.sweep(dependent.uid)
			}
			if len(c.dependents(c.slots[s.uid])) == 0 {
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
