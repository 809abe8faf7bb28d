// Package apiserver is a Kubernetes API server in memory.
//
// It is passive and deterministic: it starts no goroutine and no timer, so that the same calls at the same
// times of time.Now give the same bytes. docs/host-api-server.md lists where it departs from a real one.
package apiserver

import (
	"fmt"
	"net/http"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/ownership"
)

// Options describe a server. It serves the stable built-in kinds, and those of the CRDs.
type Options struct {
	// Scheme gives the kinds of the Go types that are passed to Reader. The default is client-go's.
	Scheme *runtime.Scheme
	CRDs   []*apiextensionsv1.CustomResourceDefinition
	// Seed decides UIDs and generated names.
	Seed uint64
	// OnWrite is called after each stored write, once watches have been told. It may use Reader.
	OnWrite func(Write)
}

// A Write is one stored change. Its objects are the server's own, in the storage version: do not change them.
type Write struct {
	Writer          string
	Verb            Verb
	Subresource     string
	Type            watch.EventType
	Kind            schema.GroupVersionKind
	Namespace, Name string
	ResourceVersion uint64
	// Old is nil if the write made the object, and New is nil if the write removed it.
	Old, New *unstructured.Unstructured
	// JSON is the object as watches see it.
	JSON []byte
}

// A Server holds the objects of one cluster.
type Server struct {
	options Options
	catalog *catalog

	// mu guards what follows. It is released around every call into the user's code, which may call back.
	mu        sync.Mutex
	revision  uint64
	tables    map[*resource]*table
	draws     map[string]uint64
	handlers  map[string]*registration
	garbage   collector
	encoder   jsonmap.Encoder
	fieldSets ownership.Cache
}

// New returns a server that holds the CRDs and the namespaces that every cluster starts with.
func New(options Options) (*Server, error) {
	if options.Scheme == nil {
		options.Scheme = clientscheme.Scheme
	}
	catalog, err := newCatalog(options.CRDs)
	if err != nil {
		return nil, err
	}
	s := &Server{
		catalog:  catalog,
		tables:   map[*resource]*table{},
		draws:    map[string]uint64{},
		handlers: map[string]*registration{},
		options:  options,
		garbage:  newCollector(),
	}
	// What is there from the start is nobody's write.
	s.options.OnWrite = nil
	s.storeCRDs()
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		body := fmt.Appendf(nil, `{"metadata":{"name":%q}}`, name)
		response := s.Do(Request{Verb: Create, Resource: namespaces.WithVersion("v1"), Body: body, UserAgent: "kube-apiserver"})
		if response.Err != nil {
			return nil, response.Err
		}
	}
	s.options.OnWrite = options.OnWrite
	return s, nil
}

// RESTMapper maps every kind that is served. It never changes and makes no call.
func (s *Server) RESTMapper() meta.RESTMapper { return s.catalog.mapper }

// Do answers any request but a watch. A webhook that it calls may call Do in turn.
func (s *Server) Do(request Request) Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	response, err := s.do(request)
	if err != nil {
		return Failure(err)
	}
	return response
}

func (s *Server) do(request Request) (Response, error) {
	if request.Verb == Discover {
		return s.catalog.discover(request.Path)
	}
	c, err := s.newCall(request)
	if err != nil {
		return Response{}, err
	}
	switch c.Subresource {
	case eviction:
		return s.evict(c)
	case scale:
		return s.scale(c)
	}
	switch c.Verb {
	case Get:
		o, err := s.find(c)
		if err != nil {
			return Response{}, err
		}
		return s.respond(c, http.StatusOK, o)
	case List:
		return s.list(c)
	case Create:
		return s.post(c)
	case Update:
		return s.put(c)
	case Patch:
		return s.patch(c)
	case Delete:
		return s.deleteOne(c)
	case DeleteCollection:
		return s.deleteCollection(c)
	default:
		return Response{}, unsupported("the verb %q outside a watch", c.Verb)
	}
}

// unlocked runs the user's code.
func (s *Server) unlocked(f func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	f()
}
