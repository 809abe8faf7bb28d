package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file finds, for each cached read in a traced run, the write that it saw and the first that it missed.

// maxReads bounds what one reconcile's step keeps of its reads.
const maxReads = 24

type tracedKey struct {
	kind *kind
	key  Key
}

// A tracedObject holds those writes to one name that a read may yet see or miss.
type tracedObject struct {
	created tracedWrite   // the last creation, or zero
	writes  []tracedWrite // oldest first, and never empty
}

type tracedWrite struct {
	version uint32
	step    StepID
	at      time.Duration
}

// A tracedList is something that a controller has listed. For each, the tracer keeps
// the keys of all members that are not settled, so that a list need not look at the others.
type tracedList struct {
	kind  *kind
	scope *Scope
}

// settled reports whether every cache of a slot's kind has this version, and no event is on its way.
// Such a slot is stale in no cache until it is written again, since a cache that starts is filled afresh.
func (s *slot) settled(version *Meta) bool {
	ns := s.table.scope.ns
	for view := firstCache; view < ns.views; view++ {
		if ns.cached.at(view).has(s.table.kind) && s.seenBy(view) != version {
			return false
		}
	}
	return s.inFlight == 0
}

// remember notes a write that has been stored, and has yet to be published.
func (t *tracer) remember(k *kind, before, after *Meta, step StepID) {
	key := either(after, before).Key
	write := tracedWrite{t.server.version, step, t.server.kernel.Now()}
	o := t.writes[tracedKey{k, key}]
	switch {
	case o == nil:
		o = &tracedObject{writes: make([]tracedWrite, 0, 2)}
		t.writes[tracedKey{k, key}] = o
	case k.find(key).settled(before):
		o.writes = slices.Delete(o.writes, 0, len(o.writes)-1)
	}
	if o.writes = append(o.writes, write); before == nil {
		o.created = write
	}
	for scope := key.Scope; scope != nil; scope = scope.parent {
		list := tracedList{k, scope}
		keys, listed := t.unsettled[list]
		if !listed {
			continue
		}
		if len(keys) == cap(keys) {
			keys = withoutSettled(k, keys)
			keys = slices.Grow(keys, len(keys))
		}
		t.unsettled[list] = append(keys, key)
	}
}

// withoutSettled also puts the keys in the order of a list, each once.
func withoutSettled(k *kind, keys []Key) []Key {
	keys = slices.DeleteFunc(keys, func(key Key) bool {
		s := k.find(key)
		return s == nil || s.settled(s.stored())
	})
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(a.Scope.id, b.Scope.id), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(keys)
}

func (t *tracer) lastWrite(s *slot, view int) StepID {
	if object := either(s.stored(), s.seenBy(view)); object != nil {
		if o := t.writes[tracedKey{s.table.kind, object.Key}]; o != nil {
			return o.writes[len(o.writes)-1].step
		}
	}
	return 0
}

// reader returns the running reconcile, or nil if there is none or it has no room for another read.
func (t *tracer) reader() *Step {
	if t.server.running == nil {
		return nil
	}
	if step := t.reconcileAt(t.server.cause); step != nil && len(step.Reads) < maxReads {
		return step
	}
	return nil
}

// read records a cached read by the running reconcile.
func (t *tracer) read(k *kind, key Key, view int) {
	step := t.reader()
	if step == nil {
		return
	}
	cached, stored := k.lookUp(key, view), k.lookUp(key, live)
	read := Read{Resource: k.Resource, Missing: cached == nil}
	read.Name = strings.Clone(key.Name) // so that a name made for one Get can stay on the stack
	if o := t.writes[tracedKey{k, key}]; o != nil {
		seen, missed := o.around(cached, stored)
		if read.Write, read.Missed = seen.step, missed.step; missed.step > 0 {
			read.Stale = t.server.kernel.Now() - missed.at
		}
	}
	keep(step, read)
}

// around returns the write that a cache has seen, and the first that it has not. Either may be zero.
func (o *tracedObject) around(cached, stored *Meta) (seen, missed tracedWrite) {
	switch cached {
	case stored:
		return o.writes[len(o.writes)-1], missed
	case nil:
		return seen, o.created
	}
	next, _ := slices.BinarySearchFunc(o.writes, cached.ResourceVersion.n+1, func(w tracedWrite, version uint32) int {
		return cmp.Compare(w.version, version)
	})
	if next > 0 {
		seen = o.writes[next-1]
	}
	if next < len(o.writes) {
		missed = o.writes[next]
	}
	return seen, missed
}

// keep adds a read to a reconcile. Fresh reads leave room for stale ones, which explain more.
func keep(step *Step, read Read) {
	if read.Missed == 0 && len(step.Reads) >= maxReads/2 {
		return
	}
	for _, earlier := range step.Reads {
		if earlier.Resource == read.Resource && earlier.Name == read.Name && earlier.Write == read.Write && earlier.Missed == read.Missed {
			return
		}
	}
	step.Reads = append(step.Reads, read)
}

// readAll records a cached list, and those of its members that were out of date.
func (t *tracer) readAll(k *kind, scope *Scope, view int) {
	step := t.reader()
	if step == nil {
		return
	}
	keep(step, Read{Resource: k.Resource})
	list := tracedList{k, scope}
	keys, listed := t.unsettled[list]
	if !listed {
		keys = unsettledIn(k, scope)
	}
	keys = withoutSettled(k, keys)
	t.unsettled[list] = keys
	for _, key := range keys {
		if k.lookUp(key, view) != k.lookUp(key, live) {
			t.read(k, key, view)
		}
	}
}

// unsettledIn looks at every member of a list.
func unsettledIn(k *kind, scope *Scope) (keys []Key) {
	if t := scope.table(k); t != nil {
		for _, s := range t.ordered() {
			if !s.settled(s.stored()) {
				keys = append(keys, Key{Scope: scope, Name: s.name})
			}
		}
	}
	for _, child := range scope.children {
		keys = append(keys, unsettledIn(k, child)...)
	}
	return keys
}
