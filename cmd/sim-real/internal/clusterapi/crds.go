package clusterapi

import (
	"fmt"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/common"
	openapi "k8s.io/kube-openapi/pkg/validation/spec"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Cluster API's module has its CRDs only as files, which an installed program cannot reach. It does compile in
// the OpenAPI definitions of the same Go types, so this file makes the CRDs from those. They have every field,
// with its type and how it merges, and no limit on a value. The tests hold them to upstream's files.

var upstreamKinds = []string{"Cluster", "MachineDeployment", "MachineSet", "Machine", "MachineHealthCheck", "MachineDrainRule"}

type jsonSchema = apiextensionsv1.JSONSchemaProps

var anyObject = jsonSchema{Type: "object", XPreserveUnknownFields: new(true)}

// kubernetesTypes are the types of other modules, which upstream's definitions only name.
var kubernetesTypes = map[string]jsonSchema{
	"k8s.io/api/core/v1.NodeSystemInfo":                             anyObject,
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1.JSON": {XPreserveUnknownFields: new(true)},
	"k8s.io/apimachinery/pkg/apis/meta/v1.ObjectMeta":               {Type: "object"},
	"k8s.io/apimachinery/pkg/apis/meta/v1.Time":                     {Type: "string"},
	"k8s.io/apimachinery/pkg/util/intstr.IntOrString":               {XIntOrString: true},
	"k8s.io/apimachinery/pkg/apis/meta/v1.LabelSelector": {
		Type: "object", XPreserveUnknownFields: new(true), XMapType: new("atomic"),
	},
	"k8s.io/apimachinery/pkg/apis/meta/v1.Condition": {Type: "object", Properties: map[string]jsonSchema{
		"type": {Type: "string"}, "status": {Type: "string"}, "reason": {Type: "string"}, "message": {Type: "string"},
		"lastTransitionTime": {Type: "string"}, "observedGeneration": {Type: "integer"},
	}},
}

// crds returns the definitions of Cluster API's kinds and of our provider's.
func crds() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	types := openAPITypes(clusterv1.GetOpenAPIDefinitions(openapi.MustCreateRef))
	all := providerCRDs()
	for _, kind := range upstreamKinds {
		root, err := types.named(reflect.TypeFor[clusterv1.Cluster]().PkgPath() + "." + kind)
		if err != nil {
			return nil, fmt.Errorf("this version of Cluster API is not supported: %w", err)
		}
		crd := newCRD(clusterv1.GroupVersion.WithKind(kind), root)
		if _, ok := root.Properties["status"]; ok {
			crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{
				Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
			}
		}
		all = append(all, crd)
	}
	return all, nil
}

// newCRD defines a namespaced kind that has one version.
func newCRD(kind schema.GroupVersionKind, root jsonSchema) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: pluralOf(kind.Kind) + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind.Kind, ListKind: kind.Kind + "List", Singular: strings.ToLower(kind.Kind), Plural: pluralOf(kind.Kind),
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
			}},
		},
	}
}

// openAPITypes holds definitions by the full names of their Go types.
type openAPITypes map[string]common.OpenAPIDefinition

func (types openAPITypes) named(name string) (jsonSchema, error) {
	if definition, ok := types[name]; ok {
		return types.convert(&definition.Schema)
	}
	if known, ok := kubernetesTypes[name]; ok {
		return known, nil
	}
	return jsonSchema{}, fmt.Errorf("the type %s has no definition", name)
}

// convert puts each type that a schema refers to in its place, as a CRD must.
func (types openAPITypes) convert(from *openapi.Schema) (to jsonSchema, err error) {
	if name := from.Ref.String(); name != "" {
		return types.named(name)
	}
	to.Type = from.Type[0]
	if listType, ok := from.Extensions.GetString("x-kubernetes-list-type"); ok {
		to.XListType = &listType
		to.XListMapKeys, _ = from.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
	}
	switch {
	case from.Items != nil:
		items, err := types.convert(from.Items.Schema)
		to.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}
		return to, err
	case from.AdditionalProperties != nil:
		values, err := types.convert(from.AdditionalProperties.Schema)
		to.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}
		return to, err
	}
	to.Properties = map[string]jsonSchema{}
	for name, property := range from.Properties {
		if to.Properties[name], err = types.convert(&property); err != nil {
			return to, err
		}
	}
	return to, nil
}
