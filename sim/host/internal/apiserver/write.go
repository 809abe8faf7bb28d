package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/ownership"
)

// An edit makes the content that a call asks for, in the call's version, from the live content, which it must
// not change and which is nil if there is none. The result is normalized, and has its managedFields.
type edit func(live jsonmap.Map) (jsonmap.Map, error)

func (s *Server) post(c *call) (Response, error) {
	content, err := c.decodeBody()
	if err != nil {
		return Response{}, err
	}
	if content, err = s.accept(c, content, nil); err != nil {
		return Response{}, err
	}
	created, err := s.create(c, content)
	if err != nil {
		return Response{}, err
	}
	return s.respond(c, http.StatusCreated, created)
}

func (s *Server) put(c *call) (Response, error) {
	return s.answerEdit(c, c.is(createdByUpdate), func(live jsonmap.Map) (jsonmap.Map, error) {
		content, err := c.decodeBody()
		if err != nil {
			return nil, err
		}
		if uid, current := access(content).GetUID(), access(live).GetUID(); uid != "" && uid != current {
			return nil, c.conflict("Precondition failed: UID in precondition: %s, UID in object meta: %s", uid, current)
		}
		return s.accept(c, content, live)
	})
}

func (s *Server) answerEdit(c *call, mayCreate bool, edit edit) (Response, error) {
	code, write := http.StatusOK, s.update
	if _, missing := s.find(c); missing != nil && mayCreate && c.Subresource == "" {
		code, write = http.StatusCreated, s.createFromEdit
	}
	written, err := write(c, edit)
	if err != nil {
		return Response{}, err
	}
	return s.respond(c, code, written)
}

// accept normalizes what a client sent, and records which fields it changes.
func (s *Server) accept(c *call, content, live jsonmap.Map) (jsonmap.Map, error) {
	if err := c.normalize(content, live); err != nil {
		return nil, err
	}
	write, err := s.ownershipOf(c)
	if err != nil {
		return nil, err
	}
	return content, write.Update(live, content)
}

// normalize is what a real server does in decoding an object: it checks its identity, prunes and defaults.
func (c *call) normalize(content, live jsonmap.Map) error {
	setDefault(content, c.apiVersion, "apiVersion")
	setDefault(content, c.kind.Kind, "kind")
	if content["apiVersion"] != c.apiVersion || content["kind"] != c.kind.Kind {
		return apierrors.NewBadRequest(fmt.Sprintf("the object is a %v of %v, and the URL is for a %s of %s",
			content["kind"], content["apiVersion"], c.kind.Kind, c.apiVersion))
	}
	if !sameMetadata(content, live) {
		if err := coerceMetadata(content); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
	}
	o := access(content)
	if name := o.GetName(); c.Name != "" && name != c.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, c.Name))
	}
	if namespace := o.GetNamespace(); c.namespaced && namespace != "" && namespace != c.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	o.SetNamespace(c.Namespace)
	unknown, err := c.rules.Prune(content)
	if err == nil && len(unknown) > 0 && c.Query.Get("fieldValidation") == metav1.FieldValidationStrict {
		slices.Sort(unknown)
		err = fmt.Errorf(`strict decoding error: unknown field "%s"`, strings.Join(unknown, `", unknown field "`))
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: %[3]v", c.kind.Kind, c.kind.Version, err))
	}
	c.rules.Default(content)
	return nil
}

func (s *Server) ownershipOf(c *call) (ownership.Write, error) {
	write := ownership.Write{Cache: &s.fieldSets, Manager: c.manager(), APIVersion: c.apiVersion, Subresource: c.Subresource}
	if c.Subresource == status {
		write.Ignored = "spec"
	} else if c.hasStatus {
		write.Ignored = status
	}
	write.Convert = func(content jsonmap.Map, apiVersion string) (jsonmap.Map, typed.ParseableType, error) {
		i := slices.IndexFunc(c.versions, func(v *version) bool { return v.apiVersion == apiVersion })
		if i < 0 {
			return nil, typed.ParseableType{}, ownership.ErrNoVersion
		}
		mergeType, err := c.versions[i].rules.MergeType()
		if err == nil {
			content, err = s.convert(content, c.versions[i])
		}
		return content, mergeType, err
	}
	var err error
	write.Type, err = c.rules.MergeType()
	return write, err
}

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

func (v *version) countsGenerations() bool { return v.custom() || v.is(withGeneration) }

func (s *Server) validate(c *call, operation admissionv1.Operation, content jsonmap.Map, live *object) error {
	var old jsonmap.Map
	if live != nil {
		old = live.Object
	}
	errs := slices.Concat(c.validateMetadata(content, old), c.rules.Validate(content, old, c.Subresource == status), c.validateScale(content))
	if len(errs) > 0 {
		return c.invalid(errs...)
	}
	return s.approve(c, operation, content, live)
}

// update stores an edit. If the object changes while a webhook runs, it starts again, as a real server does.
func (s *Server) update(c *call, edit edit) (*object, error) {
	for {
		stored, err := s.find(c)
		if err != nil {
			return nil, err
		}
		content, err := s.revise(c, stored, edit)
		if err != nil {
			return nil, err
		}
		if current, _ := s.find(c); current != stored {
			continue
		}
		switch {
		case c.dryRun:
			return newObject(c.storage, content), nil
		case c.released(content):
			// The write that lets an object go is answered, but never stored.
			s.commit(c, watch.Deleted, stored, shallowCopy(stored.Object))
			return newObject(c.storage, content), nil
		case unchanged(content, stored.Object):
			return stored, nil
		case c.name == definitions && !jsonmap.EqualExcept(content, stored.Object, "metadata"):
			return nil, unsupported("changing more than the metadata of the CRD %s while it runs", c.Name)
		default:
			return s.commit(c, watch.Modified, stored, content), nil
		}
	}
}

// revise takes an edit through admission and validation, and gives what is to be stored.
func (s *Server) revise(c *call, stored *object, edit edit) (jsonmap.Map, error) {
	live, err := s.view(stored, c.version)
	if err != nil {
		return nil, err
	}
	content, err := edit(live.Object)
	if err != nil {
		return nil, err
	}
	if content, err = s.mutate(c, admissionv1.Update, content, live); err != nil {
		return nil, err
	}
	if err := c.checkResourceVersion(access(content).GetResourceVersion(), live); err != nil {
		return nil, err
	}
	content = c.prepareUpdate(content, live)
	if err := s.validate(c, admissionv1.Update, content, live); err != nil {
		return nil, err
	}
	return s.toStorage(c, content)
}

func (c *call) checkResourceVersion(sent string, live *object) error {
	if sent == "" && (c.custom() || c.is(needsResourceVersion)) {
		return c.invalid(field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	if sent != "" && sent != live.GetResourceVersion() {
		return c.conflict("the object has been modified; please apply your changes to the latest version and try again")
	}
	return nil
}

// prepareUpdate puts back what this endpoint may not change, and counts the generation.
func (c *call) prepareUpdate(content jsonmap.Map, live *object) jsonmap.Map {
	metadata, old := metadataOf(content), metadataOf(live.Object)
	switch {
	case c.Subresource == status && c.custom():
		sent := content
		content = shallowCopy(live.Object)
		jsonmap.CopyKey(content, sent, status)
		jsonmap.CopyKey(metadataOf(content), metadata, "managedFields")
		return content
	case c.Subresource == status:
		jsonmap.CopyKey(content, live.Object, "spec")
	case c.hasStatus:
		jsonmap.CopyKey(content, live.Object, status)
	}
	if c.name == namespaces {
		jsonmap.CopyKey(content, live.Object, "spec")
	}
	for _, name := range []string{"generation", "resourceVersion", "creationTimestamp"} {
		jsonmap.CopyKey(metadata, old, name)
	}
	if live.deleting() {
		jsonmap.CopyKey(metadata, old, "deletionTimestamp")
	}
	for _, name := range []string{"uid", "deletionGracePeriodSeconds"} {
		if metadata[name] == nil {
			jsonmap.CopyKey(metadata, old, name)
		}
	}
	if c.Subresource != status && c.countsGenerations() {
		// A Deployment's annotations count, because they are copied to its ReplicaSets.
		annotated := c.name == deployments && !jsonmap.Equal(metadata["annotations"], old["annotations"])
		if annotated || !jsonmap.EqualExcept(content, live.Object, "metadata") {
			metadata["generation"] = live.GetGeneration() + 1
		}
	}
	return content
}

func unchanged(content, stored jsonmap.Map) bool {
	return jsonmap.EqualExcept(content, stored, "metadata") && sameMetadata(content, stored) && ownership.SameButForTimes(content, stored)
}
