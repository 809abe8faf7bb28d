// Package hcco is a cluster's hosted-cluster config operator: KubeletConfig
// mirroring, the in-place upgrader and its drainer, and the daemon on each node.
package hcco

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// passLength is how long the resources controller's pass runs before it gets to KubeletConfigs.
var passLength = sim.Uniform(500*time.Millisecond, 5*time.Second)

type mirror struct {
	cloud   *cloud.Cloud
	release api.Release
	policy  policy.Mirror
}

func wakeCluster(q *kube.Queue, e kube.Event[api.MirroredConfig]) {
	q.Add(e.Object().Scope.Parent().Key())
}

var mirrorWatches = []kube.Watch{api.HostedClusters.WatchSelf(), api.SourceConfigs.Watch(wakeCluster), api.GuestConfigs.Watch(wakeCluster)}

// Mirror returns the controller that copies KubeletConfigs to the guest. It has one key.
func Mirror(s *cloud.Cloud, release api.Release, p policy.Mirror) kube.Controller {
	m := &mirror{s, release, p}
	return kube.Controller{Name: string(policy.MirrorHost), Watches: objects.Watches(mirrorWatches, policy.MirrorHost, p), Reconcile: m.reconcile}
}

// reconcile is reconcileKubeletConfig. Any error ends it before a copy is pruned.
func (m *mirror) reconcile(ctx context.Context, key kube.Key) error {
	if cluster := api.HostedClusters.Get(ctx, key); cluster == nil || cluster.Spec.Release != m.release {
		return nil // an upgrade has begun, and this process only waits to be replaced
	}
	kube.Sleep(ctx, m.cloud.Group(key.Scope).Draw(cloud.MirrorPass, passLength))
	sources, err := api.SourceConfigs.List(ctx, key.Scope)
	for i := 0; i < len(sources) && err == nil; i++ {
		err = m.policy.Copy(ctx, policy.Copy{Source: sources[i], Release: m.release})
	}
	if err != nil {
		return err
	}
	copies, err := api.GuestConfigs.List(ctx, key.Scope)
	for i := 0; i < len(copies) && err == nil; i++ {
		guest := copies[i]
		if guest.Marks.Kubelet && !listed(sources, guest.Key) {
			err = m.policy.Prune(ctx, policy.Stray{Copy: guest, Sources: sources})
		}
	}
	return err
}

// listed relies on the order of a list.
func listed(configs []*api.MirroredConfig, key kube.Key) bool {
	_, found := slices.BinarySearchFunc(configs, key, func(c *api.MirroredConfig, key kube.Key) int {
		if c.Scope != key.Scope {
			return cmp.Compare(c.Scope.ID(), key.Scope.ID())
		}
		return cmp.Compare(c.Name, key.Name)
	})
	return found
}
