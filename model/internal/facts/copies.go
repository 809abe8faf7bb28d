package facts

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/sim/kube"
)

// guestCopies is the guest cluster's copies of a pool's KubeletConfig.
type guestCopies struct {
	Copies     []*api.MirroredConfig
	WantedCopy History[Copy]
	// CopyLacking is true while a copy is wanted, and is absent or stale.
	CopyLacking bool
	// CopiesChanged is the last change to a copy, or to the one wanted.
	CopiesChanged Moment
}

// A Copy is a guest ConfigMap. The zero value is none.
type Copy struct {
	Name string
	Data api.MirrorData
}

func (f *Fleet) watchGuestCopies() {
	api.HostedClusters.Observe(f.server, f.onHostedCluster)
	watch(f, api.GuestConfigs, (*Pool).onGuestCopy)
}

func (f *Fleet) onHostedCluster(e kube.Event[api.HostedCluster]) {
	cluster := f.clusters[e.Object().Scope.ID()]
	if mirrors := inputs.Mirrors(e.Object().Spec.Release); mirrors != cluster.mirrors {
		cluster.mirrors = mirrors
		for _, p := range cluster.Pools {
			p.updateCopies()
		}
	}
}

func (p *Pool) onGuestCopy(e kube.Event[api.MirroredConfig]) {
	f := p.fleet
	p.CopiesChanged = f.Moment()
	p.Copies = slices.DeleteFunc(p.Copies, func(c *api.MirroredConfig) bool { return c.Key == e.Object().Key })
	if e.New != nil {
		p.Copies = append(p.Copies, e.New)
	}
	p.updateCopies()
	if e.New == nil && f.writer != "" {
		send(f, &f.On.CopyDeleted, CopyDeletion{p, e.Old})
	}
}

func (p *Pool) updateCopies() {
	var wanted Copy
	if p.Live() && !p.Plain && p.Cluster.mirrors {
		wanted.Name, wanted.Data = inputs.Source(p.NodePool.Name, p.NodePool.Spec.Inputs)
	}
	if p.WantedCopy.set(p.fleet, wanted) {
		p.CopiesChanged = p.fleet.Moment()
	}
	isWanted := func(c *api.MirroredConfig) bool { return Copy{c.Name, c.Spec} == wanted }
	p.CopyLacking = wanted.Name != "" && !slices.ContainsFunc(p.Copies, isWanted)
	send(p.fleet, &p.fleet.On.CopiesChanged, p)
}
