package ownership_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/ownership"
)

const everyKindOfField = `types:
- name: root
  map:
    fields:
    - {name: apiVersion, type: {scalar: string}}
    - {name: kind, type: {scalar: string}}
    - name: metadata
      type: {map: {elementType: {scalar: string}, fields: [{name: managedFields, type: {namedType: anything}}]}}
    - {name: spec, type: {namedType: part}}
    - {name: status, type: {namedType: part}}
- name: anything
  scalar: untyped
  list: {elementType: {namedType: anything}, elementRelationship: atomic}
  map: {elementType: {namedType: anything}, elementRelationship: atomic}
- name: part
  map:
    fields:
    - {name: scalar, type: {scalar: numeric}}
    - {name: map, type: {map: {elementType: {scalar: numeric}}}}
    - {name: atomicMap, type: {map: {elementType: {scalar: numeric}, elementRelationship: atomic}}}
    - {name: atomicList, type: {list: {elementType: {scalar: string}, elementRelationship: atomic}}}
    - {name: set, type: {list: {elementType: {scalar: string}, elementRelationship: associative}}}
    - name: keyed
      type:
        list:
          elementRelationship: associative
          keys: [name]
          elementType: {map: {fields: [{name: name, type: {scalar: string}}, {name: value, type: {scalar: numeric}}]}}
`

func randomPart(r *rand.Rand) jsonmap.Map {
	numbers, words, keyed := jsonmap.Map{}, []any{}, []any{}
	for _, name := range []string{"a", "b", "c"} {
		if r.IntN(3) > 0 {
			numbers[name], words = r.Int64N(2), append(words, name)
			keyed = append(keyed, jsonmap.Map{"name": name, "value": r.Int64N(2)})
		}
	}
	part := jsonmap.Map{"scalar": r.Int64N(2), "map": numbers, "atomicMap": numbers, "atomicList": words, "set": words, "keyed": keyed}
	for _, name := range []string{"scalar", "map", "atomicMap", "atomicList", "set", "keyed"} {
		if r.IntN(2) == 0 {
			delete(part, name)
		}
	}
	return runtime.DeepCopyJSON(part)
}

// plain is all that Kubernetes' field manager needs for versions that differ only in name.
type plain struct {
	runtime.ObjectConvertor
	mergeType typed.ParseableType
}

func (plain) Default(runtime.Object) {}

func (plain) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return o, nil
}

func (plain) ConvertToVersion(in runtime.Object, to runtime.GroupVersioner) (runtime.Object, error) {
	out := in.DeepCopyObject()
	kind, _ := to.KindForGroupVersionKinds([]schema.GroupVersionKind{in.GetObjectKind().GroupVersionKind()})
	out.GetObjectKind().SetGroupVersionKind(kind)
	return out, nil
}

func (p plain) ObjectToTyped(o runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return p.mergeType.FromUnstructured(o.(*unstructured.Unstructured).Object, options...)
}

func (plain) TypedToObject(v *typed.TypedValue) (runtime.Object, error) {
	return &unstructured.Unstructured{Object: v.AsValue().Unstructured().(jsonmap.Map)}, nil
}

func (p plain) convert(content jsonmap.Map, apiVersion string) (jsonmap.Map, typed.ParseableType, error) {
	content = runtime.DeepCopyJSON(content)
	content["apiVersion"] = apiVersion
	return content, p.mergeType, nil
}

func TestAgreesWithKubernetesFieldManager(t *testing.T) {
	parser, err := typed.NewParser(everyKindOfField)
	require.NoError(t, err)
	p := plain{mergeType: parser.Type("root")}
	synctest.Test(t, func(t *testing.T) {
		conflicts := 0
		for seed := range uint64(100) {
			r := rand.New(rand.NewPCG(seed, 0))
			cache := &ownership.Cache{}
			var live jsonmap.Map
			for step := range 8 {
				time.Sleep(time.Duration(r.IntN(2)) * time.Second)
				kind := schema.GroupVersionKind{Group: "example.com", Version: []string{"v1", "v1", "v1", "v2"}[r.IntN(4)], Kind: "Thing"}
				w := ownership.Write{
					Cache: cache, Type: p.mergeType, Convert: p.convert,
					Manager: fmt.Sprint("manager", r.IntN(3)), APIVersion: kind.GroupVersion().String(), Ignored: "status",
				}
				if live != nil {
					if live["apiVersion"] = w.APIVersion; r.IntN(3) == 0 {
						w.Subresource, w.Ignored = "status", "spec"
					}
				}
				sent := jsonmap.Map{
					"apiVersion": w.APIVersion, "kind": kind.Kind, "metadata": jsonmap.Map{"name": "a", "uid": "1"},
					"spec": randomPart(r), "status": randomPart(r),
				}
				if r.IntN(2) == 0 {
					delete(sent, w.Ignored)
				}
				applies, force := r.IntN(2) == 0, r.IntN(2) == 0
				want, wantErr := reference(t, p, w, kind, live, sent, applies, force)
				got := sent
				if applies {
					got, err = w.Apply(live, sent, force)
				} else {
					err = w.Update(live, sent)
				}
				if wantErr != nil {
					require.True(t, apierrors.IsConflict(wantErr) && apierrors.IsConflict(err), "%v, %v", wantErr, err)
					require.ElementsMatch(t, conflictingFields(wantErr), conflictingFields(err))
					conflicts++
					continue
				}
				require.NoError(t, err)
				require.Equal(t, want, got, "seed %d, step %d, applies %v", seed, step, applies)
				live = got
			}
		}
		require.Greater(t, conflicts, 20)
	})
}

func reference(t *testing.T, p plain, w ownership.Write, kind schema.GroupVersionKind, live, sent jsonmap.Map, applies, force bool) (jsonmap.Map, error) {
	ignored := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{
		fieldpath.APIVersion(w.APIVersion): fieldpath.NewSet(fieldpath.MakePathOrDie(w.Ignored)),
	})
	manager, err := managedfields.NewDefaultCRDFieldManager(p, p, p, p, kind, kind.GroupVersion(), w.Subresource, ignored)
	require.NoError(t, err)
	before, _ := p.New(kind)
	if live != nil {
		before = &unstructured.Unstructured{Object: runtime.DeepCopyJSON(live)}
	}
	var after runtime.Object = &unstructured.Unstructured{Object: runtime.DeepCopyJSON(sent)}
	if applies {
		after, err = manager.Apply(before, after, w.Manager, force)
	} else {
		after, err = manager.Update(before, after, w.Manager)
	}
	if err != nil {
		return nil, err
	}
	return after.(*unstructured.Unstructured).Object, nil
}

func conflictingFields(err error) (fields []string) {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	for _, cause := range status.ErrStatus.Details.Causes {
		fields = append(fields, cause.Field)
	}
	return fields
}
