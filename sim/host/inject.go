package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/fault"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
	"github.com/rollsim/rollsim/sim/host/internal/transport"
)

// struck describes a fault for a report.
type struck struct {
	at   time.Duration
	text string
}

// environment is the run as the network sees it: the source of latency and faults.
type environment struct{ *run }

func (e environment) Fail(err error) { e.fail(err) }

func (e environment) Restart(process string, down time.Duration) { e.restart(process, down) }

func (e environment) Call(caller *actor.Actor, request apiserver.Request) transport.Effect {
	resource := path.Join(request.Resource.Resource, request.Subresource)
	latency := e.dice.Between(e.world.Latency.Min, e.world.Latency.Max, "latency", caller.Name, string(request.Verb), resource)
	e.note(func(o *outcome) { o.Calls++ })
	if request.Verb == apiserver.Watch || request.Verb == apiserver.Discover {
		return transport.Effect{Delay: latency}
	}

	own := e.askHook(caller, request)
	effect := transport.Effect{Delay: sched.Add(latency, own.Delay), Fault: fault.Kind(own.Fault), For: own.For}
	site := fault.Site{Process: caller.Process, Verb: string(request.Verb), Resource: resource}
	if strike := e.visit(site, request.Verb.Writes()); strike.Kind != "" {
		effect.Fault, effect.For = strike.Kind, strike.For
	}
	if effect.Fault != "" {
		object := describeObject(request.Kind, request.Namespace, nameIn(request), request.Subresource)
		call := fmt.Sprintf("the %s of %s by %s", request.Verb, object, actorOf(caller).label())
		e.record(describeFault(effect, call, caller.Process, request.Kind.Kind))
	}
	return effect
}

func (e environment) Event(process string, resource schema.GroupResource, event apiserver.Event) transport.Effect {
	effect := transport.Effect{Delay: e.dice.Between(e.world.CacheLag.Min, e.world.CacheLag.Max, "lag", process, resource.Resource)}
	if e.world.OnEvent != nil {
		e.judge("OnEvent", func() error {
			more := e.world.OnEvent(Event{
				At: e.scheduler.Now(), Process: process, Kind: event.Kind, Namespace: event.Namespace, Name: event.Name,
			})
			effect.Delay = sched.Add(effect.Delay, more)
			return nil
		})
	}
	if strike := e.visit(fault.Site{Process: process, Verb: fault.EventVerb, Resource: resource.Resource}, false); strike.Kind != "" {
		effect.Fault, effect.For = strike.Kind, strike.For
		write := "a write of " + describeObject(event.Kind, event.Namespace, event.Name, "")
		e.record(describeFault(effect, write, process, event.Kind.Kind))
	}
	return effect
}

// visit asks the plan about a site. The plan begins with the script.
func (r *run) visit(site fault.Site, writes bool) fault.Strike {
	if r.scriptConn == nil {
		return fault.Strike{}
	}
	strike := r.injector.Visit(site, writes)
	r.note(func(o *outcome) {
		if writes && r.keep != keepRecentWrites {
			o.sites = append(o.sites, strike.Site)
		}
		if strike.Kind != "" {
			o.plan.Strikes = append(o.plan.Strikes, strike)
		}
	})
	if strike.Kind != "" {
		r.faultsEnd = max(r.faultsEnd, r.scheduler.In(strike.For))
	}
	return strike
}

func (r *run) askHook(caller *actor.Actor, request apiserver.Request) (effect Effect) {
	if r.world.OnCall == nil {
		return Effect{}
	}
	r.judge("OnCall", func() error {
		effect = r.world.OnCall(Call{
			At:          r.scheduler.Now(),
			Actor:       actorOf(caller),
			Verb:        Verb(request.Verb),
			Kind:        request.Kind,
			Subresource: request.Subresource,
			Namespace:   request.Namespace,
			Name:        nameIn(request),
			Creates:     r.creates(request),
		})
		if effect.Fault != "" && !slices.Contains(fault.Kinds, fault.Kind(effect.Fault)) {
			return fmt.Errorf("the fault %q is not one of %v", effect.Fault, fault.Kinds)
		}
		if effect.Delay < 0 || effect.For < 0 {
			return fmt.Errorf("a duration is negative in %+v", effect)
		}
		return nil
	})
	return effect
}

func (r *run) creates(request apiserver.Request) bool {
	if request.Subresource != "" || request.DryRun() {
		return false
	}
	if request.ContentType != string(types.ApplyYAMLPatchType) {
		return request.Verb == apiserver.Create
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(request.Kind)
	key := types.NamespacedName{Namespace: request.Namespace, Name: request.Name}
	return apierrors.IsNotFound(r.network.Server.Reader().Get(context.Background(), key, object))
}

// nameIn returns the name of a request's object, which a create has in its body.
func nameIn(request apiserver.Request) string {
	var body metav1.PartialObjectMetadata
	if request.Verb == apiserver.Create {
		_ = json.Unmarshal(request.Body, &body) // The server reports a bad body.
	}
	return cmp.Or(request.Name, body.Name)
}

func describeFault(effect transport.Effect, site, process, kind string) string {
	switch effect.Fault {
	case fault.Fail:
		return site + " fails"
	case fault.Lose:
		return site + " is carried out, but its response is lost"
	case fault.Restart:
		return fmt.Sprintf("%s crashes after %s, and is down for %v", process, site, effect.For)
	case fault.Lag:
		return fmt.Sprintf("%s's cache of %s is stale for %v from %s", process, kind, effect.For, site)
	default:
		return fmt.Sprintf("the API server is down for %v from %s", effect.For, site)
	}
}

// record notes a fault that strikes now.
func (r *run) record(text string) {
	r.faulted.Store(true)
	r.note(func(o *outcome) {
		o.Faults++
		o.struck = append(o.struck, struck{r.scheduler.Now(), text})
	})
}

// note edits the outcome, unless the run is over. It reports whether it did.
func (r *run) note(edit func(*outcome)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.over {
		edit(&r.outcome)
	}
	return !r.over
}
