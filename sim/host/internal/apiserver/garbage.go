package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// The Writers of what kube-controller-manager would do.
const (
	GarbageCollector    = "garbage-collector"
	NamespaceController = "namespace-controller"
)

// An address is where an object is stored.
type address struct {
	resource *resource
	key      types.NamespacedName
}

func (o *object) address() address { return address{o.version.resource, o.key} }

func (s *Server) at(a address) *object { return s.table(a.resource).objects[a.key] }

// A collector knows which objects may need the garbage collector or the namespace controller.
type collector struct {
	queue      []address
	queued     map[address]bool
	dependents map[types.UID]map[address]bool
}

func newCollector() collector {
	return collector{queued: map[address]bool{}, dependents: map[types.UID]map[address]bool{}}
}

func (g *collector) enqueue(o *object) {
	if a := o.address(); !g.queued[a] {
		g.queue, g.queued[a] = append(g.queue, a), true
	}
}

func (g *collector) pop() {
	delete(g.queued, g.queue[0])
	g.queue = g.queue[1:]
}

func (g *collector) index(change change) {
	a := change.current.address()
	if change.previous != nil {
		for _, owner := range change.previous.owners {
			if delete(g.dependents[owner.UID], a); len(g.dependents[owner.UID]) == 0 {
				delete(g.dependents, owner.UID)
			}
		}
	}
	if change.event == watch.Deleted {
		return
	}
	for _, owner := range change.current.owners {
		if g.dependents[owner.UID] == nil {
			g.dependents[owner.UID] = map[address]bool{}
		}
		g.dependents[owner.UID][a] = true
	}
}

// noteGarbage queues the objects whose fate a change may have altered.
func (s *Server) noteGarbage(change change) {
	s.garbage.index(change)
	o := change.current
	if o.deleting() || len(o.owners) > 0 {
		s.garbage.enqueue(o)
	}
	if change.event == watch.Deleted || o.awaitsDependents() {
		for _, dependent := range s.dependents(o) {
			s.garbage.enqueue(dependent)
		}
	}
	if change.previous != nil {
		for _, reference := range change.previous.owners {
			if owner, _ := s.owner(o, reference); owner != nil && owner.deleting() {
				s.garbage.enqueue(owner)
			}
		}
	}
	if namespace := s.namespace(o.key.Namespace); namespace != nil && namespace.deleting() {
		s.garbage.enqueue(namespace)
	}
}

// GarbagePending reports whether CollectGarbage has a write to make. Only a write can make it true.
func (s *Server) GarbagePending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nextChore() != nil
}

// CollectGarbage makes the next write of the garbage collector or the namespace controller, if there is one.
// If a webhook refuses the write, it returns the error, and the work stays pending, behind the rest.
func (s *Server) CollectGarbage() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	chore := s.nextChore()
	if chore == nil {
		return nil
	}
	o := s.at(s.garbage.queue[0])
	s.garbage.pop()
	s.garbage.enqueue(o)
	if err := chore(); err != nil {
		return fmt.Errorf("collecting garbage for %s %s: %w", o.version.kind.Kind, o.key, err)
	}
	return nil
}

// A chore makes one write.
type chore func() error

// nextChore drops from the queue what needs nothing, and returns the chore for its head.
func (s *Server) nextChore() chore {
	for ; len(s.garbage.queue) > 0; s.garbage.pop() {
		o := s.at(s.garbage.queue[0])
		if o == nil {
			continue
		}
		if chore := s.choreFor(o); chore != nil {
			return chore
		}
	}
	return nil
}

func (s *Server) choreFor(o *object) chore {
	switch {
	case !o.deleting():
		return s.followOwners(o)
	case o.hasFinalizer(metav1.FinalizerOrphanDependents):
		if dependents := s.dependents(o); len(dependents) > 0 {
			return s.dropOwners(dependents[0], o.GetUID())
		}
		return s.dropFinalizer(o, metav1.FinalizerOrphanDependents)
	case o.awaitsDependents():
		return s.finishForeground(o)
	case o.version.name == namespaces:
		return s.emptyNamespace(o)
	default:
		return nil
	}
}

func (o *object) awaitsDependents() bool {
	return o.deleting() && o.hasFinalizer(metav1.FinalizerDeleteDependents)
}

func (s *Server) dependents(o *object) []*object {
	addresses := slices.SortedFunc(maps.Keys(s.garbage.dependents[o.GetUID()]), func(a, b address) int {
		return cmp.Or(strings.Compare(a.resource.name.String(), b.resource.name.String()), compareKeys(a.key, b.key))
	})
	objects := make([]*object, len(addresses))
	for i, a := range addresses {
		objects[i] = s.at(a)
	}
	return objects
}

// owner finds what a reference names. The collector never acts on one that it cannot resolve.
func (s *Server) owner(dependent *object, reference metav1.OwnerReference) (owner *object, resolvable bool) {
	v := s.catalog.byKind[schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)]
	if v == nil || v.namespaced && !dependent.version.namespaced {
		return nil, false
	}
	key := types.NamespacedName{Name: reference.Name}
	if v.namespaced {
		key.Namespace = dependent.key.Namespace
	}
	if owner = s.at(address{v.resource, key}); owner == nil || owner.GetUID() != reference.UID {
		return nil, true
	}
	return owner, true
}

// followOwners deletes an object whose owners are all gone or waiting for it. If one remains, it drops the others.
func (s *Server) followOwners(o *object) chore {
	var leaving []types.UID
	awaited := false
	for _, reference := range o.owners {
		owner, resolvable := s.owner(o, reference)
		if !resolvable {
			return nil
		}
		if owner == nil || owner.awaitsDependents() {
			leaving, awaited = append(leaving, reference.UID), awaited || owner != nil
		}
	}
	switch {
	case len(leaving) == 0:
		return nil
	case len(leaving) < len(o.owners):
		return s.dropOwners(o, leaving...)
	case awaited && slices.ContainsFunc(s.dependents(o), (*object).awaitsDependents) && slices.ContainsFunc(o.owners, blocks):
		// The ownership may be a cycle, in which each would wait for the next for ever.
		return s.editMetadata(o, func(edited metav1.Object) {
			owners := edited.GetOwnerReferences()
			for i := range owners {
				owners[i].BlockOwnerDeletion = new(false)
			}
			edited.SetOwnerReferences(owners)
		})
	case awaited && len(s.dependents(o)) > 0:
		return s.deleteAs(GarbageCollector, o, metav1.DeletePropagationForeground)
	case o.hasFinalizer(metav1.FinalizerOrphanDependents):
		return s.deleteAs(GarbageCollector, o, metav1.DeletePropagationOrphan)
	case o.hasFinalizer(metav1.FinalizerDeleteDependents):
		return s.deleteAs(GarbageCollector, o, metav1.DeletePropagationForeground)
	default:
		return s.deleteAs(GarbageCollector, o, metav1.DeletePropagationBackground)
	}
}

func blocks(reference metav1.OwnerReference) bool {
	return reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion
}

// finishForeground lets an owner go once no dependent blocks it.
func (s *Server) finishForeground(o *object) chore {
	for _, dependent := range s.dependents(o) {
		if slices.ContainsFunc(dependent.owners, func(r metav1.OwnerReference) bool { return r.UID == o.GetUID() && blocks(r) }) {
			return nil
		}
	}
	return s.dropFinalizer(o, metav1.FinalizerDeleteDependents)
}

// emptyNamespace deletes what a namespace holds, and then lets it go.
func (s *Server) emptyNamespace(namespace *object) chore {
	empty := true
	for _, r := range s.catalog.resources {
		if t := s.tables[r]; t != nil && r.namespaced {
			for _, o := range inNamespace(t.objects, namespace.key.Name) {
				if empty = false; !o.deleting() {
					return s.deleteAs(NamespaceController, o, metav1.DeletePropagationBackground)
				}
			}
		}
	}
	if !empty || jsonmap.At[any](namespace.Object, "spec", "finalizers") == nil {
		return nil
	}
	return func() error {
		content, event := shallowCopy(namespace.Object), watch.Modified
		if content["spec"] = (jsonmap.Map{}); namespace.version.released(content) {
			event = watch.Deleted
		}
		s.commit(ownCall(NamespaceController, Update, namespace), event, namespace, content)
		return nil
	}
}

func (s *Server) deleteAs(writer string, o *object, policy metav1.DeletionPropagation) chore {
	return func() error {
		_, _, err := s.delete(ownCall(writer, Delete, o), withUID(o.GetUID(), policy))
		return err
	}
}

func (s *Server) dropOwners(o *object, owners ...types.UID) chore {
	return s.editMetadata(o, func(edited metav1.Object) {
		edited.SetOwnerReferences(slices.DeleteFunc(edited.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
			return slices.Contains(owners, r.UID)
		}))
	})
}

func (s *Server) dropFinalizer(o *object, finalizer string) chore {
	return s.editMetadata(o, func(edited metav1.Object) {
		edited.SetFinalizers(slices.DeleteFunc(edited.GetFinalizers(), func(name string) bool { return name == finalizer }))
	})
}

func (s *Server) editMetadata(o *object, change func(metav1.Object)) chore {
	return func() error {
		c := ownCall(GarbageCollector, Patch, o)
		_, err := s.update(c, func(live jsonmap.Map) (jsonmap.Map, error) {
			content := deepCopy(live)
			change(access(content))
			return s.accept(c, content, live)
		})
		return err
	}
}
