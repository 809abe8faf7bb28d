// Package ignition is a cluster's ignition server: it renders a payload for each
// token Secret, rotates and expires tokens, and answers booting machines.
package ignition

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// Rotation is how often a token is replaced. It stays good for twice that.
const Rotation = 11 * time.Hour / 2

var errMismatch = errors.New("the pull secret, trust bundle or cluster configuration does not match the token's hash")

// NewCredential returns a token that differs from every other issued for a hash.
func NewCredential(h api.Hash, now time.Duration) api.Credential {
	return max(1, api.Credential(sim.Seed(h).Index(uint64(now))))
}

// A Server holds its payloads in memory, so it loses them when it stops.
type Server struct {
	Cloud    *cloud.Cloud
	payloads map[kube.Key]*payload
	waiting  map[*kube.Scope][]Request
}

type payload struct {
	uid      kube.UID
	issuedAt time.Duration
	data     api.TokenData
	cluster  *api.HostedCluster // as it was when the payload was rendered; nil if there was none
}

func (p *payload) config() kube.Map {
	if p.cluster == nil {
		return p.data.Payload
	}
	return inputs.Rendered(p.data.Payload, p.cluster)
}

// A Request is a booting machine asking for its payload.
type Request struct {
	Instance   *cloud.Instance
	Hash       api.Hash
	Credential api.Credential
	Served     func(config kube.Map)
}

var watches = []kube.Watch{api.Tokens.WatchSelf(), api.HostedClusters.Watch(nil)}

// Controllers returns the token controller. Upstream renders one payload at a
// time in each of its replicas; here they all render at once.
func (s *Server) Controllers() []kube.Controller {
	return []kube.Controller{{Name: "token", Watches: watches, Reconcile: s.reconcile, Workers: 1000}}
}

// Stop drops the payloads.
func (s *Server) Stop() { s.payloads = nil }

// Fetch serves a request now, or as soon as it can. A real machine retries every few seconds.
func (s *Server) Fetch(r Request) {
	scope := r.Instance.Scope
	if !r.Instance.Alive() {
		return
	}
	key := api.TokenKey(scope, r.Hash)
	p := s.payloads[key]
	if p == nil || p.data.Token != r.Credential && p.data.OldToken != r.Credential {
		s.Cloud.Facts.DeniedPayload(r.Instance.Key, r.Hash, r.Credential)
		if s.waiting == nil {
			s.waiting = map[*kube.Scope][]Request{}
		}
		s.waiting[scope] = append(s.waiting[scope], r)
		return
	}
	s.Cloud.Facts.Served(r.Instance.Key)
	if token := api.Tokens.Get(s.Cloud.Outside, key); token != nil && !token.Marks.Reached {
		objects.Edit(s.Cloud.Outside, api.Tokens, key, func(t *api.Token) { t.Marks.Reached = true })
	}
	r.Served(p.config())
}

// Preview returns what a machine that boots from this hash can expect to be served.
func (s *Server) Preview(pool *kube.Scope, h api.Hash) kube.Map {
	key := api.TokenKey(pool, h)
	token := api.Tokens.Get(s.Cloud.Outside, key)
	if token == nil {
		return kube.Map{}
	}
	expected := payload{data: token.Spec, cluster: api.HostedClusters.Get(s.Cloud.Outside, pool.Parent().Key())}
	if held := s.payloads[key]; held != nil {
		expected.cluster = held.cluster
	}
	return expected.config()
}

// retry lets the machines that were refused ask again.
func (s *Server) retry(scope *kube.Scope) {
	if requests := s.waiting[scope]; len(requests) > 0 {
		delete(s.waiting, scope)
		for _, r := range requests {
			s.Fetch(r)
		}
	}
}

func (s *Server) reconcile(ctx context.Context, key kube.Key) error {
	err := s.maintain(ctx, key)
	s.retry(key.Scope)
	return err
}

// maintain is TokenSecretReconciler.Reconcile. Expiry has no timer of its own,
// so a stamped token usually lasts until its next rotation is due.
func (s *Server) maintain(ctx context.Context, key kube.Key) error {
	token := api.Tokens.Get(ctx, key)
	if token == nil || token.Marks.Expiring && token.Marks.ExpiresAt <= kube.Now(ctx) {
		delete(s.payloads, key)
		return objects.Remove(ctx, api.Tokens, token)
	}
	p := s.payloads[key]
	if p == nil || p.uid != token.UID {
		return s.render(ctx, token)
	}
	if token.Marks.IssuedAt >= p.issuedAt {
		p.issuedAt, p.data = token.Marks.IssuedAt, token.Spec
	}
	now := kube.Now(ctx)
	if due := token.Marks.IssuedAt + Rotation; now < due {
		kube.RequeueAfter(ctx, due-now)
		return markRendered(ctx, token)
	}
	next := *token
	next.Marks.IssuedAt, next.Spec.OldToken, next.Spec.Token = now, token.Spec.Token, NewCredential(token.Marks.Hash, now)
	err := api.Tokens.Update(ctx, &next)
	if err == nil {
		p.issuedAt, p.data = now, next.Spec
	}
	return err
}

// render is GetPayload. Only here are the token's hashes checked, so a payload that is held outlives a mismatch.
func (s *Server) render(ctx context.Context, token *api.Token) error {
	delete(s.payloads, token.Key)
	cluster := api.HostedClusters.Get(ctx, token.Scope.Parent().Key())
	broken := cluster != nil &&
		(inputs.Content(cluster) != token.Spec.Content || inputs.Configuration(cluster) != token.Spec.Configuration)
	s.Cloud.Facts.Rendering(token, broken)
	if broken {
		return errMismatch
	}
	group := s.Cloud.Group(token.Scope)
	kube.Sleep(ctx, group.Draw(cloud.Render, group.Timing.Render))
	if s.payloads == nil {
		s.payloads = map[kube.Key]*payload{}
	}
	s.payloads[token.Key] = &payload{token.UID, token.Marks.IssuedAt, token.Spec, cluster}
	kube.RequeueAfter(ctx, max(time.Second, token.Marks.IssuedAt+Rotation-kube.Now(ctx)))
	return markRendered(ctx, token)
}

func markRendered(ctx context.Context, token *api.Token) error {
	if token.Spec.Rendered {
		return nil
	}
	next := *token
	next.Spec.Rendered = true
	return kube.IgnoreNotFound(api.Tokens.Patch(ctx, token, &next))
}
