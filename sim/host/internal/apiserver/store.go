package apiserver

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// An object is one state of an API object, in one version. Its content never changes, so states share parts.
type object struct {
	unstructured.Unstructured
	version *version
	key     types.NamespacedName
	labels  labels.Set
	owners  []metav1.OwnerReference

	// These are filled when first needed.
	encoded   []byte
	typed     runtime.Object
	converted map[*version]*object
}

func newObject(v *version, content jsonmap.Map) *object {
	o := &object{Unstructured: unstructured.Unstructured{Object: content}, version: v}
	o.key = types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
	o.labels, o.owners = o.GetLabels(), o.GetOwnerReferences()
	return o
}

func metadataOf(content jsonmap.Map) jsonmap.Map { return jsonmap.At[jsonmap.Map](content, "metadata") }

// access gives the getters and setters of metadata.
func access(content jsonmap.Map) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: content}
}

func (o *object) deleting() bool { return metadataOf(o.Object)["deletionTimestamp"] != nil }

func (s *Server) json(o *object) []byte {
	if o.encoded == nil {
		o.encoded = s.encoder.Encode(o.Object)
	}
	return o.encoded
}

func (o *object) partial() jsonmap.Map {
	return jsonmap.Map{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o.Object["metadata"]}
}

// shallowCopy copies enough for top-level fields, and those of metadata, to be replaced.
func shallowCopy(content jsonmap.Map) jsonmap.Map {
	content = maps.Clone(content)
	content["metadata"] = maps.Clone(metadataOf(content))
	return content
}

// deepCopy copies all but managedFields, which are large and only ever replaced whole.
func deepCopy(content jsonmap.Map) jsonmap.Map {
	copied := shallowCopy(content)
	delete(metadataOf(copied), "managedFields")
	copied = runtime.DeepCopyJSON(copied)
	jsonmap.CopyKey(metadataOf(copied), metadataOf(content), "managedFields")
	return copied
}

// A table holds the objects of one resource, in the storage version.
type table struct {
	objects  map[types.NamespacedName]*object
	watchers []*watcher
	// history has every change after the revision forgotten.
	history   []change
	forgotten uint64
}

// A change is one write. For a removal, current is the last state with the removal's resourceVersion.
type change struct {
	event             watch.EventType
	revision          uint64
	previous, current *object
}

// historyLength is how many changes of a resource, at least, a watch or a paged list can look back over.
const historyLength = 256

func (s *Server) table(r *resource) *table {
	t := s.tables[r]
	if t == nil {
		t = &table{objects: map[types.NamespacedName]*object{}}
		s.tables[r] = t
	}
	return t
}

func (s *Server) find(c *call) (*object, error) {
	o := s.table(c.resource).objects[c.key()]
	if o == nil {
		return nil, apierrors.NewNotFound(c.name, c.Name)
	}
	return o, nil
}

// inNamespace returns the objects of a namespace, or of all for "", in the order of etcd's keys.
func inNamespace(objects map[types.NamespacedName]*object, namespace string) []*object {
	var found []*object
	for key, o := range objects {
		if namespace == "" || key.Namespace == namespace {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return compareKeys(a.key, b.key) })
	return found
}

func compareKeys(a, b types.NamespacedName) int {
	if a.Namespace == b.Namespace {
		return cmp.Compare(a.Name, b.Name)
	}
	return strings.Compare(a.Namespace+"/", b.Namespace+"/")
}

// commit stores content, which is in the storage version and becomes the server's, and tells everyone.
func (s *Server) commit(c *call, event watch.EventType, previous *object, content jsonmap.Map) *object {
	s.revision++
	metadataOf(content)["resourceVersion"] = strconv.FormatUint(s.revision, 10)
	current := newObject(c.storage, content)
	t := s.table(c.resource)
	if event == watch.Deleted {
		delete(t.objects, current.key)
	} else {
		t.objects[current.key] = current
	}
	change := change{event: event, revision: s.revision, previous: previous, current: current}
	if t.history = append(t.history, change); len(t.history) == 2*historyLength {
		t.forgotten = t.history[historyLength-1].revision
		t.history = slices.Delete(t.history, 0, historyLength)
	}
	s.noteGarbage(change)
	for _, w := range slices.Clone(t.watchers) {
		s.notify(w, change)
	}
	s.report(c, change)
	return current
}

func (s *Server) report(c *call, change change) {
	if s.options.OnWrite == nil {
		return
	}
	write := Write{
		Writer: c.Writer, Verb: c.Verb, Subresource: c.Subresource, Type: change.event, Kind: c.storage.kind,
		Namespace: change.current.key.Namespace, Name: change.current.key.Name,
		ResourceVersion: change.revision, JSON: s.json(change.current),
	}
	if change.previous != nil {
		write.Old = &change.previous.Unstructured
	}
	if change.event != watch.Deleted {
		write.New = &change.current.Unstructured
	}
	s.unlocked(func() { s.options.OnWrite(write) })
}

// draw gives random bytes that depend only on the seed, the purpose and how often that purpose has drawn,
// so that a fault in one place does not rename the objects of another.
func (s *Server) draw(purpose string) [sha256.Size]byte {
	s.draws[purpose]++
	return sha256.Sum256(fmt.Appendf(nil, "%d %d %s", s.options.Seed, s.draws[purpose], purpose))
}

func (s *Server) newUID(r *resource, key types.NamespacedName) types.UID {
	b := s.draw("uid " + r.name.String() + " " + key.String())
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16]))
}

func (s *Server) generateName(c *call, prefix string) string {
	const letters, suffixLength, longestPrefix = "bcdfghjklmnpqrstvwxz2456789", 5, 58
	for {
		name := []byte(prefix[:min(len(prefix), longestPrefix)])
		random := s.draw("name " + c.name.String() + " " + c.Namespace + "/" + prefix)
		for _, b := range random[:suffixLength] {
			name = append(name, letters[int(b)%len(letters)])
		}
		if s.table(c.resource).objects[types.NamespacedName{Namespace: c.Namespace, Name: string(name)}] == nil {
			return string(name)
		}
	}
}
