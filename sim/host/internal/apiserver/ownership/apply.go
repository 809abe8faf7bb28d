package ownership

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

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
	// What this endpoint ignores is often most of the object, and the merge need not see it.
	relevant := maps.Clone(withoutEntries(live))
	_, touchesIgnored := configuration[w.Ignored]
	setAside := !touchesIgnored && !slices.ContainsFunc(entries, func(e entry) bool { return e.apiVersion != w.APIVersion })
	if setAside {
		delete(relevant, w.Ignored)
	}
	merged, entries, err := w.merge(relevant, wanted, entries, force)
	if err != nil {
		return nil, err
	}
	if setAside {
		jsonmap.CopyKey(merged, live, w.Ignored)
	}
	content := runtime.DeepCopyJSON(merged)
	if jsonmap.At[jsonmap.Map](content, "metadata") == nil {
		content["metadata"] = jsonmap.Map{}
	}
	return content, w.Cache.store(entries, content)
}

func (w Write) merge(live jsonmap.Map, wanted *typed.TypedValue, entries []entry, force bool) (jsonmap.Map, []entry, error) {
	managers := fieldpath.ManagedFields{}
	for _, e := range entries {
		applied := e.operation == metav1.ManagedFieldsOperationApply
		managers[e.id()] = fieldpath.NewVersionedSet(e.fields, fieldpath.APIVersion(e.apiVersion), applied)
	}
	mine := w.entryOf(&entries, metav1.ManagedFieldsOperationApply)
	// Looking for fields to remove is half of the work, and is needless if the manager gives up none.
	if kept, err := wanted.ToFieldSet(); err == nil && mine.apiVersion == w.APIVersion && mine.fields.Difference(kept).Empty() {
		delete(managers, mine.id())
	}
	merged, managers, err := w.updater().Apply(asTyped(w.Type, live), wanted, fieldpath.APIVersion(w.APIVersion), managers, mine.id(), force)
	if conflicts, ok := errors.AsType[merge.Conflicts](err); ok {
		return nil, nil, conflictError(conflicts, entries)
	} else if err != nil {
		return nil, nil, err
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
	return live, entries, nil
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
