package apiserver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/crdschema"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A definition is a CRD as an established one looks.
type definition struct {
	*apiextensionsv1.CustomResourceDefinition
	content jsonmap.Map
}

// compiled maps the digest of a CRD to its *resource. A search builds a thousand servers from the same CRDs.
var compiled sync.Map

func customResource(crd *apiextensionsv1.CustomResourceDefinition) (*resource, error) {
	encoded, err := crd.Marshal()
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(encoded)
	cached, ok := compiled.Load(digest)
	if !ok {
		r, err := compile(crd.DeepCopy())
		if err != nil {
			return nil, err
		}
		cached, _ = compiled.LoadOrStore(digest, r)
	}
	r, _ := cached.(*resource)
	return r, nil
}

func compile(crd *apiextensionsv1.CustomResourceDefinition) (*resource, error) {
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	if err := checkDefinition(crd); err != nil {
		return nil, err
	}
	names := crd.Spec.Names
	r := &resource{
		name:     schema.GroupResource{Group: crd.Spec.Group, Resource: names.Plural},
		singular: names.Singular, listKind: names.ListKind,
		namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
	}
	for _, source := range crd.Spec.Versions {
		rules, err := crdschema.New(source.Schema)
		if err != nil {
			return nil, fmt.Errorf("version %s: %w", source.Name, err)
		}
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: source.Name, Kind: names.Kind}
		v := &version{resource: r, kind: kind, apiVersion: kind.GroupVersion().String(), served: source.Served, rules: rules}
		if source.Subresources != nil {
			v.hasStatus, v.scalePaths = source.Subresources.Status != nil, source.Subresources.Scale
		}
		for _, selectable := range source.SelectableFields {
			v.selectable = append(v.selectable, strings.TrimPrefix(selectable.JSONPath, "."))
		}
		if r.versions = append(r.versions, v); source.Storage {
			r.storage = v
		}
	}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd.Status.AcceptedNames = names
	crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, Reason: "NoConflicts"},
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue, Reason: "InitialNamesAccepted"},
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	r.definition = &definition{CustomResourceDefinition: crd, content: content}
	return r, err
}

func checkDefinition(crd *apiextensionsv1.CustomResourceDefinition) error {
	storageVersions := 0
	for _, v := range crd.Spec.Versions {
		if v.Storage {
			storageVersions++
		}
	}
	switch spec := crd.Spec; {
	case spec.Group == "" || spec.Names.Plural == "" || spec.Names.Kind == "":
		return errors.New("spec.group, spec.names.plural and spec.names.kind are required")
	case crd.Name != spec.Names.Plural+"."+spec.Group:
		return fmt.Errorf("its name must be %s.%s", spec.Names.Plural, spec.Group)
	case spec.Scope != apiextensionsv1.NamespaceScoped && spec.Scope != apiextensionsv1.ClusterScoped:
		return fmt.Errorf("spec.scope is %q, and must be Namespaced or Cluster", spec.Scope)
	case storageVersions != 1:
		return fmt.Errorf("it has %d storage versions, and must have one", storageVersions)
	case spec.PreserveUnknownFields:
		return errors.New("spec.preserveUnknownFields must be false: set x-kubernetes-preserve-unknown-fields in the schema")
	}
	return nil
}

func (s *Server) storeCRDs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &call{version: s.catalog.byName[definitions].storage}
	for _, r := range s.catalog.resources {
		if r.custom() {
			crd := access(shallowCopy(r.definition.content))
			crd.SetUID(s.newUID(r, c.key()))
			crd.SetGeneration(1)
			crd.SetCreationTimestamp(metav1.NewTime(time.Now()))
			s.commit(c, watch.Added, nil, crd.Object)
		}
	}
}
