package nodepool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// An invalidError is a spec that only its user can mend.
type invalidError string

func (e invalidError) Error() string { return string(e) }

const errConfigMissing = invalidError(inputs.ConfigMissing)

// A coreCountError is too few core ConfigMaps, or too many.
type coreCountError struct{ want, got int }

func (e coreCountError) Error() string {
	return fmt.Sprintf("expected %d core ignition configs, found %d", e.want, e.got)
}

// A rendering is a config, with all that it was made from.
type rendering struct {
	cluster      api.HostedClusterSpec
	release      api.Release
	inputs       kube.Map
	core, tuning []*objects.Config

	config                 *policy.Config
	content, configuration api.Hash // of the cluster, as a token holds them
	source                 string
	sourceData             api.MirrorData
	// snapshot and payload are the last question that payloadFor was asked, and its answer.
	snapshot, payload kube.Map
}

// payloadFor returns the payload of a token that was created with a snapshot of the inputs.
func (p *pass) payloadFor(catalog *inputs.Catalog, snapshot kube.Map) kube.Map {
	r := &p.rendered
	if r.config != p.Config { // the janitor has rendered a later one while this pass was in a call
		return catalog.Refreshed(snapshot, p.Config.Values)
	}
	if snapshot != r.snapshot {
		r.snapshot, r.payload = snapshot, catalog.Refreshed(snapshot, r.config.Values)
	}
	return r.payload
}

// read fills in what a policy is told of a pool, given its NodePool and cluster.
func (o *Operator) read(ctx context.Context, p *policy.Pool) error {
	pool := p.NodePool
	if refusal := inputs.Refusal(pool.Spec.Release, pool.Status.Version, p.Cluster.Status.Completed); refusal != "" {
		return invalidError(refusal)
	}
	r := &o.memoOf(pool.Scope).rendered
	if err := o.render(ctx, r, pool, p.Cluster); err != nil {
		return err
	}
	p.Config, p.Deployed, p.BuiltFrom = r.config, api.MachineTemplate{}, api.BuiltFrom{}
	if pool.Spec.Strategy == api.InPlace {
		if s := api.MachineSets.Get(ctx, pool.Key); s != nil {
			p.Deployed, p.BuiltFrom = s.Spec.Template, s.Marks.BuiltFrom
		}
	} else if d := api.MachineDeployments.Get(ctx, pool.Key); d != nil {
		p.Deployed, p.BuiltFrom = d.Spec.Template, d.Marks.BuiltFrom
	}
	return nil
}

// render is upstream's NewConfigGenerator. It does nothing if r is still good.
func (o *Operator) render(ctx context.Context, r *rendering, pool *api.NodePool, cluster *api.HostedCluster) error {
	core, err := objects.CoreConfigs.List(ctx, cluster.Scope)
	tuning, err2 := objects.TuningConfigs.List(ctx, pool.Scope)
	if err != nil || err2 != nil {
		return errors.Join(err, err2)
	}
	if r.config != nil && r.inputs == pool.Spec.Inputs && r.release == pool.Spec.Release && r.cluster == cluster.Spec &&
		slices.Equal(r.core, core) && slices.Equal(r.tuning, tuning) {
		return nil
	}
	if pool.Spec.Inputs.Get(api.InputConfigMissing) != "" {
		return errConfigMissing
	}
	counted, err := countCore(ctx, cluster, core)
	if err != nil {
		return err
	}
	// Some inputs reach the hash only by way of a ConfigMap that another operator writes.
	all := o.inputs.Merge(cluster.Spec.Inputs).Merge(pool.Spec.Inputs).Filter(func(name string) bool {
		return name != api.InputTuningConfig && !slices.ContainsFunc(objects.CoreRoles, func(r objects.CoreRole) bool { return r.Input == name })
	})
	for _, c := range slices.Concat(counted, tuning) {
		all = all.Merge(c.Spec)
	}
	config := policy.NewConfig(o.catalog.Resolve(&cluster.Spec, pool.Spec.Release, all), o.catalog.Describe)
	config.AwaitsTuning = pool.Spec.Inputs.Get(api.InputTuningConfig) != "" && all.Get(api.InputTuningConfig) == ""
	*r = rendering{
		cluster: cluster.Spec, release: pool.Spec.Release, inputs: pool.Spec.Inputs, core: core, tuning: tuning,
		snapshot: config.Values, payload: config.Values,
		config: config, content: inputs.Content(cluster), configuration: inputs.Configuration(cluster),
	}
	r.source, r.sourceData = inputs.Source(pool.Name, pool.Spec.Inputs)
	return nil
}

// countCore is getCoreConfigs. An operator that renders HAProxy itself first
// deletes the ConfigMap of a control-plane operator that used to.
func countCore(ctx context.Context, cluster *api.HostedCluster, core []*objects.Config) ([]*objects.Config, error) {
	want := 2
	if cluster.Spec.Inputs.Get(api.InputImageSources) != "" {
		want++
	}
	legacy := slices.IndexFunc(core, func(c *objects.Config) bool { return c.Name == objects.LegacyHAProxyConfig })
	if cluster.Spec.Inputs.Get(api.InputLegacyHAProxy) != "" {
		want++
	} else if legacy >= 0 {
		if err := objects.Remove(ctx, objects.CoreConfigs, core[legacy]); err != nil {
			return nil, err
		}
		core = slices.Delete(slices.Clone(core), legacy, legacy+1)
	}
	if len(core) != want {
		return nil, coreCountError{want, len(core)}
	}
	return core, nil
}
