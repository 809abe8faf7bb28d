package nodepool

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// writeSources is reconcileMirroredConfigs: it keeps the pool's KubeletConfig
// where the cluster's config operator will find it.
func (o *Operator) writeSources(ctx context.Context, p *pass) error {
	scope, name, data := p.pool.Scope, p.rendered.source, p.rendered.sourceData
	if err := o.mirror.Declare(ctx, policy.Intent{Pool: scope, Name: name, Data: data}); err != nil {
		return err
	}
	sources, err := api.SourceConfigs.List(ctx, scope)
	if err != nil || name == "" && len(sources) == 0 {
		return err
	}
	immutable := o.immutableSources
	for _, source := range sources {
		// After a migration's Delete, the write below finds the old object in the cache
		// and fails. So the source is absent until the next pass, at least.
		if source.Name != name || source.Immutable && !immutable {
			if err := objects.Remove(ctx, api.SourceConfigs, source); err != nil {
				return err
			}
		}
	}
	if name == "" {
		return nil
	}
	return api.SourceConfigs.CreateOrUpdate(ctx, kube.Key{Scope: scope, Name: name}, func(c api.MirroredConfig) api.MirroredConfig {
		c.Marks.Kubelet, c.Spec, c.Immutable = true, data, immutable
		return c
	})
}
