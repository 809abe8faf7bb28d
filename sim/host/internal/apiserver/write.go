package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	unknown, err := c.rules.Prune(content, c.Query.Get("fieldValidation") == metav1.FieldValidationStrict)
	if err == nil && len(unknown) > 0 {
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
