// Package ownership keeps managedFields and does server-side apply.
//
// It gives the answers of apimachinery's managedfields package, to which its tests hold it, and merges with
// the same library. It is faster because it looks only at what a write changes.
package ownership

import (
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A Write is one manager's write to an object of one type.
type Write struct {
	Cache                            *Cache
	Type                             typed.ParseableType
	Manager, APIVersion, Subresource string
	// Ignored is the top-level field, if any, that this endpoint does not store.
	Ignored string
	// Convert gives an object, and its type, in another API version. It returns ErrNoVersion if that is gone.
	Convert func(content jsonmap.Map, apiVersion string) (jsonmap.Map, typed.ParseableType, error)
}

// ErrNoVersion says that an entry is of a version that the resource does not have.
var ErrNoVersion = errors.New("no such version")

// unowned are the fields that no manager can own.
var unowned = func() *fieldpath.Set {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"))
	for _, name := range []string{"name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "resourceVersion"} {
		set.Insert(fieldpath.MakePathOrDie("metadata", name))
	}
	return set
}()

// Update sets the managedFields of content, which replaces live. On a create, live is nil.
func (w Write) Update(live, content jsonmap.Map) error {
	entries := w.startingEntries(live, content)
	// A client that clears managedFields has opted out, until the next apply.
	if len(entries) > 0 || live == nil {
		updated, err := w.update(live, content, entries)
		if err != nil {
			// The object does not fit its schema, as validation will say.
			updated, _ = w.Cache.decode(listOf(live))
		}
		entries = updated
	}
	return w.Cache.store(entries, content)
}

// startingEntries are those that the client sent, if it may and they make sense, and otherwise the live ones.
func (w Write) startingEntries(live, content jsonmap.Map) []entry {
	if sent := listOf(content); sent != nil && w.Subresource == "" && !jsonmap.Equal(sent, listOf(live)) {
		if len(sent) == 0 || jsonmap.Equal(sent, []any{jsonmap.Map{}}) {
			return nil
		}
		if entries, err := w.Cache.decode(sent); err == nil {
			return entries
		}
	}
	entries, _ := w.Cache.decode(listOf(live))
	return entries
}

func (w Write) update(live, content jsonmap.Map, entries []entry) ([]entry, error) {
	live, content = withoutEntries(live), withoutEntries(content)
	changes := map[string]*typed.Comparison{}
	own, err := w.compare(w.Type, live, content, true)
	if err != nil {
		return nil, err
	}
	changes[w.APIVersion] = own
	gained := own.Modified.Union(own.Added).Difference(unowned)
	var mine *entry
	if !gained.Empty() {
		mine = w.entryOf(&entries, metav1.ManagedFieldsOperationUpdate)
		mine.time = now()
	}
	for i, e := range entries {
		if changes[e.apiVersion] == nil {
			if changes[e.apiVersion], err = w.compareIn(e.apiVersion, live, content); errors.Is(err, ErrNoVersion) {
				entries[i].setFields(fieldpath.NewSet())
				continue
			} else if err != nil {
				return nil, err
			}
		}
		change := changes[e.apiVersion]
		if &entries[i] == mine {
			mine.setFields(with(without(e.fields, change.Removed), gained))
		} else {
			entries[i].setFields(without(without(without(e.fields, change.Removed), change.Modified), change.Added))
		}
	}
	return entries, nil
}

// with is a union, and without a difference. Both return the same set if it does not change, as is usual.
func with(set, more *fieldpath.Set) *fieldpath.Set {
	if more.Difference(set).Empty() {
		return set
	}
	return set.Union(more)
}

func without(set, lost *fieldpath.Set) *fieldpath.Set {
	if lost.Empty() || set.Intersection(lost).Empty() {
		return set
	}
	return set.Difference(lost)
}

func (w Write) compareIn(apiVersion string, live, content jsonmap.Map) (*typed.Comparison, error) {
	content, mergeType, err := w.Convert(content, apiVersion)
	if err != nil {
		return nil, err
	}
	if live != nil {
		if live, _, err = w.Convert(live, apiVersion); err != nil {
			return nil, err
		}
	}
	return w.compare(mergeType, live, content, false)
}

func (w Write) compare(mergeType typed.ParseableType, live, content jsonmap.Map, ignore bool) (*typed.Comparison, error) {
	before, after := differences(mergeType.Schema, mergeType.TypeRef, live, content)
	comparison, err := asTyped(mergeType, before).Compare(asTyped(mergeType, after))
	if err == nil && ignore && w.Ignored != "" {
		comparison = comparison.ExcludeFields(fieldpath.NewSet(fieldpath.MakePathOrDie(w.Ignored)))
	}
	return comparison, err
}

// entryOf finds this write's entry, or adds it.
func (w Write) entryOf(entries *[]entry, operation metav1.ManagedFieldsOperationType) *entry {
	mine := entry{manager: w.Manager, operation: operation, apiVersion: w.APIVersion, subresource: w.Subresource}
	i := slices.IndexFunc(*entries, func(e entry) bool { return e.id() == mine.id() })
	if i < 0 {
		mine.fields = fieldpath.NewSet()
		i, *entries = len(*entries), append(*entries, mine)
	}
	return &(*entries)[i]
}

func asTyped(mergeType typed.ParseableType, content any) *typed.TypedValue {
	//nolint:staticcheck // AsTyped would walk the whole object once more at each write.
	return typed.AsTypedUnvalidated(value.NewValueInterface(content), mergeType.Schema, mergeType.TypeRef)
}

func withoutEntries(content jsonmap.Map) jsonmap.Map {
	if listOf(content) == nil {
		return content
	}
	metadata := maps.Clone(jsonmap.At[jsonmap.Map](content, "metadata"))
	delete(metadata, "managedFields")
	content = maps.Clone(content)
	content["metadata"] = metadata
	return content
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
