package kube

import (
	"context"
	"slices"
	"unsafe"
)

// A Bookmark remembers a controller's last list, so that the next can return only what differs.
// The zero value stands for an empty list. Use each for one kind and one scope, and for either
// the cache or the server. Do not copy one that has been used. Like a cache, it does not outlast
// its process, so keep it in [Memory] or in a policy that is built anew at each start.
type Bookmark struct {
	journal journal
	scopes  int      // how many of the scope and those within it have been looked at
	pending []*Scope // those that had no table yet
}

// ListSince is [Kind.List] for a controller that keeps counts, and so need not visit every object.
// It returns events that lead from the bookmark's list to this one, and moves the bookmark.
// Read them before any other call or sleep. A call that fails leaves its events to the next.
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

// A change is an [Event] of any kind.
type change struct{ before, after *Meta }

func (*Kind[M, S, T]) typedChanges(changes []change) []Event[Object[M, S, T]] {
	return unsafe.Slice((*Event[Object[M, S, T]])(unsafe.Pointer(unsafe.SliceData(changes))), len(changes))
}

func (b *Bookmark) move(c *client, k *kind, scope *Scope, view int) []change {
	if b.scopes == 0 {
		b.journal = journal{client: c, view: view, limit: shortJournal, changes: make([]change, 0, firstChanges)}
		b.pending, b.scopes = append(make([]*Scope, 0, 1+len(scope.children)), scope), 1
	}
	if b.journal.client != c && b.journal.client.fenced {
		panic("kube: the bookmark is of a process that has stopped; keep it in kube.Memory")
	}
	if b.scopes <= len(scope.children) {
		b.pending, b.scopes = append(b.pending, scope.children[b.scopes-1:]...), 1+len(scope.children)
	}
	for i := 0; i < len(b.pending); {
		if t := b.pending[i].table(k); t != nil {
			b.journal.follow(t)
			b.pending = slices.Delete(b.pending, i, i+1)
		} else {
			i++
		}
	}
	changes := b.journal.changes
	b.journal.changes = changes[:0]
	return changes
}

// A journal holds the changes to one view that a bookmark has yet to return.
type journal struct {
	client  *client
	view    int
	changes []change
	limit   int // the length at which it is next compacted
}

const (
	firstChanges = 8 // the room that a journal starts with
	shortJournal = 64
)

// follow notes a table's objects as new, and has its changes recorded from now on.
func (j *journal) follow(t *table) {
	for _, s := range t.ordered() {
		if object := s.seenBy(j.view); object != nil {
			j.changes = append(j.changes, change{nil, object})
		}
	}
	t.followers = &follower{j, t.followers}
}

// A follower is a link in a table's list of journals.
type follower struct {
	*journal
	next *follower
}

// record tells the table's journals of a change, and drops those of processes that have stopped.
func (t *table) record(view int, before, after *Meta) {
	for link := &t.followers; *link != nil; {
		f := *link
		if f.client.fenced {
			*link = f.next
			continue
		}
		if f.view == view && before != after {
			if f.changes = append(f.changes, change{before, after}); len(f.changes) >= f.limit {
				f.compact()
			}
		}
		link = &f.next
	}
}

// compact leaves at most one change for each key, so that a bookmark which is seldom used holds little.
func (j *journal) compact() {
	places, kept := map[Key]int{}, j.changes[:0]
	for _, c := range j.changes {
		key := either(c.after, c.before).Key
		if i, ok := places[key]; ok {
			kept[i].after = c.after
		} else {
			places[key], kept = len(kept), append(kept, c)
		}
	}
	j.changes = slices.DeleteFunc(kept, func(c change) bool { return c.before == c.after })
	j.limit = shortJournal + 2*len(j.changes)
}
