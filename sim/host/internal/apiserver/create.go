package apiserver

import (
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func (s *Server) createFromEdit(c *call, edit edit) (*object, error) {
	content, err := edit(nil)
	if err != nil {
		return nil, err
	}
	if uid := access(content).GetUID(); uid != "" {
		return nil, c.conflict("uid mismatch: the provided object specified UID %s, and no existing object was found", uid)
	}
	access(content).SetResourceVersion("")
	return s.create(c, content)
}

func (s *Server) create(c *call, content jsonmap.Map) (*object, error) {
	if c.name == definitions {
		return nil, unsupported("creating a CRD while it runs: give it %s at the start", access(content).GetName())
	}
	if err := s.checkNamespace(c); err != nil {
		return nil, err
	}
	for _, name := range []string{"uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"} {
		delete(metadataOf(content), name)
	}
	content, err := s.mutate(c, admissionv1.Create, content, nil)
	if err != nil {
		return nil, err
	}
	if err := s.prepareCreate(c, access(content)); err != nil {
		return nil, err
	}
	if err := s.validate(c, admissionv1.Create, content, nil); err != nil {
		return nil, err
	}
	if content, err = s.toStorage(c, content); err != nil {
		return nil, err
	}
	// A real server sets defaults again as it reads, and so restores those of the status.
	c.storage.rules.Default(content)
	if access(content).GetResourceVersion() != "" && !c.dryRun {
		return nil, errResourceVersionOnCreate
	}
	if _, missing := s.find(c); missing == nil {
		return nil, apierrors.NewAlreadyExists(c.name, c.Name)
	}
	if c.dryRun {
		return newObject(c.storage, content), nil
	}
	return s.commit(c, watch.Added, nil, content), nil
}

var errResourceVersionOnCreate = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
	Message: "resourceVersion should not be set on objects to be created",
}}

func (s *Server) checkNamespace(c *call) error {
	if !c.namespaced {
		return nil
	}
	namespace := s.namespace(c.Namespace)
	if namespace == nil {
		return apierrors.NewNotFound(namespaces, c.Namespace)
	}
	if namespace.deleting() {
		err := apierrors.NewForbidden(c.name, c.Name,
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", c.Namespace))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
		return err
	}
	return nil
}

func (s *Server) namespace(name string) *object {
	return s.table(s.catalog.byName[namespaces]).objects[types.NamespacedName{Name: name}]
}

func (s *Server) prepareCreate(c *call, o *unstructured.Unstructured) error {
	if o.GetName() == "" && o.GetGenerateName() != "" {
		o.SetName(s.generateName(c, o.GetGenerateName()))
	}
	c.Name = o.GetName()
	o.SetUID(s.newUID(c.resource, c.key()))
	o.SetCreationTimestamp(metav1.Now())
	if c.countsGenerations() {
		o.SetGeneration(1)
	}
	return c.resetStatus(o.Object)
}
