// Package inputs works out which inputs reach a pool.
package inputs

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Catalog holds a world's inputs by name. It is immutable.
type Catalog struct {
	byName    map[string]*spec.Input
	defaulted []*spec.Input
	// conditions counts how often a definition asks for another input's value.
	conditions int
}

// fewConditions is how many searches of a pool's values cost less than a table of them.
const fewConditions = 32

var generatedKubelet = spec.Input{
	Name: api.InputGeneratedKubelet, Scope: spec.PoolScope, Feeds: api.FullHash | api.ShortHash | api.RolloutHash,
}

// NewCatalog indexes the definitions.
func NewCatalog(definitions []spec.Input) *Catalog {
	c := &Catalog{byName: make(map[string]*spec.Input, len(definitions)+1)}
	c.byName[generatedKubelet.Name] = &generatedKubelet
	for i := range definitions {
		in := &definitions[i]
		c.conditions += len(in.Where.Inputs)
		if c.byName[in.Name] = in; in.Default != "" {
			c.defaulted = append(c.defaulted, in)
		}
	}
	return c
}

// Input returns a definition, or nil.
func (c *Catalog) Input(name string) *spec.Input { return c.byName[name] }

// Describe tells a policy what it may know of an input.
func (c *Catalog) Describe(name string) policy.Input {
	if in := c.byName[name]; in != nil {
		return policy.Input{Feeds: in.Feeds, Operator: in.Scope == spec.OperatorScope}
	}
	return policy.Input{}
}

// Resolve takes the operator's, the cluster's and the pool's values together,
// and returns those that reach the pool, with its release among them.
func (c *Catalog) Resolve(cluster *api.HostedClusterSpec, release api.Release, all kube.Map) kube.Map {
	all = all.With(api.InputRelease, release.String())
	if all.Get(api.InputProxy) != "" && all.Get(api.InputCPOImage) == "" {
		// The proxy's static pod runs the control-plane operator's image, which comes with the cluster's release unless it is pinned.
		all = all.With(api.InputCPOImage, "@"+cluster.Release.String())
	}
	valueOf := all.Get
	if c.conditions > fewConditions {
		table := maps.Collect(all.All())
		valueOf = func(name string) string { return table[name] }
	}
	applies := func(in *spec.Input) bool {
		differs := func(v spec.Value) bool { return valueOf(v.Name) != v.Value }
		rest := spec.Where{Platform: in.Where.Platform, Release: in.Where.Release}
		return !slices.ContainsFunc(in.Where.Inputs, differs) && rest.Holds(cluster.Platform, release, all)
	}
	values := all.Filter(func(name string) bool {
		in := c.byName[name]
		return in != nil && applies(in) && reaches(name, cluster.Platform, all)
	})
	for _, in := range c.defaulted {
		if values.Get(in.Name) == "" && applies(in) {
			values = values.With(in.Name, in.Default)
		}
	}
	return values
}

// reaches follows upstream's rendering of the API server proxy and its choice of image.
func reaches(name string, platform api.Platform, all kube.Map) bool {
	set := func(name string) bool { return all.Get(name) != "" }
	haproxy := func() bool { return !set(api.InputLegacyHAProxy) && !set(api.InputProxy) }
	switch name {
	case api.InputHAProxyAnnotation:
		return haproxy()
	case api.InputRegistryOverride:
		return haproxy() && !set(api.InputHAProxyAnnotation)
	case api.InputHAProxyImage:
		return haproxy() && !set(api.InputHAProxyAnnotation) && set(api.InputSharedIngress)
	case api.InputReleaseHAProxy:
		return haproxy() && !set(api.InputHAProxyAnnotation) && !set(api.InputSharedIngress)
	case api.InputSharedIngressAddress:
		return set(api.InputSharedIngress)
	case api.InputCPOImage:
		return set(api.InputProxy) && !set(api.InputLegacyHAProxy)
	case api.InputMachineNetwork:
		return set(api.InputProxy) || set(api.InputHTTPProxy)
	case api.InputSecurityGroup:
		return platform == api.AWS
	}
	return true
}

// Source returns the name and data of the KubeletConfig source that a pool implies, if any.
func Source(pool string, values kube.Map) (name string, data api.MirrorData) {
	if data.Config = values.Get(api.InputKubeletConfig); data.Config == "" {
		return "", data
	}
	if name = values.Get(api.InputKubeletConfigName); name == "" {
		name = "kubelet"
	}
	return name + "-" + pool, data
}

// Mirrors reports whether a release's config operator copies KubeletConfigs to the guest.
func Mirrors(release api.Release) bool { return release.Stream() >= 18 }
