// Package ownership keeps managedFields and does server-side apply.
//
// It gives the answers of apimachinery's managedfields package, to which its tests hold it, and merges with
// the same library. It is faster because it looks only at what a write changes.
package ownership

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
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

// Apply merges a configuration into live, which is nil if there is no such object yet.
// The result shares only fieldsV1 maps with live.
func (w Write) Apply(live, configuration jsonmap.Map, force bool) (jsonmap.Map, error) {
	if listOf(configuration) != nil {
		return nil, apierrors.NewBadRequest("metadata.managedFields must be nil")
	}
	wanted, err := w.Type.FromUnstructured(configuration)
	if err != nil {
		return nil, fmt.Errorf("failed to create typed patch object: %w", err)
	}
	entries, err := w.entriesBeforeApply(live)
	if err != nil {
		return nil, err
	}
	if live == nil {
		live = jsonmap.Map{"apiVersion": configuration["apiVersion"], "kind": configuration["kind"]}
	}
	live = withoutEntries(live)
	managers := fieldpath.ManagedFields{}
	for _, e := range entries {
		applied := e.operation == metav1.ManagedFieldsOperationApply
		managers[e.id()] = fieldpath.NewVersionedSet(e.fields, fieldpath.APIVersion(e.apiVersion), applied)
	}
	mine := w.entryOf(&entries, metav1.ManagedFieldsOperationApply)
	merged, managers, err := w.updater().Apply(asTyped(w.Type, live), wanted, fieldpath.APIVersion(w.APIVersion), managers, mine.id(), force)
	if conflicts, ok := errors.AsType[merge.Conflicts](err); ok {
		return nil, conflictError(conflicts, entries)
	} else if err != nil {
		return nil, err
	}
	if mine.apiVersion = w.APIVersion; merged != nil {
		mine.time = now()
		live, _ = merged.AsValue().Unstructured().(jsonmap.Map)
	}
	for i, e := range entries {
		fields := fieldpath.NewSet()
		if kept := managers[e.id()]; kept != nil {
			fields = kept.Set()
		}
		if &entries[i] == mine {
			fields = fields.Difference(unowned)
		}
		entries[i].setFields(fields)
	}
	content := runtime.DeepCopyJSON(live)
	if jsonmap.At[jsonmap.Map](content, "metadata") == nil {
		content["metadata"] = jsonmap.Map{}
	}
	return content, w.Cache.store(entries, content)
}

// entriesBeforeApply gives an owner to the fields of an object that has no managedFields.
func (w Write) entriesBeforeApply(live jsonmap.Map) ([]entry, error) {
	if live == nil || len(listOf(live)) > 0 {
		return w.Cache.decode(listOf(live))
	}
	w.Manager = "before-first-apply"
	return w.update(nil, live, nil)
}

func (w Write) updater() *merge.Updater {
	builder := merge.UpdaterBuilder{Converter: converter{w}}
	if w.Ignored != "" {
		ignored := fieldpath.NewExcludeSetFilter(fieldpath.NewSet(fieldpath.MakePathOrDie(w.Ignored)))
		builder.IgnoreFilter = map[fieldpath.APIVersion]fieldpath.Filter{fieldpath.APIVersion(w.APIVersion): ignored}
	}
	return builder.BuildUpdater()
}

type converter struct{ write Write }

func (c converter) Convert(object *typed.TypedValue, version fieldpath.APIVersion) (*typed.TypedValue, error) {
	content, _ := object.AsValue().Unstructured().(jsonmap.Map)
	if content["apiVersion"] == string(version) || content["apiVersion"] == nil {
		return object, nil
	}
	content, mergeType, err := c.write.Convert(content, string(version))
	if err != nil {
		return nil, err
	}
	return asTyped(mergeType, content), nil
}

func (converter) IsMissingVersionError(err error) bool { return errors.Is(err, ErrNoVersion) }

func conflictError(conflicts merge.Conflicts, entries []entry) error {
	var causes []metav1.StatusCause
	for _, conflict := range conflicts {
		e := entries[slices.IndexFunc(entries, func(e entry) bool { return e.id() == conflict.Manager })]
		message := fmt.Sprintf("conflict with %q", e.manager)
		if e.subresource != "" {
			message += fmt.Sprintf(" with subresource %q", e.subresource)
		}
		if e.operation == metav1.ManagedFieldsOperationUpdate {
			message += " using " + e.apiVersion
		}
		causes = append(causes, metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Message: message, Field: conflict.Path.String()})
	}
	slices.SortFunc(causes, func(a, b metav1.StatusCause) int { return strings.Compare(a.Message+a.Field, b.Message+b.Field) })
	lines := make([]string, len(causes))
	for i, cause := range causes {
		lines[i] = cause.Message + ": " + cause.Field
	}
	count := "1 conflict"
	if len(causes) > 1 {
		count = fmt.Sprint(len(causes), " conflicts")
	}
	return apierrors.NewApplyConflict(causes, "Apply failed with "+count+": "+strings.Join(lines, "\n"))
}

func asTyped(mergeType typed.ParseableType, content any) *typed.TypedValue {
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
