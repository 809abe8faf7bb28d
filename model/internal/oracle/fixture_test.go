package oracle

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/nodepool"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	catalog = inputs.NewCatalog(spec.BuiltinInputs())
	// commits holds the policies that stand for each recorded commit of HyperShift.
	commits = map[string]choices{
		"before8581": {policies.Secrets: "delete-eagerly"},
		"after8581":  {policies.Secrets: "keep-by-platform"},
		"main":       {},
		"pr8698":     {policies.Rollout: "split-hash"},
	}
)

// A fixture is a cluster with one pool of two replicas. As in the recordings,
// reads are never stale, no time passes, and no controller runs unless it is called.
type fixture struct {
	server        *kube.Server
	ctx           context.Context
	cluster, pool kube.Key
	policies      policy.Set
	operator      kube.Map // its inputs
}

func newFixture(code, platform, version string, strategy api.Strategy) *fixture {
	f := &fixture{server: kube.NewServer(&sim.Kernel{}, kube.Config{}), policies: pick("code", code, commits).set()}
	namespace := f.server.NewScope(nil, "cluster")
	f.ctx, f.cluster, f.pool = f.server.Outside(), namespace.Key(), f.server.NewScope(namespace, "workers").Key()
	objects.Add(f.ctx, api.HostedClusters, &api.HostedCluster{
		Meta: kube.Meta{Key: f.cluster}, Status: api.HostedClusterStatus{Completed: release(version)},
		Spec: api.HostedClusterSpec{Platform: api.Platform(oneOf("platform", platform, "aws", "azure", "kubevirt", "agent")), Release: release(version)},
	})
	objects.Add(f.ctx, api.NodePools, &api.NodePool{
		Meta: kube.Meta{Key: f.pool},
		Spec: api.NodePoolSpec{Replicas: 2, Strategy: strategy, MaxSurge: api.Amount{N: 1}, Release: release(version)},
	})
	f.set("config", "0")
	f.writeCore("fips", api.InputCoreRendering, "0")
	f.writeCore("ssh-key", api.InputSSHKey, "0")
	return f
}

func (f *fixture) start() *nodepool.Operator { return nodepool.New(catalog, f.operator, f.policies) }

func (f *fixture) editPool(edit func(*api.NodePool)) {
	objects.Edit(f.ctx, api.NodePools, f.pool, edit)
}

func (f *fixture) editCluster(edit func(*api.HostedCluster)) {
	objects.Edit(f.ctx, api.HostedClusters, f.cluster, edit)
}

// set gives a built-in input a value, on whatever holds it.
func (f *fixture) set(input, value string) {
	switch catalog.Input(input).Scope {
	case spec.PoolScope:
		f.editPool(func(p *api.NodePool) { p.Spec.Inputs = p.Spec.Inputs.With(input, value) })
	case spec.ClusterScope:
		f.editCluster(func(c *api.HostedCluster) { c.Spec.Inputs = c.Spec.Inputs.With(input, value) })
	default:
		f.operator = f.operator.With(input, value)
	}
}

// addPatch moves the pool's release by some patch versions.
func (f *fixture) addPatch(n int) {
	f.editPool(func(p *api.NodePool) { p.Spec.Release.Patch = uint16(int(p.Spec.Release.Patch) + n) })
}

func (f *fixture) coreKey(name string) kube.Key { return kube.Key{Scope: f.cluster.Scope, Name: name} }

func (f *fixture) writeCore(name, input, value string) {
	must(objects.CoreConfigs.CreateOrUpdate(f.ctx, f.coreKey(name), func(c objects.Config) objects.Config {
		c.Spec = c.Spec.With(input, value)
		return c
	}))
}

// A spy is a rollout policy that takes the rendered config, and ends the pass.
type spy struct {
	policy.Rollout
	config *policy.Config
}

var errSeen = errors.New("the config has been seen")

func (s *spy) Target(_ context.Context, p *policy.Pool) (policy.Target, error) {
	s.config = p.Config
	return policy.Target{}, errSeen
}

// render returns the config that the NodePool controller would hand to its policy.
func (f *fixture) render() (*policy.Config, error) {
	s, set := &spy{}, f.policies
	set.Rollout = func() policy.Rollout { return s }
	if err := nodepool.New(catalog, f.operator, set).Reconcile(f.ctx, f.pool); !errors.Is(err, errSeen) {
		return nil, err
	}
	return s.config, nil
}
