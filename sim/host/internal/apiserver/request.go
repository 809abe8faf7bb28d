package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Verb is what a request asks for, in the words of RBAC.
type Verb string

// The verbs. Discover stands for a GET of any path that names no resource.
const (
	Get              Verb = "get"
	List             Verb = "list"
	Watch            Verb = "watch"
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"
	Discover         Verb = "discover"
)

// Writes reports whether the verb can change what is stored.
func (v Verb) Writes() bool { return v != Get && v != List && v != Watch && v != Discover }

// A Request is one call of the API.
type Request struct {
	Verb     Verb
	Resource schema.GroupVersionResource
	// Kind is for the caller's information, and is empty if the resource is not served.
	Kind schema.GroupVersionKind
	// Name is empty for a create, whose name is in the body.
	Namespace, Name, Subresource string
	Path                         string
	Query                        url.Values
	ContentType                  string
	Body                         []byte
	// MetadataOnly asks for PartialObjectMetadata.
	MetadataOnly bool
	// UserAgent names the field manager, up to its first slash, if the query names none.
	UserAgent string
	// Writer is the caller's to set. It comes back in Write, and webhooks see it as the user's name.
	Writer string
	// Context is the caller's to set, if it wishes. Admission webhooks are called with it.
	Context context.Context
}

// DryRun reports whether the query asks that nothing be stored.
func (r Request) DryRun() bool { return r.Query.Has("dryRun") }

// A Response is an HTTP status and a JSON body, which may be shared: do not change it.
type Response struct {
	Code int
	Body []byte
	// Err is the error that Body reports, or nil. It may be an *Unsupported.
	Err error
}

// Unsupported is the error for what a real server would do and this one cannot. It should fail the test.
type Unsupported struct{ What string }

func (u *Unsupported) Error() string {
	return "the simulated API server does not support " + u.What
}

func unsupported(format string, args ...any) error {
	return &Unsupported{What: fmt.Sprintf(format, args...)}
}

// Failure is the response that reports an error as a Status.
func Failure(err error) Response {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	var known apierrors.APIStatus
	if errors.As(err, &known) {
		status = known.Status()
	} else if _, ok := errors.AsType[*Unsupported](err); ok {
		status.Code = http.StatusNotImplemented
	}
	response := statusResponse(status)
	response.Err = err
	return response
}

func statusResponse(status metav1.Status) Response {
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status) // A Status holds only strings and numbers.
	return Response{Code: int(status.Code), Body: body}
}

// ParseRequest reads an HTTP request, and closes its body. It is safe to call at any time.
func (s *Server) ParseRequest(r *http.Request) (Request, error) {
	request := Request{Path: r.URL.Path, Query: r.URL.Query(), UserAgent: r.UserAgent()}
	request.ContentType, _, _ = strings.Cut(r.Header.Get("Content-Type"), ";")
	request.MetadataOnly = strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
	if r.Body != nil {
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return request, err
		}
		request.Body = body
	}
	if strings.HasPrefix(r.Header.Get("Accept"), "application/json;as=Table") {
		return request, unsupported("tables (%s)", request.Path)
	}
	request.parsePath()
	if v := s.catalog.byResource[request.Resource]; v != nil {
		request.Kind = v.kind
	}
	request.Verb = request.verbOf(r.Method)
	if request.Verb == "" {
		return request, unsupported("%s %s", r.Method, request.Path)
	}
	return request, nil
}

func (r *Request) parsePath() {
	parts := strings.Split(strings.Trim(r.Path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		r.Resource.Version, parts = parts[1], parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		r.Resource.Group, r.Resource.Version, parts = parts[1], parts[2], parts[3:]
	default:
		return
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != status && parts[2] != finalize {
		r.Namespace, parts = parts[1], parts[2:]
	}
	r.Resource.Resource = parts[0]
	if len(parts) > 1 {
		r.Name, r.Subresource = parts[1], strings.Join(parts[2:], "/")
	}
}

func (r *Request) verbOf(method string) Verb {
	if r.Resource.Empty() {
		if method == http.MethodGet {
			return Discover
		}
		return ""
	}
	switch method {
	case http.MethodGet:
		if watch := r.Query.Get("watch"); watch == "true" || watch == "1" {
			return Watch
		}
		if r.Name != "" {
			return Get
		}
		return List
	case http.MethodPost:
		return Create
	case http.MethodPut:
		return Update
	case http.MethodPatch:
		return Patch
	case http.MethodDelete:
		if r.Name == "" {
			return DeleteCollection
		}
		return Delete
	}
	return ""
}
