package crdschema

import (
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A quickCheck passes values that plainly fit their OpenAPI schema, as nearly all do. Kubernetes' validator,
// which is many times slower, judges the rest: so a quickCheck may doubt a good value, but never pass a bad one.
type quickCheck struct {
	schema *structuralschema.Structural
	limits structuralschema.ValueValidation
	// doubtful is whether the schema has something that is left to Kubernetes.
	doubtful          bool
	pattern           *regexp.Regexp
	properties        map[string]*quickCheck
	items, additional *quickCheck
}

// newQuickCheck returns nil, which passes anything, for no schema.
func newQuickCheck(schema *structuralschema.Structural) *quickCheck {
	if schema == nil {
		return nil
	}
	q := &quickCheck{schema: schema, items: newQuickCheck(schema.Items), properties: map[string]*quickCheck{}}
	if schema.ValueValidation != nil {
		q.limits = *schema.ValueValidation
	}
	l := &q.limits
	q.doubtful = len(l.AllOf)+len(l.OneOf) > 0 || l.Not != nil || l.MultipleOf != nil || l.UniqueItems ||
		len(l.AnyOf) > 0 && !isIntOrString(l.AnyOf)
	if l.Pattern != "" {
		var err error
		q.pattern, err = regexp.Compile(l.Pattern)
		q.doubtful = q.doubtful || err != nil
	}
	for name, property := range schema.Properties {
		q.properties[name] = newQuickCheck(&property)
	}
	if additional := schema.AdditionalProperties; additional != nil {
		q.additional = newQuickCheck(additional.Structural)
		q.doubtful = q.doubtful || additional.Structural == nil && !additional.Bool
	}
	return q
}

func isIntOrString(anyOf []structuralschema.NestedValueValidation) bool {
	return len(anyOf) == 2 && anyOf[0].ForbiddenGenerics.Type == "integer" && anyOf[1].ForbiddenGenerics.Type == "string"
}

// passes skips what is as it was in old, since a real server forgives that.
func (q *quickCheck) passes(value, old any) bool {
	if q == nil || old != nil && jsonmap.Equal(value, old) {
		return true
	}
	listed := func(allowed structuralschema.JSON) bool { return jsonmap.Equal(allowed.Object, value) }
	if q.doubtful || len(q.limits.Enum) > 0 && (value == nil || !slices.ContainsFunc(q.limits.Enum, listed)) {
		return false
	}
	switch value := value.(type) {
	case jsonmap.Map:
		previous, _ := old.(jsonmap.Map)
		return q.takes("object") && q.limits.Format == "" && q.passesObject(value, previous)
	case []any:
		previous, _ := old.([]any)
		return q.takes("array") && q.limits.Format == "" && q.passesArray(value, previous)
	case string:
		return (q.schema.XIntOrString || q.takes("string")) && q.passesString(value)
	case int64:
		return (q.schema.XIntOrString || q.takes("integer") || q.takes("number")) && q.passesInteger(value)
	case bool:
		return q.takes("boolean") && q.limits.Format == ""
	default:
		return false
	}
}

func (q *quickCheck) takes(jsonType string) bool {
	return !q.schema.XIntOrString && (q.schema.Type == jsonType || q.schema.Type == "")
}

func (q *quickCheck) passesObject(object, old jsonmap.Map) bool {
	for _, name := range q.limits.Required {
		if _, ok := object[name]; !ok {
			return false
		}
	}
	for name, value := range object {
		check, declared := q.properties[name]
		if !declared {
			check = q.additional
		}
		if !check.passes(value, old[name]) {
			return false
		}
	}
	return between(len(object), q.limits.MinProperties, q.limits.MaxProperties)
}

func (q *quickCheck) passesArray(array, old []any) bool {
	// Only the items of a keyed list have a past.
	keyed := q.schema.XListType != nil && *q.schema.XListType == "map"
	for i, item := range array {
		if unchanged := keyed && i < len(old) && jsonmap.Equal(item, old[i]); !unchanged && !q.items.passes(item, nil) {
			return false
		}
	}
	return between(len(array), q.limits.MinItems, q.limits.MaxItems)
}

func (q *quickCheck) passesString(text string) bool {
	return between(utf8.RuneCountInString(text), q.limits.MinLength, q.limits.MaxLength) &&
		(q.pattern == nil || q.pattern.MatchString(text)) &&
		(q.limits.Format == "" || q.schema.Type == "string" && strfmt.Default.Validates(q.limits.Format, text))
}

func (q *quickCheck) passesInteger(integer int64) bool {
	l, number := &q.limits, float64(integer)
	plain := l.Format == "" || q.schema.Type == "integer" && (l.Format == "int32" || l.Format == "int64")
	return plain && math.Abs(number) <= math.MaxInt32 && isSmallInteger(l.Minimum) && isSmallInteger(l.Maximum) &&
		(l.Minimum == nil || number > *l.Minimum || number == *l.Minimum && !l.ExclusiveMinimum) &&
		(l.Maximum == nil || number < *l.Maximum || number == *l.Maximum && !l.ExclusiveMaximum)
}

func isSmallInteger(bound *float64) bool {
	return bound == nil || *bound == math.Trunc(*bound) && math.Abs(*bound) <= math.MaxInt32
}

func between(count int, least, most *int64) bool {
	return (least == nil || int64(count) >= *least) && (most == nil || int64(count) <= *most)
}
