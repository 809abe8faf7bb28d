package kube

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrEdited means that somebody changed an object or a list that a read or an event had given them.
var ErrEdited = errors.New("edited in place")

// Reads share the stored objects, since they far outnumber writes and a copy for each would cost too much. So each
// version gets a checksum when it is stored, and is checked after the store and every cache have let go of it.

// A sealed is a stored version. The checksum lies outside the object, so that copies, == and digests ignore it.
type sealed[O any] struct {
	object   O
	checksum uintptr //nolint:unused // reached by its address, just past the object
}

// storable returns a copy of an object, with room for its checksum.
func (*Kind[M, S, T]) storable(object *Object[M, S, T]) *Object[M, S, T] {
	version := new(sealed[Object[M, S, T]])
	version.object = *object
	return &version.object
}

// words returns an object's memory. Strings are immutable and never move, so their addresses can stand for them.
func (k *kind) words(version *Meta) []uintptr {
	return unsafe.Slice((*uintptr)(unsafe.Pointer(version)), k.size/unsafe.Sizeof(uintptr(0)))
}

// checksum multiplies by odd numbers only, so a change to a single word always changes it.
func checksum(words []uintptr) uintptr {
	var sum uintptr
	for ; len(words) > 8; words = words[8:] { // eight at a time take half the instructions
		sum = (sum+words[0])*0x1e3779b1 + words[1]*0x05ebca6b + words[2]*0x42b2ae35 + words[3]*0x27d4eb2f +
			words[4]*0x165667b1 + words[5]*0x7feb352d + words[6]*0x2c1b3c6d + words[7]*0x297a2d39
	}
	for _, word := range words {
		sum = (sum + word) * 0x1e3779b1
	}
	return sum
}

func (k *kind) seal(version *Meta) {
	*(*uintptr)(address(version, k.size)) = checksum(k.words(version))
}

func (k *kind) edited(version *Meta) bool {
	return *(*uintptr)(address(version, k.size)) != checksum(k.words(version))
}

// An editCheck finds edits to stored versions and to list snapshots.
type editCheck struct {
	err error // the first edit found
	// retired is a ring of the last versions to leave the store and the caches. Their check waits until they leave
	// the ring too, because an event's handlers, or a reconcile that slept, may still have them. A yet later edit
	// reaches no read or event.
	retired [128]retiredVersion
	next    uint
}

type retiredVersion struct {
	kind    *kind
	version *Meta
}

func (e *editCheck) retire(k *kind, version *Meta) {
	oldest := &e.retired[e.next%uint(len(e.retired))]
	e.checkVersion(oldest.kind, oldest.version)
	*oldest = retiredVersion{k, version}
	e.next++
}

func (e *editCheck) checkVersion(k *kind, version *Meta) {
	if version != nil && k.edited(version) {
		e.failVersion(k, version, "")
	}
}

// checkSent names the controller in the commonest mistake: to edit what a read returned, and then to write it.
func (c *client) checkSent(k *kind, slot *slot, object *Meta) {
	if c.process != nil && slot != nil && slot.seenBy(c.view) == object && k.edited(object) {
		c.server.edits.failVersion(k, object, fmt.Sprintf(", and then written by controller %q", c.name))
	}
}

func (e *editCheck) failVersion(k *kind, version *Meta, detail string) {
	if e.err == nil {
		e.err = fmt.Errorf("%s %q of %s was %w%s: a read shares its object with the API server, so edit a copy",
			k.Resource, version.Name, version.Scope, ErrEdited, detail)
	}
}

func listChecksum(list []*Meta) uintptr {
	return checksum(unsafe.Slice((*uintptr)(unsafe.Pointer(unsafe.SliceData(list))), len(list)))
}

func (e *editCheck) checkTable(t *table) {
	views := t.scope.ns.views
	balance := t.listBalance
	for _, list := range t.lists {
		balance -= listChecksum(list.objects)
	}
	if balance != 0 && e.err == nil {
		e.err = fmt.Errorf("the %s list of %s was %w: reads share it, so sort or filter a copy",
			t.kind.Resource, t.scope, ErrEdited)
	}
	t.eachSlotUnordered(func(slot *slot) {
		e.checkVersion(t.kind, slot.stored())
		for view := firstCache; view < views; view++ {
			if cached := slot.seenBy(view); cached != slot.stored() {
				e.checkVersion(t.kind, cached)
			}
		}
	})
}

// CheckEdits returns an error that wraps [ErrEdited], and names the object, if anybody has changed an object or a
// list that the server shares. It visits every object, so call it once, when the run is over.
// It misses an edit that has been undone.
func (s *Server) CheckEdits() error {
	for _, retired := range &s.edits.retired {
		s.edits.checkVersion(retired.kind, retired.version)
	}
	for _, scope := range s.scopes {
		for _, t := range scope.tables {
			if t != nil {
				s.edits.checkTable(t)
			}
		}
	}
	return s.edits.err
}
