// Package mirror holds the policies that decide when a guest's KubeletConfig goes.
package mirror

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// firstMutable is the release stream from which guest copies are mutable, and
// immutable ones are migrated.
const firstMutable = 22

// upstream is what all of upstream's revisions of reconcileKubeletConfig share.
type upstream struct{}

// Declare does nothing: the operator tells the guest side nothing but its sources.
func (upstream) Declare(context.Context, policy.Intent) error { return nil }

// Copy has the ownership guard of PR 8672.
func (upstream) Copy(ctx context.Context, c policy.Copy) error { return migrateAndWrite(ctx, c, true) }

func migrateAndWrite(ctx context.Context, c policy.Copy, guarded bool) error {
	mutable := c.Release.Stream() >= firstMutable
	if old := api.GuestConfigs.Get(ctx, c.Source.Key); mutable && old != nil && old.Immutable && (old.Marks.Kubelet || !guarded) {
		// The write below reads the same stale cache, so the copy stays absent until the next pass.
		if err := remove(ctx, old); err != nil {
			return err
		}
	}
	return write(ctx, c.Source, !mutable)
}

// write is CreateOrUpdate, which upstream repeats with a live read if the cache missed the copy.
func write(ctx context.Context, source *api.MirroredConfig, immutable bool) error {
	mutate := func(guest api.MirroredConfig) api.MirroredConfig {
		guest.Marks, guest.Spec, guest.Immutable = source.Marks, source.Spec, guest.Immutable || immutable
		return guest
	}
	err := api.GuestConfigs.CreateOrUpdate(ctx, source.Key, mutate)
	if !errors.Is(err, kube.ErrAlreadyExists) {
		return err
	}
	old, liveErr := api.GuestConfigs.GetLive(ctx, source.Key)
	if old == nil {
		return errors.Join(err, liveErr)
	}
	if next := mutate(*old); next != *old {
		return api.GuestConfigs.Update(ctx, &next)
	}
	return nil
}

func remove(ctx context.Context, guest *api.MirroredConfig) error {
	return kube.IgnoreNotFound(api.GuestConfigs.Delete(ctx, guest.Key))
}
