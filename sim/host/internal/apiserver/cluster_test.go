package apiserver

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

const (
	widgetsPath    = "/apis/example.com/v1/namespaces/default/widgets"
	oldWidgetsPath = "/apis/example.com/v1alpha1/namespaces/default/widgets"
	corePath       = "/api/v1/namespaces/default/"
)

// A cluster is a server with the Widget CRD, and the ways in which tests talk to it.
type cluster struct {
	*Server
	t      testing.TB
	writes []Write
}

func newCluster(t testing.TB) *cluster {
	crds, err := ReadCRDs("testdata")
	require.NoError(t, err)
	c := &cluster{t: t}
	c.Server, err = New(Options{CRDs: crds, OnWrite: func(w Write) { c.writes = append(c.writes, w) }})
	require.NoError(t, err)
	return c
}

func (c *cluster) request(method, url, body string) Request {
	contentType, patches := map[string]string{
		"MERGE": "application/merge-patch+json", "STRATEGIC": "application/strategic-merge-patch+json",
		"JSONPATCH": "application/json-patch+json", "APPLY": "application/apply-patch+yaml",
	}[method]
	if patches {
		method = http.MethodPatch
	} else {
		contentType = "application/json"
	}
	r := httptest.NewRequest(method, url, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	r.Header.Set("User-Agent", "test/v1")
	request, err := c.ParseRequest(r)
	require.NoError(c.t, err)
	return request
}

// try takes a body in YAML, which is shorter to write.
func (c *cluster) try(method, url, body string) Response {
	if strings.HasPrefix(body, "{") {
		body = string(jsonmap.Encode(parse(c.t, body)))
	}
	return c.Do(c.request(method, url, body))
}

func (c *cluster) must(method, url, body string) jsonmap.Map {
	c.t.Helper()
	response := c.try(method, url, body)
	require.NoError(c.t, response.Err)
	return parse(c.t, string(response.Body))
}

func (c *cluster) watch(url string) *[]Event {
	var events []Event
	_, err := c.Watch(c.request("GET", url, ""), func(e Event) { events = append(events, e) })
	require.NoError(c.t, err)
	return &events
}

func (c *cluster) collect() {
	for steps := 0; c.GarbagePending(); steps++ {
		before := len(c.writes)
		require.NoError(c.t, c.CollectGarbage())
		require.Len(c.t, c.writes, before+1, "a step is one write")
		require.Less(c.t, steps, 100)
	}
}

func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := c.ParseRequest(r)
	if err != nil {
		return nil, err
	}
	response := c.Do(request)
	return &http.Response{
		StatusCode: response.Code, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(response.Body)),
	}, nil
}

// client is controller-runtime's, as it comes: it uses discovery, and sends protobuf for built-in kinds.
func (c *cluster) client() client.Client {
	connected, err := client.New(&rest.Config{Host: "http://cluster.invalid", Transport: c, QPS: -1}, client.Options{})
	require.NoError(c.t, err)
	return connected
}

func parse(t testing.TB, text string) jsonmap.Map {
	m, err := jsonmap.DecodeYAML([]byte(text))
	require.NoError(t, err)
	return m
}

func names(list jsonmap.Map) []string {
	found := []string{}
	for _, item := range jsonmap.At[[]any](list, "items") {
		found = append(found, access(item.(jsonmap.Map)).GetName())
	}
	return found
}
