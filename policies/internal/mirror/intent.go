package mirror

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// grace is how long a source must stay absent when the operator declares nothing.
const grace = 15 * time.Minute

// DeclaredIntent has the operator publish which source each pool wants, since
// absence alone cannot tell a migration from a removal.
type DeclaredIntent struct {
	absentSince map[kube.Key]time.Duration
}

func recordKey(pool *kube.Scope) kube.Key { return kube.Key{Scope: pool, Name: "wanted-sources"} }

// Watches lets the operator restore a source at once, and both sides follow the record.
func (*DeclaredIntent) Watches(host policy.Host) []kube.Watch {
	if host == policy.MirrorHost {
		return slices.Clone(guestWatches)
	}
	return slices.Clone(operatorWatches)
}

var (
	operatorWatches = []kube.Watch{api.Records.WatchScope(), api.SourceConfigs.WatchScope()}
	guestWatches    = []kube.Watch{api.Records.Watch(func(q *kube.Queue, e kube.Event[api.Record]) {
		q.Add(e.Object().Scope.Parent().Key())
	})}
)

// Declare writes the record. That makes it safe to delete a source, which is the
// only way to change an immutable one.
func (*DeclaredIntent) Declare(ctx context.Context, in policy.Intent) error {
	key := recordKey(in.Pool)
	switch {
	case in.Name == "" && api.Records.Get(ctx, key) == nil:
		return nil
	case in.Deleting:
		return kube.IgnoreNotFound(api.Records.Delete(ctx, key))
	}
	err := api.Records.CreateOrUpdate(ctx, key, func(r api.Record) api.Record {
		if r.Spec.Get("name") != in.Name {
			r.Spec = r.Spec.With("name", in.Name)
		}
		return r
	})
	source := api.SourceConfigs.Get(ctx, kube.Key{Scope: in.Pool, Name: in.Name})
	if err != nil || source == nil || !source.Immutable || source.Spec == in.Data {
		return err
	}
	return kube.IgnoreNotFound(api.SourceConfigs.Delete(ctx, source.Key, exactly(source)))
}

// Copy writes mutable copies, and replaces an immutable one only when its data must change.
func (p *DeclaredIntent) Copy(ctx context.Context, c policy.Copy) error {
	delete(p.absentSince, c.Source.Key)
	old := api.GuestConfigs.Get(ctx, c.Source.Key)
	if old == nil || !old.Immutable || !old.Marks.Kubelet || old.Spec == c.Source.Spec {
		return write(ctx, c.Source, false)
	}
	source, err := api.SourceConfigs.GetLive(ctx, c.Source.Key)
	if source == nil || source.Spec == old.Spec {
		return err
	}
	if err := api.GuestConfigs.Delete(ctx, old.Key, exactly(old)); kube.IgnoreNotFound(err) != nil {
		return err
	}
	return api.GuestConfigs.Create(ctx, &api.MirroredConfig{Meta: kube.Meta{Key: source.Key}, Marks: source.Marks, Spec: source.Spec})
}

// Prune deletes a copy when the server confirms that its source is absent and undeclared.
func (p *DeclaredIntent) Prune(ctx context.Context, s policy.Stray) error {
	key := recordKey(s.Copy.Scope)
	if !p.unwanted(ctx, s.Copy, api.Records.Get(ctx, key)) {
		return nil
	}
	source, err := api.SourceConfigs.GetLive(ctx, s.Copy.Key)
	record, err2 := api.Records.GetLive(ctx, key)
	if err = errors.Join(err, err2); err != nil || source != nil || !p.unwanted(ctx, s.Copy, record) {
		return err
	}
	return kube.IgnoreNotFound(api.GuestConfigs.Delete(ctx, s.Copy.Key, exactly(s.Copy)))
}

// unwanted goes by the record. With none, the pool is gone or the operator is one
// that writes none, and only time can tell.
func (p *DeclaredIntent) unwanted(ctx context.Context, guest *api.MirroredConfig, record *api.Record) bool {
	if record != nil {
		return record.Spec.Get("name") != guest.Name
	}
	since, ok := p.absentSince[guest.Key]
	if !ok {
		if since = kube.Now(ctx); p.absentSince == nil {
			p.absentSince = map[kube.Key]time.Duration{}
		}
		p.absentSince[guest.Key] = since
	}
	wait := since + grace - kube.Now(ctx)
	kube.RequeueAfter(ctx, wait)
	return wait <= 0
}

func exactly(c *api.MirroredConfig) kube.DeleteOptions {
	return kube.DeleteOptions{Preconditions: kube.Preconditions{UID: c.UID}}
}
