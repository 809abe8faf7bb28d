package crdschema

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// objectMeta says how the fields of metadata merge. Those that it does not name are scalars.
const objectMeta = `{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
	"labels": {"type": "object", "additionalProperties": {"type": "string"}},
	"annotations": {"type": "object", "additionalProperties": {"type": "string"}},
	"finalizers": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
	"ownerReferences": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"], "items": {
		"type": "object", "x-kubernetes-map-type": "atomic", "x-kubernetes-preserve-unknown-fields": true,
		"properties": {"uid": {"type": "string"}}}}}}`

func newMergeType(structural *structuralschema.Structural) (typed.ParseableType, error) {
	var metadata spec.Schema
	if err := metadata.UnmarshalJSON([]byte(objectMeta)); err != nil {
		return typed.ParseableType{}, err
	}
	root := structural.ToKubeOpenAPI()
	addMetadata(root, metadata, true)
	converted, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{"root": root}, false)
	if err != nil {
		return typed.ParseableType{}, err
	}
	parser := typed.Parser{Schema: mergeschema.Schema{Types: converted.Types}}
	return parser.Type("root"), nil
}

// addMetadata gives the root, and each embedded resource, the fields that every object has.
func addMetadata(node *spec.Schema, metadata spec.Schema, root bool) {
	for name, child := range node.Properties {
		addMetadata(&child, metadata, false)
		node.Properties[name] = child
	}
	if node.Items != nil && node.Items.Schema != nil {
		addMetadata(node.Items.Schema, metadata, false)
	}
	if node.AdditionalProperties != nil && node.AdditionalProperties.Schema != nil {
		addMetadata(node.AdditionalProperties.Schema, metadata, false)
	}
	if embedded, _ := node.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || root {
		node.SetProperty("apiVersion", *spec.StringProperty())
		node.SetProperty("kind", *spec.StringProperty())
		node.SetProperty("metadata", metadata)
	}
}
