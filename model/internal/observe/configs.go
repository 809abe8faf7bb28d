package observe

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// configs follows the guest's copies of a pool's KubeletConfig.
type configs struct {
	wantedCopy history[mirrored]
	copyAct    act // what last changed the wish or a copy
	copies     []*api.MirroredConfig
	gap        integral
	lasting    watchdog
}

type mirrored struct {
	name string
	data api.MirrorData
}

func (o *Observer) watchConfigs() {
	api.HostedClusters.Observe(o.server, func(e kube.Event[api.HostedCluster]) {
		c := e.Object()
		if cluster := o.clusters[c.Scope.ID()]; cluster.mirrors != inputs.Mirrors(c.Spec.Release) {
			cluster.mirrors = !cluster.mirrors
			for _, scope := range c.Scope.Children() {
				o.pool(scope).measureConfigs()
			}
		}
	})
	api.GuestConfigs.Observe(o.server, func(e kube.Event[api.MirroredConfig]) {
		p := o.pool(e.Object().Scope)
		p.copyAct = o.act()
		if p.copies = slices.DeleteFunc(p.copies, func(c *api.MirroredConfig) bool { return c == e.Old }); e.New != nil {
			p.copies = append(p.copies, e.New)
		}
		p.measureConfigs()
		if e.New == nil && o.server.Writer() != "" && p.wantedThroughout(e.Old) {
			p.report(record.ConfigGaps, e.Old.Name, o.act(), "This guest ConfigMap was deleted although its KubeletConfig was wanted throughout.")
			p.lasting.barked = true // it is one gap, however long it lasts
		}
	})
}

func (p *pool) wantedThroughout(guest *api.MirroredConfig) bool {
	for wanted := range p.wantedCopy.since(p.cluster.horizon()) {
		if wanted.name != guest.Name || guest.Immutable && wanted.data != guest.Spec {
			return false
		}
	}
	return guest.Marks.Kubelet
}

func (p *pool) measureConfigs() {
	var wanted mirrored
	if p.live() && !p.windows && p.cluster.mirrors {
		wanted.name, wanted.data = inputs.Source(p.object.Name, p.object.Spec.Inputs)
	}
	if p.wantedCopy.set(wanted, p.Observer) {
		p.copyAct = p.act()
	}
	gap := int32(0)
	if wanted.name != "" && !slices.ContainsFunc(p.copies, func(c *api.MirroredConfig) bool { return mirrored{c.Name, c.Spec} == wanted }) {
		gap = 1
	}
	p.gap.set(p, record.ConfigGapSeconds, gap)
	p.lasting.set(p, gap > 0 && p.object.Status.Invalid == "", lastingGap{p})
}

type lastingGap struct{ *pool }

func (p lastingGap) bark(w *watchdog) {
	wanted, state := p.wantedCopy.now, "absent"
	if slices.ContainsFunc(p.copies, func(c *api.MirroredConfig) bool { return c.Name == wanted.name }) {
		state = "stale"
	}
	p.report(record.ConfigGaps, wanted.name, w.since, "This guest ConfigMap has been "+state+" for "+span(p.now()-w.since.at)+".")
}

func (p *pool) reportOrphanedConfigs() {
	for _, c := range p.copies {
		if c.Marks.Kubelet && c.Name != p.wantedCopy.now.name {
			p.report(record.OrphanedConfigMaps, c.Name, p.copyAct, "This guest ConfigMap is left although no pool wants it.")
		}
	}
}
