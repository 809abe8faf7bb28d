package process

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
)

// webhookTimeout is the API server's default.
const webhookTimeout = 10 * time.Second

// A webhookServer hands its handlers to the API server, and listens nowhere.
type webhookServer struct {
	process *Process
	mux     *http.ServeMux
}

func (s *webhookServer) NeedLeaderElection() bool        { return false }
func (s *webhookServer) StartedChecker() healthz.Checker { return healthz.Ping }
func (s *webhookServer) WebhookMux() *http.ServeMux      { return s.mux }

func (s *webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (s *webhookServer) Register(path string, handler http.Handler) {
	p := s.process
	if p.Conn.Closed() {
		return
	}
	s.mux.Handle(path, handler)
	h := hook{p, path, handler}
	p.mu.Lock()
	p.hooks = append(p.hooks, h)
	p.mu.Unlock()
	p.env.Network.Server.Register(path, h.direct())
}

// A hook runs a webhook as an actor of its process, on the goroutine of the call that it judges.
type hook struct {
	process *Process
	path    string
	handler http.Handler
}

// direct keeps the type of an admission webhook, which the API server calls without encoding the review.
func (h hook) direct() http.Handler {
	inner, ok := h.handler.(*admission.Webhook)
	if !ok || inner.WithContextFunc != nil {
		return h
	}
	handle := func(ctx context.Context, request admission.Request) (response admission.Response) {
		h.serve(ctx, func(ctx context.Context) { response = inner.Handle(ctx, request) })
		return response
	}
	return &admission.Webhook{Handler: admission.HandlerFunc(handle)}
}

// ServeHTTP serves only the script and the API server itself while the process is down.
func (h hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if caller := actor.From(r.Context(), nil); h.process.Conn.Closed() && caller != nil && !caller.Immune {
		http.Error(w, "process "+h.process.Name+" is down", http.StatusServiceUnavailable)
		return
	}
	h.serve(r.Context(), func(ctx context.Context) { h.handler.ServeHTTP(w, r.WithContext(ctx)) })
}

func (h hook) serve(ctx context.Context, handle func(context.Context)) {
	p := h.process
	self := &actor.Actor{Name: p.Name + "'s webhook " + h.path, Process: p.Name, Webhook: true}
	if caller := actor.From(ctx, nil); caller != nil {
		self.Name += " for " + caller.Name
		self.Immune = caller.Immune
	}
	// Other calls take their turns if the webhook waits.
	network := p.env.Network
	caller := network.Caller
	report := func(value string) { p.env.Fail(actor.Panicked(self.Name, value)) }
	ctx = context.WithValue(actor.With(ctx, self), panicKey{}, report)
	limited, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()

	actor.Guard(self.Name, p.env.Fail, func() { handle(limited) })
	p.Conn.Park(ctx)
	network.Caller = caller
}

type panicKey struct{}

// ReportWebhookPanic belongs in apimachinery's PanicHandlers. It fails the run for a
// panic that controller-runtime recovers from in a webhook.
func ReportWebhookPanic(ctx context.Context, value any) {
	if report, ok := ctx.Value(panicKey{}).(func(string)); ok {
		report(fmt.Sprint(value))
	}
}
