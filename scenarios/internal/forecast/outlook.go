package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Outlook is what one variant's changes ask of a pool, and what is in doubt about it.
type Outlook struct {
	// Upgrade, Paused and Replicas are as the last change leaves them. A Windows set has no Upgrade.
	Upgrade          api.Strategy
	Paused           bool
	Replicas         int32
	Created, Deleted bool
	// Asked names the inputs that changes set or move for it, in the order of the changes.
	Asked  []string
	Doubts []Doubt

	autoscale api.Autoscale
	release   api.Release
	inputs    kube.Map
}

type site struct {
	platform api.Platform
	release  api.Release
	inputs   kube.Map
	pools    map[string]*Outlook
}

// Outlooks describes each pool of a resolved variant by its "CLUSTER/POOL",
// and also those that the import left out.
func (f *Forecast) Outlooks(variant *document.Document, world *spec.World) map[string]*Outlook {
	sites := sitesOf(world)
	changes := slices.Clone(world.Changes)
	slices.SortStableFunc(changes, func(a, b spec.Change) int { return cmp.Compare(a.At, b.At) })
	scopes := map[string]spec.Scope{}
	for _, input := range world.Inputs {
		scopes[input.Name] = input.Scope
	}
	for i := range changes {
		apply(sites, &changes[i], scopes)
	}
	unstated := unstatedBuild(world)
	outlooks := map[string]*Outlook{}
	for cluster, s := range sites {
		for pool, o := range s.pools {
			if outlooks[cluster+"/"+pool] = o; unstated && o.Upgrade != "" {
				o.Doubts = append(o.Doubts, unstatedOperator)
			}
		}
	}
	f.addDoubts(outlooks, variant)
	return outlooks
}

func (f *Forecast) addDoubts(outlooks map[string]*Outlook, variant *document.Document) {
	given := map[[2]string]bool{} // by cluster and input
	for _, c := range variant.Clusters {
		for _, v := range c.Inputs {
			given[[2]string{c.Name, v.Name}] = true
		}
	}
	for _, d := range f.Doubts {
		if outlooks[d.Pool] == nil {
			outlooks[d.Pool] = &Outlook{}
		}
		o := outlooks[d.Pool]
		cluster, _, _ := strings.Cut(d.Pool, "/")
		matters := len(d.When) == 0 || slices.ContainsFunc(d.When, func(input string) bool { return slices.Contains(o.Asked, input) })
		if matters && !given[[2]string{cluster, d.settledBy}] {
			o.Doubts = append(o.Doubts, d)
		}
	}
}

func sitesOf(world *spec.World) map[string]*site {
	sites := map[string]*site{}
	for _, c := range world.Clusters {
		s := &site{c.Platform, c.Release, c.Inputs.Merge(world.Operator), map[string]*Outlook{}}
		for i := range c.Pools {
			s.add(&c.Pools[i])
		}
		sites[c.Name] = s
	}
	for _, w := range world.Windows {
		s := &site{pools: map[string]*Outlook{}}
		for _, set := range w.Sets {
			s.pools[set.Name] = &Outlook{Replicas: set.Replicas, inputs: w.Inputs}
		}
		if w.BYOH > 0 {
			s.pools[spec.BYOHSet] = &Outlook{Replicas: w.BYOH, inputs: w.Inputs}
		}
		sites[w.Name] = s
	}
	return sites
}

func (s *site) add(p *spec.Pool) *Outlook {
	s.pools[p.Name] = &Outlook{
		Upgrade: p.Upgrade, Paused: p.Paused, Replicas: p.Replicas,
		autoscale: p.Autoscale, release: cmp.Or(p.Release, s.release), inputs: p.Inputs.Merge(s.inputs),
	}
	return s.pools[p.Name]
}

// apply only labels pools; the model decides what happens to them.
func apply(sites map[string]*site, change *spec.Change, scopes map[string]spec.Scope) {
	clusterGlob, poolGlob, _ := strings.Cut(change.Pools, "/")
	everywhere := slices.ContainsFunc(change.Set, func(v spec.Value) bool { return scopes[v.Name] == spec.OperatorScope })
	if name := cmp.Or(change.Clusters, clusterGlob); sites[name] != nil && !everywhere { // an import has a change for each of thousands of pools
		sites = map[string]*site{name: sites[name]}
	}
	for cluster, s := range sites {
		inCluster := document.Matches(change.Clusters, cluster) && document.Matches(clusterGlob, cluster)
		selected := map[*Outlook]bool{}
		for name, o := range s.pools {
			if inCluster && document.Matches(poolGlob, name) && change.Where.Holds(s.platform, o.release, o.inputs) {
				selected[o] = true
			}
		}
		for _, o := range s.pools {
			for _, v := range change.Set {
				if scope := scopes[v.Name]; selected[o] || scope == spec.OperatorScope || scope != spec.PoolScope && len(selected) > 0 {
					o.set(v)
				}
			}
			if selected[o] {
				o.edit(change)
			}
			if change.ControlPlane != noRelease && len(selected) > 0 && o.inputs.Get(api.InputProxy) != "" && o.inputs.Get(api.InputCPOImage) == "" {
				o.set(spec.Value{Name: api.InputCPOImage}) // it comes with the release
			}
		}
		if change.Create != nil && inCluster && (len(selected) > 0 || len(s.pools) == 0) {
			s.add(change.Create).Created = true
		}
	}
}

func (o *Outlook) set(v spec.Value) {
	if o.inputs = o.inputs.With(v.Name, v.Value); !slices.Contains(o.Asked, v.Name) {
		o.Asked = append(o.Asked, v.Name)
	}
	if release, err := api.ParseRelease(v.Value); err == nil && v.Name == api.InputRelease {
		o.release = release
	}
}

func (o *Outlook) edit(change *spec.Change) {
	edit := change.Edit
	o.Deleted = o.Deleted || change.Delete
	if edit.Upgrade != nil && o.Upgrade != "" {
		o.Upgrade = *edit.Upgrade
	}
	if edit.Paused != nil && o.Upgrade != "" {
		o.Paused = *edit.Paused
	}
	if edit.Replicas != nil {
		o.Replicas, o.autoscale = *edit.Replicas, api.Autoscale{}
	}
	if edit.Autoscale != nil {
		o.autoscale = *edit.Autoscale
	}
	if o.autoscale.Enabled() {
		o.Replicas = o.autoscale.Clamp(*cmp.Or(change.Demand, &o.Replicas))
	}
}
