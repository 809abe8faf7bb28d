package kube

import (
	"context"
	"slices"
	"unsafe"
)

// A Bookmark remembers a controller's last list, so that the next can return only what differs.
// The zero value stands for an empty list. Use each for one kind and one scope, and for either
// the cache or the server.
type Bookmark struct {
	journals []*journal // by scope: the one listed, and then those within it; nil until it has a table
	changes  []change   // what the last list returned
}

// ListSince is [Kind.List] for a controller that keeps counts, and so need not visit every object.
// It returns events that lead from the bookmark's list to this one, and moves the bookmark.
// The slice is valid until the bookmark's next use. A call that fails leaves its events to the next.
func (k *Kind[M, S, T]) ListSince(ctx context.Context, scope *Scope, b *Bookmark) ([]Event[Object[M, S, T]], error) {
	c := clientOf(ctx)
	if err := c.beginList(&k.kind, scope); err != nil {
		return nil, err
	}
	return k.typedChanges(b.move(c, &k.kind, scope, c.view)), nil
}

// ListLiveSince is ListSince from the server.
func (k *Kind[M, S, T]) ListLiveSince(ctx context.Context, scope *Scope, b *Bookmark) ([]Event[Object[M, S, T]], error) {
	c := clientOf(ctx)
	if _, err := c.send(&k.kind, List, Key{Scope: scope}); err != nil {
		return nil, err
	}
	return k.typedChanges(b.move(c, &k.kind, scope, live)), nil
}

// Memory returns the T that the running controller keeps for a scope, such as a [Bookmark] and what
// it has counted. It is zero at first, and again after the controller's process restarts.
func Memory[T any](ctx context.Context, scope *Scope) *T {
	c, key := clientOf(ctx), memoryKey{(*T)(nil), scope}
	value, ok := c.memory[key].(*T)
	if !ok {
		if c.memory == nil {
			c.memory = map[memoryKey]any{}
		}
		value = new(T)
		c.memory[key] = value
	}
	return value
}

type memoryKey struct {
	of    any // a nil pointer, for its type
	scope *Scope
}

// A change is an [Event] of any kind.
type change struct{ before, after *Meta }

func (*Kind[M, S, T]) typedChanges(changes []change) []Event[Object[M, S, T]] {
	return unsafe.Slice((*Event[Object[M, S, T]])(unsafe.Pointer(unsafe.SliceData(changes))), len(changes))
}

func (b *Bookmark) move(c *client, k *kind, scope *Scope, view int) []change {
	b.changes = b.changes[:0]
	b.journals = append(b.journals, make([]*journal, 1+len(scope.children)-len(b.journals))...)
	for i, j := range b.journals {
		if j != nil {
			b.changes, j.changes = append(b.changes, j.changes...), j.changes[:0]
			continue
		}
		within := scope
		if i > 0 {
			within = scope.children[i-1]
		}
		if t := within.table(k); t != nil {
			for _, object := range t.seenBy(view) {
				b.changes = append(b.changes, change{nil, object})
			}
			t.journal = &journal{client: c, view: view, limit: shortJournal, next: t.journal}
			b.journals[i] = t.journal
		}
	}
	return b.changes
}

// A journal holds the changes to one view of a table that a bookmark has yet to return.
type journal struct {
	client  *client
	view    int
	changes []change
	limit   int      // the length at which it is next compacted
	next    *journal // of the same table
}

const shortJournal = 64

// record tells the table's journals of a change, and drops those of processes that have stopped.
func (t *table) record(view int, before, after *Meta) {
	for link := &t.journal; *link != nil; {
		j := *link
		if j.client.fenced {
			*link = j.next
			continue
		}
		if j.view == view && before != after {
			if j.changes = append(j.changes, change{before, after}); len(j.changes) >= j.limit {
				j.compact()
			}
		}
		link = &j.next
	}
}

// compact leaves at most one change for each name, so that a bookmark which is seldom used holds little.
func (j *journal) compact() {
	places, kept := map[string]int{}, j.changes[:0]
	for _, c := range j.changes {
		name := either(c.after, c.before).Name
		if i, ok := places[name]; ok {
			kept[i].after = c.after
		} else {
			places[name], kept = len(kept), append(kept, c)
		}
	}
	j.changes = slices.DeleteFunc(kept, func(c change) bool { return c.before == c.after })
	j.limit = shortJournal + 2*len(j.changes)
}
