package clusterapi

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollsim/rollsim/model/engine"
)

// A transport lies between a manager and the host's network, for what a scenario's faults do
// and the host's do not: a choice of errors, and an outage of one cluster with no known end.
type transport struct {
	next    http.RoundTripper
	run     *run
	cluster *cluster
}

// A refusal is what the caller of a failed call is told, and after how long.
type refusal struct {
	err  *apierrors.StatusError
	hold time.Duration
	// event is reported once the call has arrived. The host asks [run.onCall] between
	// its steps, where waking the script would race with whatever it does next.
	event engine.Event
	// evicting is the machine whose pod the call was to evict, or zero.
	evicting machineName
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if caller := reconcileOf(request.Context()); caller != nil {
		return t.forReconcile(request, caller)
	}
	return t.forCache(request)
}

// forReconcile gives the answer that [run.onCall] has chosen in place of the host's.
func (t transport) forReconcile(request *http.Request, caller *reconciliation) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	t.run.mu.Lock()
	refused := caller.refusal
	caller.refusal = nil
	if refused != nil {
		t.run.noteRefusal(refused.event, caller)
	}
	t.run.mu.Unlock()
	if err != nil || refused == nil {
		return response, err
	}
	if refused.hold > 0 {
		select {
		case <-time.After(refused.hold):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
	if t.run.isDrained(refused.evicting) {
		refused.err = errPodGone
	}
	status := refused.err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	response.StatusCode, response.Body, response.ContentLength = int(status.Code), io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, err
}

// noteRefusal is called with the lock held.
func (r *run) noteRefusal(e engine.Event, caller *reconciliation) {
	e.Age = time.Since(caller.started)
	if e.Kind != engine.DrainBegun || r.beginsDrain(machineName{r.pools[e.Pool], e.Name}) {
		r.report(e)
	}
}

// forCache holds an informer's list or watch until its API server is up, and lets an outage break the watch.
func (t transport) forCache(request *http.Request) (*http.Response, error) {
	ctx, plural := request.Context(), path.Base(request.URL.Path)
	for {
		t.run.mu.Lock()
		outage := t.run.outage(t.cluster, apiOf(plural))
		t.run.mu.Unlock()
		if outage == nil {
			break
		}
		select {
		case <-outage.ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if request.URL.Query().Has("watch") {
		ctx, cancel := context.WithCancel(ctx)
		request = request.WithContext(ctx)
		t.run.mu.Lock()
		t.cluster.watches[plural] = append(t.cluster.watches[plural], cancel)
		t.run.mu.Unlock()
	}
	return t.next.RoundTrip(request)
}

// breakWatches ends a manager's watches of one kind. The caller holds the lock.
func (c *cluster) breakWatches(kind string) {
	for _, cancel := range c.watches[pluralOf(kind)] {
		cancel()
	}
	delete(c.watches, pluralOf(kind))
}

// pluralOf is right for every kind that the controllers touch.
func pluralOf(kind string) string { return strings.ToLower(kind) + "s" }
