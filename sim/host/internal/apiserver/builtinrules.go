package apiserver

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/crdschema"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// builtinRules check a built-in kind's field names and types. Its real defaults and validation are in
// k8s.io/kubernetes, which is not made to be imported; here are the few that controllers commonly lean on.
type builtinRules struct {
	name      schema.GroupResource
	kind      schema.GroupVersionKind
	goType    reflect.Type
	mergeType func() (typed.ParseableType, error)
}

func newBuiltinRules(name schema.GroupResource, kind schema.GroupVersionKind, goType reflect.Type) *builtinRules {
	r := &builtinRules{name: name, kind: kind, goType: goType}
	r.mergeType = sync.OnceValues(r.findMergeType)
	return r
}

func (r *builtinRules) MergeType() (typed.ParseableType, error) { return r.mergeType() }

func (r *builtinRules) findMergeType() (typed.ParseableType, error) {
	if r.name == definitions {
		// Only a CRD's metadata can be written.
		anything, err := crdschema.New(&apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		})
		if err != nil {
			return typed.ParseableType{}, err
		}
		return anything.MergeType()
	}
	empty := access(jsonmap.Map{})
	empty.SetGroupVersionKind(r.kind)
	value, err := applyconfigurations.NewTypeConverter(builtinScheme()).ObjectToTyped(empty)
	if err != nil {
		return typed.ParseableType{}, err
	}
	return typed.ParseableType{Schema: value.Schema(), TypeRef: value.TypeRef()}, nil
}

// Prune passes the object through its Go type, as a real server does.
func (r *builtinRules) Prune(content jsonmap.Map, strict bool) ([]string, error) {
	metadata := content["metadata"]
	delete(content, "metadata")
	defer func() { content["metadata"] = metadata }()
	value := reflect.New(r.goType).Interface()
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, value, strict)
	var unknown []string
	if refusal, ok := runtime.AsStrictDecodingError(err); ok {
		for _, err := range refusal.Errors() {
			unknown = append(unknown, strings.Trim(strings.TrimPrefix(err.Error(), "unknown field "), `"`))
		}
	} else if err != nil {
		return nil, err
	}
	pruned, err := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	clear(content)
	maps.Copy(content, pruned)
	return unknown, err
}

func (r *builtinRules) Default(content jsonmap.Map) {
	switch {
	case r.name == secrets:
		for key, value := range jsonmap.At[jsonmap.Map](content, "stringData") {
			text, _ := value.(string)
			jsonmap.Set(content, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
		delete(content, "stringData")
		setDefault(content, string(corev1.SecretTypeOpaque), "type")
	case r.name == namespaces:
		if name := access(content).GetName(); name != "" {
			jsonmap.Set(content, name, "metadata", "labels", corev1.LabelMetadataName)
		}
		setDefault(content, string(corev1.NamespaceActive), "status", "phase")
	case r.name == pods:
		setDefault(content, int64(corev1.DefaultTerminationGracePeriodSeconds), "spec", "terminationGracePeriodSeconds")
	case slices.Contains(scalable, r.kind.Kind):
		setDefault(content, int64(1), "spec", "replicas")
	}
}

func setDefault(content jsonmap.Map, value any, path ...string) {
	if jsonmap.At[any](content, path...) == nil {
		jsonmap.Set(content, value, path...)
	}
}

// resetStatus gives a new object the status that its kind starts with.
func (v *version) resetStatus(content jsonmap.Map) error {
	if !v.hasStatus || v.name == nodes {
		return nil
	}
	delete(content, status)
	switch {
	case v.custom():
		return nil
	case v.name == namespaces:
		content[status] = jsonmap.Map{"phase": string(corev1.NamespaceActive)}
		jsonmap.Set(content, []any{string(corev1.FinalizerKubernetes)}, "spec", "finalizers")
	case v.is([]string{"Pod", "PersistentVolume", "PersistentVolumeClaim"}):
		content[status] = jsonmap.Map{"phase": "Pending"}
	}
	_, err := v.rules.Prune(content, false)
	return err
}

func (r *builtinRules) Validate(content, old jsonmap.Map, _ bool) field.ErrorList {
	var errs field.ErrorList
	if r.name == configMaps || r.name == secrets {
		errs = validateData(content, old)
	}
	if old == nil {
		return errs
	}
	for _, fixed := range immutableFields[r.kind.Kind] {
		path := strings.Split(fixed, ".")
		was, is := jsonmap.At[any](old, path...), jsonmap.At[any](content, path...)
		if was != nil && !jsonmap.Equal(was, is) {
			errs = append(errs, field.Invalid(field.NewPath(path[0], path[1:]...), is, "field is immutable"))
		}
	}
	return errs
}

// immutableFields cannot change once they are set.
var immutableFields = map[string][]string{
	"Secret": {"type"}, "Node": {"spec.providerID", "spec.podCIDR"}, "Pod": {"spec.nodeName"},
	"Deployment": {"spec.selector"}, "ReplicaSet": {"spec.selector"}, "DaemonSet": {"spec.selector"},
	"StatefulSet": {"spec.selector"}, "RoleBinding": {"roleRef"}, "ClusterRoleBinding": {"roleRef"},
}

func validateData(content, old jsonmap.Map) field.ErrorList {
	var errs field.ErrorList
	for _, name := range []string{"immutable", "data", "binaryData"} {
		if old["immutable"] == true && !jsonmap.Equal(content[name], old[name]) {
			errs = append(errs, field.Forbidden(field.NewPath(name), "field is immutable when `immutable` is set"))
		}
	}
	size := 0
	for _, name := range []string{"data", "binaryData"} {
		for key, value := range jsonmap.At[jsonmap.Map](content, name) {
			for _, problem := range validation.IsConfigMapKey(key) {
				errs = append(errs, field.Invalid(field.NewPath(name).Key(key), key, problem))
			}
			if text, _ := value.(string); name == "data" && content["kind"] == "ConfigMap" {
				size += len(text)
			} else {
				size += base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(text, "=")))
			}
		}
	}
	if size > corev1.MaxSecretSize {
		errs = append(errs, field.TooLong(field.NewPath("data"), "", corev1.MaxSecretSize))
	}
	return errs
}
