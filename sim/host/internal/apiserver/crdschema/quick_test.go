package crdschema

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func TestQuickCheckPassesOnlyWhatKubernetesPasses(t *testing.T) {
	values := []string{
		`null`, `true`, `-1`, `0`, `1`, `2`, `3`, `1.5`, `3000000000`, `""`, `a`, `ab`, `éé`, `abc`, `"1"`, `"2000-01-01T00:00:00Z"`,
		`[]`, `[a]`, `[a, a]`, `[1]`, `[{k: a}]`, `[{k: a}, {k: abc}]`, `[{k: abc}]`, `[{}]`, `{}`, `{k: a}`, `{k: 1}`, `{k: a, l: b}`, `{k: null}`,
	}
	for _, property := range []string{
		`{type: boolean}`, `{type: string, nullable: true}`, `{type: string, minLength: 1, maxLength: 2}`,
		`{type: string, pattern: "^a+$"}`, `{type: string, enum: [a, ab]}`, `{type: string, format: date-time}`,
		`{type: integer, format: int32}`, `{type: integer, enum: [1, 2]}`, `{type: integer, minimum: 0, maximum: 2}`,
		`{type: integer, minimum: 0, maximum: 2, exclusiveMinimum: true, exclusiveMaximum: true}`, `{type: number, maximum: 2}`,
		`{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "^a$"}`,
		`{x-kubernetes-preserve-unknown-fields: true}`, `{type: array, minItems: 1, maxItems: 1, items: {type: string}}`,
		`{type: array, items: {type: object, properties: {k: {type: string, maxLength: 2}}}}`,
		`{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
			items: {type: object, required: [k], properties: {k: {type: string, maxLength: 2}}}}`,
		`{type: object, minProperties: 1, maxProperties: 1, additionalProperties: {type: string}}`,
		`{type: object, required: [k], properties: {k: {type: string}}}`,
	} {
		var source apiextensionsv1.CustomResourceValidation
		require.NoError(t, yaml.Unmarshal([]byte(`openAPIV3Schema: {type: object, properties: {x: `+property+`}}`), &source))
		s, err := New(&source)
		require.NoError(t, err)
		objects := []jsonmap.Map{nil}
		for _, value := range values {
			object, err := jsonmap.DecodeYAML([]byte("x: " + value))
			require.NoError(t, err)
			objects = append(objects, object)
		}
		passed := 0
		for _, content := range objects[1:] {
			for _, old := range objects {
				if old != nil && slices.ContainsFunc(s.validateOpenAPI(old, nil, false), breaksShape) {
					continue // Kubernetes does not always forgive these. Only a conversion could have stored one.
				}
				if s.quick().passes(content, old) {
					require.Empty(t, s.validateOpenAPI(content, old, false), "%s: %v after %v", property, content, old)
					if old == nil {
						passed++
					}
				}
			}
		}
		require.Positive(t, passed, property)
	}
}

func breaksShape(err *field.Error) bool {
	return err.Type == field.ErrorTypeTypeInvalid || err.Type == field.ErrorTypeRequired
}
