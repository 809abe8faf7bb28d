package apiserver

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func sameMetadata(a, b jsonmap.Map) bool {
	return b != nil && jsonmap.EqualExcept(metadataOf(a), metadataOf(b), "managedFields")
}

// lightMetadata gives the metadata without managedFields, which are slow to convert.
func lightMetadata(content jsonmap.Map) jsonmap.Map {
	metadata := maps.Clone(metadataOf(content))
	delete(metadata, "managedFields")
	return metadata
}

// coerceMetadata makes metadata what an ObjectMeta can hold.
func coerceMetadata(content jsonmap.Map) error {
	if _, ok := content["metadata"].(jsonmap.Map); !ok && content["metadata"] != nil {
		return field.TypeInvalid(field.NewPath("metadata"), content["metadata"], "must be an object")
	}
	var typed metav1.ObjectMeta
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(lightMetadata(content), &typed); err != nil {
		return field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())
	}
	coerced, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return err
	}
	jsonmap.CopyKey(coerced, metadataOf(content), "managedFields")
	content["metadata"] = coerced
	return nil
}

func (v *version) validateMetadata(content, old jsonmap.Map) field.ErrorList {
	if sameMetadata(content, old) {
		return nil
	}
	at, current := field.NewPath("metadata"), access(jsonmap.Map{"metadata": lightMetadata(content)})
	errs := validation.ValidateObjectMetaAccessor(current, v.namespaced, v.nameRule(), at)
	if old != nil && len(errs) == 0 {
		errs = validation.ValidateObjectMetaAccessorUpdate(current, access(jsonmap.Map{"metadata": lightMetadata(old)}), at)
	}
	return errs
}

func (v *version) nameRule() validation.ValidateNameFunc {
	switch {
	case v.is(withFreeNames):
		return path.ValidatePathSegmentName
	case v.name == namespaces, v.is([]string{"StatefulSet"}):
		return validation.NameIsDNSLabel
	case v.is([]string{"Service"}):
		return validation.NameIsDNS1035Label
	default:
		return validation.NameIsDNSSubdomain
	}
}

func (o *object) hasFinalizer(name string) bool {
	return slices.Contains(jsonmap.At[[]any](o.Object, "metadata", "finalizers"), any(name))
}
