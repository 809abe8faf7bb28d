package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// A review is what admission webhooks are asked about.
type review struct {
	*call
	operation admissionv1.Operation
	// content is nil for a delete, and old is nil for a create.
	content jsonmap.Map
	old     *object
	// otherKind is set if the objects are not of the resource's own kind, as a Scale is not.
	otherKind schema.GroupVersionKind
}

func (r *review) labels() []labels.Set {
	var sets []labels.Set
	if r.content != nil {
		sets = append(sets, access(r.content).GetLabels())
	}
	if r.old != nil {
		sets = append(sets, r.old.labels)
	}
	return sets
}

// reviewedElsewhere reports whether webhooks see a Scale or an Eviction, and not the write that it leads to.
func (c *call) reviewedElsewhere() bool { return c.Subresource == scale || c.Subresource == eviction }

// mutate returns content as the mutating webhooks leave it.
func (s *Server) mutate(c *call, operation admissionv1.Operation, content jsonmap.Map, old *object) (jsonmap.Map, error) {
	if c.reviewedElsewhere() {
		return content, nil
	}
	r := review{call: c, operation: operation, content: content, old: old}
	err := s.runPhase(mutating, &r)
	return r.content, err
}

// approve asks the validating webhooks.
func (s *Server) approve(c *call, operation admissionv1.Operation, content jsonmap.Map, old *object) error {
	if c.reviewedElsewhere() {
		return nil
	}
	return s.runPhase(validating, &review{call: c, operation: operation, content: content, old: old})
}

func (s *Server) admitScale(c *call, content, old jsonmap.Map) (jsonmap.Map, error) {
	return s.admitSubresource(c, admissionv1.Update, scaleKind, content, newObject(c.version, old))
}

func (s *Server) admitSubresource(
	c *call, operation admissionv1.Operation, kind schema.GroupVersionKind, content jsonmap.Map, old *object,
) (jsonmap.Map, error) {
	access(content).SetGroupVersionKind(kind)
	r := review{call: c, operation: operation, content: content, old: old, otherKind: kind}
	if err := s.runPhase(mutating, &r); err != nil {
		return nil, err
	}
	return r.content, s.runPhase(validating, &r)
}

func (s *Server) runPhase(p phase, r *review) error {
	hooks, err := s.hooks(p, r.call, r.operation, r.labels)
	if err != nil {
		return err
	}
	lastToChange := 0
	for i, h := range hooks {
		changed, err := s.runHook(p, h, r)
		if err != nil {
			return err
		}
		if changed {
			lastToChange = i
		}
	}
	for _, h := range hooks[:lastToChange] {
		if h.reinvoked {
			if _, err := s.runHook(p, h, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Server) runHook(p phase, h hook, r *review) (changed bool, err error) {
	request, err := s.admissionRequest(h, r)
	if err != nil {
		return false, err
	}
	response, err := s.callAdmission(cmp.Or(r.Context, context.Background()), h.path, request)
	switch {
	case err != nil && h.optional:
		return false, nil
	case err != nil:
		return false, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.name, err))
	case !response.Allowed:
		return false, denial(h, response.Result)
	case p == validating || r.content == nil || len(response.Patch) == 0 || string(response.Patch) == "[]":
		return false, nil
	}
	patched, err := applyJSONPatch(response.Patch, request.Object.Raw)
	if err != nil {
		return false, apierrors.NewInternalError(fmt.Errorf("the patch from webhook %q does not apply: %w", h.name, err))
	}
	if r.otherKind.Empty() {
		if patched, err = s.convert(patched, r.version); err != nil {
			return false, err
		}
		if err := r.normalize(patched, r.content); err != nil {
			return false, err
		}
		// Sharing managedFields again keeps them from being parsed anew.
		if before, after := metadataOf(r.content), metadataOf(patched); jsonmap.Equal(before["managedFields"], after["managedFields"]) {
			jsonmap.CopyKey(after, before, "managedFields")
		}
	}
	changed, r.content = !jsonmap.Equal(patched, r.content), patched
	return changed, nil
}

func (s *Server) admissionRequest(h hook, r *review) (*admissionv1.AdmissionRequest, error) {
	request := &admissionv1.AdmissionRequest{
		UID:       types.UID(fmt.Sprint("admission-", s.revision)),
		Operation: r.operation, Namespace: r.Namespace, Name: cmp.Or(r.Name, access(r.content).GetName()), DryRun: new(r.dryRun),

		Kind:        metav1.GroupVersionKind(cmp.Or(r.otherKind, h.version.kind)),
		Resource:    metav1.GroupVersionResource(r.name.WithVersion(h.version.kind.Version)),
		SubResource: r.Subresource,

		RequestKind:        new(metav1.GroupVersionKind(cmp.Or(r.otherKind, r.kind))),
		RequestResource:    new(metav1.GroupVersionResource(r.name.WithVersion(r.kind.Version))),
		RequestSubResource: r.Subresource,
	}
	request.UserInfo.Username = r.Writer
	content, old := r.content, r.old
	var err error
	if content != nil {
		if r.otherKind.Empty() {
			if content, err = s.convert(content, h.version); err != nil {
				return nil, err
			}
		}
		request.Object.Raw = s.encoder.Encode(content)
	}
	if old != nil {
		if r.otherKind.Empty() {
			if old, err = s.view(old, h.version); err != nil {
				return nil, err
			}
		}
		request.OldObject.Raw = s.json(old)
	}
	return request, nil
}

func (s *Server) callAdmission(ctx context.Context, path string, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	handler, err := s.handler(path)
	if err != nil {
		return nil, err
	}
	exchanged := admissionv1.AdmissionReview{Request: request}
	exchanged.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("AdmissionReview"))
	s.unlocked(func() {
		// controller-runtime's webhooks can be called without the JSON of HTTP.
		if webhook, ok := handler.(*admission.Webhook); ok && webhook.WithContextFunc == nil {
			exchanged.Response = new(webhook.Handle(ctx, admission.Request{AdmissionRequest: *request}).AdmissionResponse)
		} else {
			err = exchange(ctx, handler, path, &exchanged)
		}
	})
	if err == nil && exchanged.Response == nil {
		err = errors.New("the response is missing")
	}
	return exchanged.Response, err
}

func denial(h hook, result *metav1.Status) error {
	status := *cmp.Or(result, &metav1.Status{})
	status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
	status.Message = fmt.Sprintf("admission webhook %q denied the request: %s", h.name, cmp.Or(status.Message, string(status.Reason), "no reason given"))
	return &apierrors.StatusError{ErrStatus: status}
}
