package oracle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var apiServer = replaying("apiserver.jsonl", playScript)

func TestOracleAPIServer(t *testing.T) { apiServer.replay(t) }

// A script starts from an empty store. Its steps refer to each other by index.
type script struct {
	Name  string `json:"name"`
	Steps []step `json:"steps"`
}

type step struct {
	Op          string   `json:"op"`
	Kind        string   `json:"kind,omitzero"`
	Name        string   `json:"name,omitzero"`
	Set         *fields  `json:"set,omitzero"`
	From        *int     `json:"from,omitzero"` // the body of an update
	NoRV        bool     `json:"noRV,omitzero"`
	RVFrom      *int     `json:"rvFrom,omitzero"`
	UIDFrom     *int     `json:"uidFrom,omitzero"`
	Propagation string   `json:"propagation,omitzero"`
	Selector    string   `json:"selector,omitzero"`
	Want        response `json:"want"`
}

// fields are those that a step writes. An empty value clears, and nil leaves alone.
type fields struct {
	Spec       *string  `json:"spec,omitzero"`
	Status     *string  `json:"status,omitzero"`
	Label      *string  `json:"label,omitzero"`
	Annotation *string  `json:"annotation,omitzero"`
	Immutable  *bool    `json:"immutable,omitzero"`
	Finalizers []string `json:"finalizers,omitzero"`
	Owners     []int    `json:"owners,omitzero"`
}

type response struct {
	Code    int      `json:"code,omitzero"`
	Err     string   `json:"err,omitzero"`
	RVMoved *bool    `json:"rvMoved,omitzero"`
	Stored  **state  `json:"stored,omitzero"` // absent, null or an object
	Names   []string `json:"names,omitzero"`
	Events  []event  `json:"events"`
}

type event struct {
	Type   string `json:"type"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Object *state `json:"object"`
}

type state struct {
	UID        int      `json:"uid"` // the step that created it
	Generation int32    `json:"generation,omitzero"`
	Deleting   bool     `json:"deleting,omitzero"`
	Spec       string   `json:"spec,omitzero"`
	Status     string   `json:"status,omitzero"`
	Label      string   `json:"label,omitzero"`
	Annotation string   `json:"annotation,omitzero"`
	Immutable  bool     `json:"immutable,omitzero"`
	Finalizers []string `json:"finalizers,omitzero"`
	Owners     []int    `json:"owners,omitzero"`
}

// An object's marks are its label.
type (
	object     = kube.Object[string, string, string]
	objectKind = kube.Kind[string, string, string]
)

var kinds = map[string]*objectKind{
	"cm": kube.NewKind[string, string, string](kube.KindOptions{Resource: "cm", Plain: true}),
	"cr": kube.NewKind[string, string, string](kube.KindOptions{Resource: "cr"}),
}

var failures = map[error]response{
	kube.ErrNotFound: {Code: 404, Err: "NotFound"}, kube.ErrAlreadyExists: {Code: 409, Err: "AlreadyExists"},
	kube.ErrConflict: {Code: 409, Err: "Conflict"}, kube.ErrInvalid: {Code: 422, Err: "Invalid"},
	kube.ErrInternal: {Code: 500, Err: "Unknown"},
}

type session struct {
	kernel   sim.Kernel
	ctx      context.Context
	scope    *kube.Scope
	returned []*object        // by step
	creators map[kube.UID]int // the step that created each
	events   []event
}

func playScript(recorded script) script {
	s := &session{creators: map[kube.UID]int{}}
	server := kube.NewServer(&s.kernel, kube.Config{})
	s.ctx, s.scope = server.Outside(), server.NewScope(nil, "namespace")
	for name, kind := range kinds {
		kind.Observe(server, func(e kube.Event[object]) {
			what := "MODIFIED"
			if e.Old == nil {
				what, s.creators[e.New.UID] = "ADDED", len(s.returned)
			} else if e.New == nil {
				what = "DELETED"
			}
			s.events = append(s.events, event{what, name, e.Object().Name, s.state(e.Object())})
		})
	}
	server.Begin()
	played := script{Name: recorded.Name}
	for _, step := range recorded.Steps {
		var returned *object
		s.events = []event{}
		step.Want, returned = s.play(step)
		step.Want.Events = s.events
		played.Steps, s.returned = append(played.Steps, step), append(s.returned, returned)
	}
	return played
}

func (s *session) play(step step) (r response, returned *object) {
	if step.Op == "gc" {
		must(s.kernel.Run(sim.Never))
		slices.SortStableFunc(s.events, func(a, b event) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
		return r, nil
	}
	kind, key := pick("kind", step.Kind, kinds), kube.Key{Scope: s.scope, Name: step.Name}
	if step.Op == "list" {
		list, err := kind.ListLive(s.ctx, s.scope)
		must(err)
		r = response{Code: 200, Names: []string{}}
		for _, o := range list {
			if step.Selector == "" || o.Marks == step.Selector {
				r.Names = append(r.Names, o.Name)
			}
		}
		return r, nil
	}
	before := kind.Get(s.ctx, key)
	err := s.call(step, kind, key)
	after := kind.Get(s.ctx, key)
	switch r, returned = (response{Code: 200}), after; {
	case err != nil:
		r, returned = failures[err], nil
	case step.Op == "create":
		r.Code = 201
	}
	if r.Stored = new(s.state(after)); after != nil {
		r.RVMoved = new(before == nil || before.ResourceVersion != after.ResourceVersion)
	}
	return r, returned
}

func (s *session) call(step step, kind *objectKind, key kube.Key) error {
	var only kube.Preconditions
	if step.RVFrom != nil {
		only.ResourceVersion = s.earlier(*step.RVFrom).ResourceVersion
	}
	if step.UIDFrom != nil {
		only.UID = s.earlier(*step.UIDFrom).UID
	}
	body := object{Meta: kube.Meta{Key: key, UID: only.UID, ResourceVersion: only.ResourceVersion}}
	if step.From != nil {
		body = s.earlier(*step.From)
	}
	if step.NoRV {
		body.UID, body.ResourceVersion = 0, kube.ResourceVersion{}
	}
	s.write(&body, step.Set)

	// A patch sends what differs from its base, so the base holds values that no step writes.
	base := object{Marks: "?", Spec: "?", Status: "?", Meta: kube.Meta{
		Key: key, Annotations: kube.Map{}.With("note", "?"), Finalizers: kube.Finalizers{}.With("?"), Owners: kube.OwnedBy(0),
		Immutable: !body.Immutable,
	}}
	changed := base
	changed.UID++ // never sent, but it makes even an empty patch a call
	s.write(&changed, step.Set)

	return pick("op", step.Op, map[string]func() error{
		"create":       func() error { return kind.Create(s.ctx, &body) },
		"update":       func() error { return kind.Update(s.ctx, &body) },
		"updateStatus": func() error { return kind.UpdateStatus(s.ctx, &body) },
		"patch":        func() error { return kind.Patch(s.ctx, &base, &changed, only) },
		"patchStatus":  func() error { return kind.PatchStatus(s.ctx, &base, &changed, only) },
		"delete": func() error {
			return kind.Delete(s.ctx, key, kube.DeleteOptions{Preconditions: only, Propagation: pick("propagation", step.Propagation,
				map[string]kube.Propagation{"": kube.Background, "Background": kube.Background, "Orphan": kube.Orphan, "Foreground": kube.Foreground})})
		},
		"get": func() error {
			found, err := kind.GetLive(s.ctx, key)
			if found == nil && err == nil {
				return kube.ErrNotFound
			}
			return err
		},
	})()
}

func (s *session) earlier(step int) object {
	if step < 0 || step >= len(s.returned) || s.returned[step] == nil {
		panic(fmt.Sprintf("step %d refers to step %d, which returned no object", len(s.returned), step))
	}
	return *s.returned[step]
}

func (s *session) write(o *object, f *fields) {
	if f == nil {
		return
	}
	o.Spec, o.Status, o.Marks = *cmp.Or(f.Spec, &o.Spec), *cmp.Or(f.Status, &o.Status), *cmp.Or(f.Label, &o.Marks)
	o.Immutable = *cmp.Or(f.Immutable, &o.Immutable)
	if f.Annotation != nil {
		o.Annotations = o.Annotations.With("note", *f.Annotation)
	}
	if f.Finalizers != nil {
		o.Finalizers = kube.Finalizers{}
		for _, name := range f.Finalizers {
			o.Finalizers = o.Finalizers.With(name)
		}
	}
	if f.Owners != nil {
		var uids []kube.UID
		for _, step := range f.Owners {
			uids = append(uids, s.earlier(step).UID)
		}
		o.Owners = kube.OwnedBy(uids...)
	}
}

func (s *session) state(o *object) *state {
	if o == nil {
		return nil
	}
	result := &state{
		UID: s.creators[o.UID], Generation: o.Generation, Deleting: o.Deleting, Spec: o.Spec, Status: o.Status, Label: o.Marks,
		Annotation: o.Annotations.Get("note"), Immutable: o.Immutable, Finalizers: slices.Collect(o.Finalizers.All()),
	}
	for owner := range o.Owners.All() {
		result.Owners = append(result.Owners, s.creators[owner])
	}
	return result
}
