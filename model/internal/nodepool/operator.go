// Package nodepool is the HyperShift operator: its NodePool controller and its
// Secret janitor, as at openshift/hypershift 3ee9615567.
package nodepool

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Operator is one start of the process.
type Operator struct {
	catalog          *inputs.Catalog
	inputs           kube.Map
	immutableSources bool // one of those inputs

	rollout    policy.Rollout
	secrets    policy.Secrets
	completion policy.Completion
	mirror     policy.Mirror

	memos   []*memo // by scope
	spare   []*pass
	sweep   policy.Pool // the janitor's, which has one worker
	sweepNP api.NodePool
}

// New returns an operator with these inputs of its own, and its policies built anew.
func New(catalog *inputs.Catalog, values kube.Map, set policy.Set) *Operator {
	return &Operator{
		catalog: catalog, inputs: values, immutableSources: values.Get(api.InputImmutableSources) != "",
		rollout: set.Rollout(), secrets: set.Secrets(), completion: set.Completion(), mirror: set.Mirror(),
	}
}

// Machines and core ConfigMaps wake no pool, nor does a source ConfigMap.
var poolWatches = []kube.Watch{
	api.NodePools.WatchSelf(),
	api.HostedClusters.Watch(func(q *kube.Queue, e kube.Event[api.HostedCluster]) {
		for _, pool := range e.Object().Scope.Children() {
			if api.NodePools.Get(q.Context(), pool.Key()) != nil {
				q.Add(pool.Key())
			}
		}
	}),
	api.MachineDeployments.WatchScope(), api.MachineSets.WatchScope(),
	api.Tokens.WatchScope(), api.UserDatas.WatchScope(), objects.TuningConfigs.WatchScope(),
	api.Machines.Watch(nil), api.SourceConfigs.Watch(nil), api.Records.Watch(nil),
	objects.CoreConfigs.Watch(nil), objects.HealthChecks.Watch(nil),
}

// The janitor watches Secrets and nothing else.
var janitorWatches = []kube.Watch{api.Tokens.WatchSelf(), api.UserDatas.WatchSelf()}

// Controllers returns the NodePool controller and the janitor.
func (o *Operator) Controllers() []kube.Controller {
	pools := objects.Watches(poolWatches, policy.NodePoolHost, o.rollout)
	pools = objects.Watches(pools, policy.NodePoolHost, o.secrets)
	pools = objects.Watches(pools, policy.NodePoolHost, o.completion)
	pools = objects.Watches(pools, policy.NodePoolHost, o.mirror)
	return []kube.Controller{{
		Name: string(policy.NodePoolHost), Watches: pools, Reconcile: o.Reconcile,
		Workers: 10, BackOff: kube.BackOff{First: time.Second, Max: 10 * time.Second},
	}, {
		Name: string(policy.JanitorHost), Watches: objects.Watches(janitorWatches, policy.JanitorHost, o.secrets), Reconcile: o.Sweep,
		Resyncs: len(janitorWatches),
	}}
}
