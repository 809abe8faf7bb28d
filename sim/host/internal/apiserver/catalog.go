package apiserver

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeversion "k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A resource is a collection of objects of one kind. Servers share it, so it never changes.
type resource struct {
	name       schema.GroupResource
	singular   string
	listKind   string
	namespaced bool
	versions   []*version
	storage    *version
	// definition is nil for a built-in resource.
	definition *definition
}

func (r *resource) custom() bool { return r.definition != nil }

// A version is a resource as one API version shows it.
type version struct {
	*resource
	kind       schema.GroupVersionKind
	apiVersion string
	served     bool
	hasStatus  bool
	// scalePaths is nil without a scale subresource.
	scalePaths *apiextensionsv1.CustomResourceSubresourceScale
	// selectable lists what a field selector may name, beside the name and the namespace.
	selectable []string
	rules      rules
}

// rules are what a version's schema says of its objects, apart from their metadata.
type rules interface {
	// Prune drops unknown fields, and returns their paths if strict.
	Prune(content jsonmap.Map, strict bool) (unknown []string, err error)
	Default(content jsonmap.Map)
	// Validate checks an object. On a create, old is nil.
	Validate(content, old jsonmap.Map, statusOnly bool) field.ErrorList
	// MergeType tells server-side apply how to merge.
	MergeType() (typed.ParseableType, error)
}

// subresources gives the verbs of each subresource, and under "" those of the resource itself.
func (v *version) subresources() map[string][]Verb {
	verbs := map[string][]Verb{"": {Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch}}
	if v.hasStatus {
		verbs[status] = []Verb{Get, Patch, Update}
	}
	if v.scalePaths != nil {
		verbs[scale] = []Verb{Get, Patch, Update}
	}
	switch v.name {
	case pods:
		verbs[eviction] = []Verb{Create}
	case namespaces:
		verbs[""] = []Verb{Create, Delete, Get, List, Patch, Update, Watch}
	}
	return verbs
}

// A catalog is all that a server serves.
type catalog struct {
	// resources is sorted by name.
	resources  []*resource
	byName     map[schema.GroupResource]*resource
	byResource map[schema.GroupVersionResource]*version
	byKind     map[schema.GroupVersionKind]*version
	// groupVersions is sorted by group, and then with the preferred version first.
	groupVersions []schema.GroupVersion
	mapper        meta.RESTMapper
}

func newCatalog(crds []*apiextensionsv1.CustomResourceDefinition) (*catalog, error) {
	c := &catalog{
		resources:  slices.Clone(builtinResources()),
		byName:     map[schema.GroupResource]*resource{},
		byResource: map[schema.GroupVersionResource]*version{},
		byKind:     map[schema.GroupVersionKind]*version{},
	}
	for _, crd := range crds {
		r, err := customResource(crd)
		if err != nil {
			return nil, fmt.Errorf("CRD %s: %w", crd.Name, err)
		}
		if !slices.Contains(c.resources, r) {
			c.resources = append(c.resources, r)
		}
	}
	slices.SortFunc(c.resources, func(a, b *resource) int { return strings.Compare(a.name.String(), b.name.String()) })
	for _, r := range c.resources {
		if err := c.add(r); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(c.groupVersions, func(a, b schema.GroupVersion) int {
		if a.Group != b.Group {
			return strings.Compare(a.Group, b.Group)
		}
		return kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	c.groupVersions = slices.Compact(c.groupVersions)
	c.mapper = c.newMapper()
	return c, nil
}

func (c *catalog) add(r *resource) error {
	if c.byName[r.name] != nil {
		return fmt.Errorf("%s has two different definitions", r.name)
	}
	c.byName[r.name] = r
	for _, v := range r.versions {
		if !v.served {
			continue
		}
		if other := c.byKind[v.kind]; other != nil {
			return fmt.Errorf("%s and %s both have the kind %s", other.name, r.name, v.kind.Kind)
		}
		c.byKind[v.kind] = v
		c.byResource[r.name.WithVersion(v.kind.Version)] = v
		c.groupVersions = append(c.groupVersions, v.kind.GroupVersion())
	}
	return nil
}

func (c *catalog) newMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(c.groupVersions)
	for _, v := range c.byKind {
		scope := meta.RESTScopeRoot
		if v.namespaced {
			scope = meta.RESTScopeNamespace
		}
		groupVersion := v.kind.GroupVersion()
		// client-go's discovery mapper knows list kinds too, and controller-runtime's cache asks for them.
		mapper.Add(groupVersion.WithKind(v.kind.Kind+"List"), scope)
		mapper.AddSpecific(v.kind, groupVersion.WithResource(v.name.Resource), groupVersion.WithResource(v.singular), scope)
	}
	preferring := meta.PriorityRESTMapper{Delegate: mapper}
	for _, groupVersion := range c.groupVersions {
		preferring.ResourcePriority = append(preferring.ResourcePriority, groupVersion.WithResource(meta.AnyResource))
		preferring.KindPriority = append(preferring.KindPriority, groupVersion.WithKind(meta.AnyKind))
	}
	return quickMapper{PriorityRESTMapper: preferring}
}

// quickMapper spares clients, which ask at every call, the ranking of versions when they name one.
type quickMapper struct{ meta.PriorityRESTMapper }

func (m quickMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return m.Delegate.RESTMapping(kind, versions...)
}
