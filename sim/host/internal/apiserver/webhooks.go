package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
)

// A registration is a webhook's handler, which is nil while its process is down.
type registration struct{ handler http.Handler }

// Register serves an admission or conversion webhook at a path, as controller-runtime's webhook.Server does.
//
// It is called as the stored webhook configurations that name the path say. If none does, it is called by the
// name that controller-runtime generates: /mutate-GROUP-VERSION-KIND, /validate-GROUP-VERSION-KIND or /convert.
//
// After remove, the webhook is down: calls that need it fail until the path is registered again.
func (s *Server) Register(path string, handler http.Handler) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &registration{handler: handler}
	s.handlers[path] = r
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		r.handler = nil
	}
}

// pathOf gives the path of a webhook's client configuration, of whose address nothing else matters here.
func pathOf(address, servicePath *string) string {
	if servicePath != nil {
		return *servicePath
	}
	if address != nil {
		if parsed, err := url.Parse(*address); err == nil && parsed.Path != "" {
			return parsed.Path
		}
	}
	return "/"
}

func (s *Server) handler(path string) (http.Handler, error) {
	switch r := s.handlers[path]; {
	case r == nil:
		return nil, fmt.Errorf("no process serves %s", path)
	case r.handler == nil:
		return nil, fmt.Errorf("posting to %s: connection refused", path)
	default:
		return r.handler, nil
	}
}

// exchange posts a review to a handler in line, and reads the answer into it.
func exchange[Review any](ctx context.Context, handler http.Handler, path string, review *Review) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	if recorder.Code != http.StatusOK {
		return fmt.Errorf("%s answered %d: %s", path, recorder.Code, recorder.Body)
	}
	return json.Unmarshal(recorder.Body.Bytes(), review)
}
