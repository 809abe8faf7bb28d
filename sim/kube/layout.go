package kube

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A layout lists where a kind's fields lie in memory. With it one piece of code
// can hash, merge and describe the objects of every kind, at a tenth of the cost
// of reflecting on each write.
type layout struct {
	leaves         // for hashing
	fields []field // as a patch sees them: a value with a String method is one field
	blocks []block // the numbers again
}

// leaves are the numbers and strings of an object, or of one field.
type leaves struct {
	numbers []span
	texts   []uintptr
}

// A block is the numbers that lie in eight aligned bytes. Most of a write's blocks are as they were, which one comparison shows.
type block struct {
	offset  uintptr
	numbers []span
}

type field struct {
	path        string
	offset, end uintptr
	typ         reflect.Type
	leaves      leaves
}

type span struct{ offset, size uintptr }

var (
	stringerType    = reflect.TypeFor[fmt.Stringer]()
	annotationsPath = "Annotations"
)

func newLayout(t reflect.Type) layout {
	var l layout
	l.addFields(t, "", 0)
	for _, f := range l.fields {
		l.addLeaves(f.typ, f.offset)
	}
	// Fields and blocks share the layout's lists, since every collection of a short run visits all of this.
	rest := l.leaves
	for i := range l.fields {
		f := &l.fields[i]
		f.leaves.numbers, rest.numbers = cutWhile(rest.numbers, func(s span) bool { return s.offset < f.end })
		f.leaves.texts, rest.texts = cutWhile(rest.texts, func(offset uintptr) bool { return offset < f.end })
	}
	for numbers := l.numbers; len(numbers) > 0; {
		b := block{offset: numbers[0].offset &^ 7}
		b.numbers, numbers = cutWhile(numbers, func(s span) bool { return s.offset < b.offset+8 })
		l.blocks = append(l.blocks, b)
	}
	return l
}

func cutWhile[T any](list []T, holds func(T) bool) (head, rest []T) {
	n := 0
	for n < len(list) && holds(list[n]) {
		n++
	}
	return list[:n], list[n:]
}

func (l *layout) addFields(t reflect.Type, path string, offset uintptr) {
	whole := t.Kind() != reflect.Struct || t.Implements(stringerType) || t.NumField() > 0 && !t.Field(0).IsExported()
	switch {
	case t == reflect.TypeFor[*Scope](), t == reflect.TypeFor[ResourceVersion](), t == reflect.TypeFor[UID]() && path == "UID":
	case whole:
		l.fields = append(l.fields, field{path: path, offset: offset, end: offset + t.Size(), typ: t})
	default:
		for i := range t.NumField() {
			f, name := t.Field(i), path
			if !f.Anonymous {
				name = strings.TrimPrefix(path+"."+f.Name, ".")
			}
			l.addFields(f.Type, name, offset+f.Offset)
		}
	}
}

func (l *layout) addLeaves(t reflect.Type, offset uintptr) {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		l.texts = append(l.texts, offset)
	case kind == reflect.Struct:
		for i := range t.NumField() {
			l.addLeaves(t.Field(i).Type, offset+t.Field(i).Offset)
		}
	case kind >= reflect.Bool && kind <= reflect.Uint64:
		l.numbers = append(l.numbers, span{offset, t.Size()})
	default:
		panic(fmt.Sprintf("kube: an object cannot hold a %s", t))
	}
}

func address(m *Meta, offset uintptr) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(m), offset) }

func text(m *Meta, offset uintptr) *string { return (*string)(address(m, offset)) }

func (s span) read(m *Meta) uint64 {
	switch p := address(m, s.offset); s.size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}

func (s span) bytes(m *Meta) []byte { return unsafe.Slice((*byte)(address(m, s.offset)), s.size) }

func mix(h, x uint64) uint64 {
	h = (h ^ x) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

// hash folds into h what a write changed. Either state may be nil.
func (l *layout) hash(h uint64, before, after *Meta) uint64 {
	if after == nil {
		return mix(h, 0)
	}
	if before == nil {
		for _, s := range l.numbers {
			h = mix(h+uint64(s.offset), s.read(after))
		}
		for _, offset := range l.texts {
			h = mixText(h, offset, *text(after, offset))
		}
		return h
	}
	for i := range l.blocks {
		if b := &l.blocks[i]; b.read(before) != b.read(after) || wordSize < 8 {
			for _, s := range b.numbers {
				if n := s.read(after); n != s.read(before) {
					h = mix(h+uint64(s.offset), n)
				}
			}
		}
	}
	for _, offset := range l.texts {
		if t := *text(after, offset); !sameText(t, *text(before, offset)) {
			h = mixText(h, offset, t)
		}
	}
	return h
}

func (b *block) read(m *Meta) uintptr { return *(*uintptr)(address(m, b.offset)) }

func mixText(h uint64, offset uintptr, t string) uint64 {
	sum := uint64(offset)
	for i := range len(t) {
		sum = sum*131 + uint64(t[i])
	}
	return mix(h, sum)
}

// sameText is ==, without a call in the usual case that both are the very same string.
func sameText(a, b string) bool {
	return len(a) == len(b) && (unsafe.StringData(a) == unsafe.StringData(b) || a == b)
}

func (l *leaves) differs(a, b *Meta) bool {
	for _, s := range l.numbers {
		if s.read(a) != s.read(b) {
			return true
		}
	}
	for _, offset := range l.texts {
		if !sameText(*text(a, offset), *text(b, offset)) {
			return true
		}
	}
	return false
}

// surelySame compares the words that hold a field, which is quicker than comparing its leaves.
func (f *field) surelySame(a, b *Meta) bool {
	for at := f.offset &^ (wordSize - 1); at < f.end; at += wordSize {
		if *(*uintptr)(address(a, at)) != *(*uintptr)(address(b, at)) {
			return false
		}
	}
	return true
}

// merge is a JSON merge patch: it gives target the fields that differ between
// base and changed. Annotations merge key by key.
func (l *layout) merge(target, base, changed *Meta) {
	for i := range l.fields {
		f := &l.fields[i]
		switch {
		case f.surelySame(base, changed), !f.leaves.differs(base, changed):
		case f.path == annotationsPath:
			for _, key := range base.Annotations.Differences(changed.Annotations) {
				target.Annotations = target.Annotations.With(key, changed.Annotations.Get(key))
			}
		default:
			for _, s := range f.leaves.numbers {
				copy(s.bytes(target), s.bytes(changed))
			}
			for _, offset := range f.leaves.texts {
				*text(target, offset) = strings.Clone(*text(changed, offset))
			}
		}
	}
}

// describe lists the fields that differ, as "Spec.Replicas 3 → 2".
func (l *layout) describe(before, after *Meta) string {
	var changes []string
	for _, f := range l.fields {
		if !f.leaves.differs(before, after) || f.path == "Generation" || f.path == "DeletedAt" {
			continue
		}
		from, to := reflect.NewAt(f.typ, address(before, f.offset)).Elem(), reflect.NewAt(f.typ, address(after, f.offset)).Elem()
		switch {
		case f.typ == reflect.TypeFor[Map]():
			was, is := *(*Map)(address(before, f.offset)), *(*Map)(address(after, f.offset))
			for _, key := range was.Differences(is) {
				changes = append(changes, fmt.Sprintf("%s %q → %q", key, was.Get(key), is.Get(key)))
			}
		case f.typ.Kind() == reflect.Struct && !f.typ.Implements(stringerType):
			changes = append(changes, f.path+" changed")
		case f.typ.Kind() == reflect.String:
			changes = append(changes, fmt.Sprintf("%s %q → %q", f.path, from, to))
		default:
			changes = append(changes, fmt.Sprintf("%s %v → %v", f.path, from, to))
		}
	}
	// A reader may see only the beginning, and the spec says most about a write.
	isSpec := func(change string) bool { return strings.HasPrefix(change, "Spec.") }
	rest := slices.DeleteFunc(slices.Clone(changes), isSpec)
	changes = slices.DeleteFunc(changes, func(change string) bool { return !isSpec(change) })
	return strings.Join(append(changes, rest...), ", ")
}

const wordSize = unsafe.Sizeof(uintptr(0))
