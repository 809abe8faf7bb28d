package apiserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// The subresources that are served.
const (
	status   = "status"
	scale    = "scale"
	eviction = "eviction"
	finalize = "finalize"
)

const maxBodyBytes = 3 << 20

// A call is a request for something that is served.
type call struct {
	Request
	*version
	dryRun bool
}

func (s *Server) newCall(request Request) (*call, error) {
	v := s.catalog.byResource[request.Resource]
	if v == nil {
		return nil, unsupported("%s in %s, which is neither a stable built-in resource nor in a CRD that it was given",
			request.Resource.Resource, request.Resource.GroupVersion())
	}
	c := &call{Request: request, version: v, dryRun: request.DryRun()}
	everywhere := c.Verb == List || c.Verb == Watch
	if c.Namespace != "" && !c.namespaced || c.Namespace == "" && c.namespaced && !everywhere {
		return nil, c.noSuchPath()
	}
	if len(c.Body) > maxBodyBytes {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxBodyBytes))
	}
	if c.dryRun && c.Query.Get("dryRun") != metav1.DryRunAll {
		return nil, apierrors.NewBadRequest(`dryRun must be "All"`)
	}
	return c, c.checkSubresource()
}

func (c *call) checkSubresource() error {
	verbs, served := c.subresources()[c.Subresource]
	switch {
	case c.Verb == Watch && c.Name != "":
		return unsupported("a watch with a name in its path: select metadata.name instead")
	case !served && (c.custom() || c.Subresource == status):
		return c.noSuchPath()
	case !served:
		return unsupported("the subresource %s/%s", c.name.Resource, c.Subresource)
	case !slices.Contains(verbs, c.Verb), c.Verb == Create && c.Subresource == "" && c.Name != "":
		return apierrors.NewMethodNotSupported(c.name, string(c.Verb))
	}
	return nil
}

func (c *call) noSuchPath() error {
	return apierrors.NewGenericServerResponse(http.StatusNotFound, string(c.Verb), c.name, c.Name, "", 0, false)
}

func (c *call) key() types.NamespacedName {
	return types.NamespacedName{Namespace: c.Namespace, Name: c.Name}
}

func (c *call) manager() string {
	program, _, _ := strings.Cut(c.UserAgent, "/")
	return cmp.Or(c.Query.Get("fieldManager"), program, "unknown")
}

func (c *call) invalid(errs ...*field.Error) error {
	// Kubernetes' validators range over maps.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return apierrors.NewInvalid(c.kind.GroupKind(), c.Name, errs)
}

func (c *call) conflict(format string, args ...any) error {
	return apierrors.NewConflict(c.name, c.Name, fmt.Errorf(format, args...))
}

// decodeBody reads JSON, or the protobuf that clients send for built-in kinds unless told otherwise.
func (c *call) decodeBody() (jsonmap.Map, error) {
	switch c.ContentType {
	case runtime.ContentTypeProtobuf:
		typed, kind, err := clientscheme.Codecs.UniversalDeserializer().Decode(c.Body, nil, nil)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		typed.GetObjectKind().SetGroupVersionKind(*kind)
		return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	case runtime.ContentTypeCBOR, string(types.ApplyCBORPatchType):
		return nil, unsupported("bodies of type %s", c.ContentType)
	}
	decode := jsonmap.Decode
	if strings.HasSuffix(c.ContentType, "yaml") {
		decode = jsonmap.DecodeYAML
	}
	content, err := decode(c.Body)
	if err != nil {
		return nil, apierrors.NewBadRequest("the body is not an object: " + err.Error())
	}
	return content, nil
}

// decodeBodyInto reads a body that is not of the resource's own kind.
func decodeBodyInto[T any](c *call) (*T, error) {
	into := new(T)
	if len(c.Body) == 0 {
		return into, nil
	}
	content, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, into); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return into, nil
}

// ownCall is a write that the control plane makes for itself.
func ownCall(writer string, verb Verb, o *object) *call {
	return &call{version: o.version, Request: Request{
		Verb: verb, Namespace: o.key.Namespace, Name: o.key.Name, Writer: writer, UserAgent: "kube-controller-manager",
	}}
}
