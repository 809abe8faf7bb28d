package crdschema

import (
	"context"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// objectmeta.Validate has one of these signatures: the first in v0.35, and the second in v0.37.
type (
	validator            = func(*field.Path, any, *structural.Structural, bool) field.ErrorList
	validatorWithContext = func(context.Context, *field.Path, any, *structural.Structural, bool) field.ErrorList
)

// validateEmbedded checks the metadata of the resources that are embedded in an object.
var validateEmbedded = withoutContext(objectmeta.Validate)

func withoutContext[F validator | validatorWithContext](validate F) validator {
	newer, ok := any(validate).(validatorWithContext)
	if !ok {
		return any(validate).(validator)
	}
	return func(path *field.Path, object any, schema *structural.Structural, includeRoot bool) field.ErrorList {
		return newer(context.Background(), path, object, schema, includeRoot)
	}
}
