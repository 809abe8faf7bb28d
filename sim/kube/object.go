package kube

import (
	"encoding/binary"
	"iter"
	"time"
)

// An Object is what the API server stores. Marks holds, as typed fields, the
// labels and annotations that the real kind carries: like them, and unlike
// Spec, it can change without a new generation.
//
// A stored object is shared by the server and every cache. Never change one
// that a read returned; copy it with an assignment, and write the copy.
// [Server.CheckEdits] finds one that has been changed.
type Object[M, S, T comparable] struct {
	Meta
	Marks  M
	Spec   S
	Status T
}

// None stands for marks, a spec or a status that a kind does not have.
type None struct{}

// Meta is the metadata of every object.
type Meta struct {
	Key
	UID             UID
	ResourceVersion ResourceVersion
	Generation      int32
	Deleting        bool // deletionTimestamp is set
	Immutable       bool
	CreatedAt       time.Duration
	DeletedAt       time.Duration // meaningful while Deleting
	Owners          Owners
	Finalizers      Finalizers
	Annotations     Map
}

// A Key names an object within its kind.
type Key struct {
	Scope *Scope
	Name  string
}

// A UID tells an object from earlier and later ones of the same name.
type UID uint32

// A ResourceVersion identifies one stored state of an object. It is opaque:
// compare it only for equality. The zero value means none.
type ResourceVersion struct{ n uint32 }

// Owners is an immutable list of owner references. All block owner deletion.
type Owners struct{ packed string }

// OwnedBy returns references to these owners.
func OwnedBy(uids ...UID) Owners {
	packed := make([]byte, 0, 16)
	for _, uid := range uids {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(uid))
	}
	return Owners{string(packed)}
}

// All yields the owners in order.
func (o Owners) All() iter.Seq[UID] {
	return func(yield func(UID) bool) {
		for s := o.packed; s != ""; s = s[4:] {
			if !yield(UID(s[0]) | UID(s[1])<<8 | UID(s[2])<<16 | UID(s[3])<<24) {
				return
			}
		}
	}
}

func (o Owners) without(uid UID) Owners {
	var rest []UID
	for owner := range o.All() {
		if owner != uid {
			rest = append(rest, owner)
		}
	}
	return OwnedBy(rest...)
}

// Finalizers is an immutable set of finalizer names. A patch replaces it whole.
type Finalizers struct{ names Map }

// With returns the set with name added.
func (f Finalizers) With(name string) Finalizers { return Finalizers{f.names.With(name, "+")} }

// Without returns the set with name removed.
func (f Finalizers) Without(name string) Finalizers { return Finalizers{f.names.With(name, "")} }

// Has reports whether name is in the set.
func (f Finalizers) Has(name string) bool { return f.names.Get(name) != "" }

// All yields the names in order.
func (f Finalizers) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range f.names.All() {
			if !yield(name) {
				return
			}
		}
	}
}

func (f Finalizers) empty() bool { return f == Finalizers{} }
