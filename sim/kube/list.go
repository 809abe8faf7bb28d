package kube

// A snapshot is a table's objects as one view has them. Lists share it until that view changes.
type snapshot struct {
	view    int
	objects []*Meta // nil when out of date
}

// list returns an immutable snapshot, so that a caller may sleep while it iterates.
func (k *kind) list(scope *Scope, view int) []*Meta {
	var objects []*Meta
	if t := scope.table(k); t != nil {
		objects = t.snapshot(view)
	}
	if len(scope.holders(k)) == 0 {
		return objects
	}
	total := len(objects)
	for _, child := range scope.children {
		total += len(k.list(child, view))
	}
	if total == len(objects) {
		return objects
	}
	objects = append(make([]*Meta, 0, total), objects...)
	for _, child := range scope.children {
		objects = append(objects, k.list(child, view)...)
	}
	return objects
}

func (t *table) snapshot(view int) []*Meta {
	i := 0
	for i < len(t.lists) && t.lists[i].view != view {
		i++
	}
	if i == len(t.lists) {
		t.lists = append(t.lists, snapshot{view: view})
	}
	if list := &t.lists[i]; list.objects == nil {
		list.objects = t.seenBy(view)
		t.listBalance += listChecksum(list.objects)
	}
	return t.lists[i].objects
}

func (t *table) dropSnapshot(view int) {
	for i := range t.lists {
		if list := &t.lists[i]; list.view == view && list.objects != nil {
			t.listBalance -= listChecksum(list.objects)
			list.objects = nil
		}
	}
}

// seenBy leaves its result no spare room, so that an append cannot write to what others share.
func (t *table) seenBy(view int) []*Meta {
	slots := t.ordered()
	objects, n := make([]*Meta, len(slots)), 0
	for i := range slots {
		if object := slots[i].seenBy(view); object != nil {
			objects[n] = object
			n++
		}
	}
	return objects[:n:n]
}
