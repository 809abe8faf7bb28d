// Package crdschema prunes, defaults and validates custom resources with the API server's own libraries.
package crdschema

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A Schema is that of one version of a CRD. It is safe for concurrent use, and compiles each part on first use.
type Schema struct {
	structural *structuralschema.Structural
	// hasTransitionRules is whether some CEL rule reads oldSelf, and so can refuse an unchanged value.
	hasTransitionRules bool
	hasEmbedded        bool

	quick         func() *quickCheck
	whole, status func() validation.SchemaValidator
	rules         func() *cel.Validator
	mergeType     func() (typed.ParseableType, error)
}

// New checks that a schema is structural.
func New(source *apiextensionsv1.CustomResourceValidation) (*Schema, error) {
	if source == nil || source.OpenAPIV3Schema == nil {
		return nil, errors.New("schema.openAPIV3Schema is required")
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	if errs := structuralschema.ValidateStructural(field.NewPath("schema", "openAPIV3Schema"), structural); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	s := &Schema{
		structural: structural,
		quick:      sync.OnceValue(func() *quickCheck { return newQuickCheck(structural) }),
		whole:      lazyValidator(props),
		status:     lazyValidator(props.Properties["status"]),
		rules:      sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) }),
		mergeType:  sync.OnceValues(func() (typed.ParseableType, error) { return newMergeType(structural) }),
	}
	visitor := structuralschema.Visitor{Structural: func(node *structuralschema.Structural) bool {
		s.hasEmbedded = s.hasEmbedded || node.XEmbeddedResource
		for _, rule := range node.XValidations {
			s.hasTransitionRules = s.hasTransitionRules || strings.Contains(rule.Rule, "oldSelf")
		}
		return false
	}}
	visitor.Visit(structural)
	return s, nil
}

func lazyValidator(props apiextensions.JSONSchemaProps) func() validation.SchemaValidator {
	return sync.OnceValue(func() validation.SchemaValidator {
		validator, _, err := validation.NewSchemaValidator(&props)
		if err != nil {
			panic(err) // It fails only on what NewStructural refuses.
		}
		return validator
	})
}

// Prune drops unknown fields, and returns their paths if strict. It leaves the object's own metadata alone.
func (s *Schema) Prune(content jsonmap.Map, strict bool) ([]string, error) {
	unknown := pruning.PruneWithOptions(content, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: strict})
	defaulting.PruneNonNullableNullsWithoutDefaults(content, s.structural)
	if s.hasEmbedded {
		if err := objectmeta.Coerce(nil, content, s.structural, false, false); err != nil {
			return nil, err
		}
	}
	return unknown, nil
}

// Default sets the schema's defaults.
func (s *Schema) Default(content jsonmap.Map) { defaulting.Default(content, s.structural) }

// MergeType tells server-side apply how to merge.
func (s *Schema) MergeType() (typed.ParseableType, error) { return s.mergeType() }

// Validate checks all but the object's own metadata. On a create, old is nil.
func (s *Schema) Validate(content, old jsonmap.Map, statusOnly bool) field.ErrorList {
	// A real server forgives what a write leaves as it was, except in transition rules.
	unchanged := old != nil && jsonmap.EqualExcept(content, old, "metadata")
	var errs field.ErrorList
	if !unchanged {
		errs = s.validateValues(content, old, statusOnly)
	}
	if unchanged && !s.hasTransitionRules || s.rules() == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil,
			"some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	var previous any
	var options []cel.Option
	if old != nil {
		previous, options = old, []cel.Option{cel.WithRatcheting(s.correlate(content, old))}
	}
	broken, _ := s.rules().Validate(context.Background(), nil, s.structural, content, previous, celconfig.RuntimeCELCostBudget, options...)
	return append(errs, broken...)
}

func (s *Schema) validateValues(content, old jsonmap.Map, statusOnly bool) field.ErrorList {
	var errs field.ErrorList
	if !s.quick().passes(content, old) {
		errs = s.validateOpenAPI(content, old, statusOnly)
	}
	if s.hasEmbedded && !statusOnly {
		errs = append(errs, validateEmbedded(nil, content, s.structural, false)...)
	}
	duplicates := listtype.ValidateListSetsAndMaps(nil, s.structural, content)
	if len(duplicates) > 0 && len(listtype.ValidateListSetsAndMaps(nil, s.structural, old)) == 0 {
		errs = append(errs, duplicates...)
	}
	return errs
}

func (s *Schema) validateOpenAPI(content, old jsonmap.Map, statusOnly bool) field.ErrorList {
	switch status, hasStatus := content["status"]; {
	case old == nil:
		return validation.ValidateCustomResource(nil, content, s.whole())
	case !statusOnly:
		return validation.ValidateCustomResourceUpdate(nil, content, old, s.whole(), validation.WithRatcheting(s.correlate(content, old)))
	case hasStatus:
		return validation.ValidateCustomResourceUpdate(field.NewPath("status"), status, old["status"], s.status(),
			validation.WithRatcheting(s.correlate(content, old).Key("status")))
	default:
		return nil
	}
}

func (s *Schema) correlate(content, old jsonmap.Map) *common.CorrelatedObject {
	return common.NewCorrelatedObject(content, old, &model.Structural{Structural: s.structural})
}

// blocksRules reports whether an error breaks what CEL rules take for granted.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}
