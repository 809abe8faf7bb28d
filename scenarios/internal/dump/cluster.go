package dump

import (
	"cmp"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Cluster is a HostedCluster.
type Cluster struct {
	Object
	Platform api.Platform
	Image    string
	Stored   hypershift.Object
	Labels   Labels
	// OperatorImage is what the control-plane operator's image is taken from.
	OperatorImage string
	// Completed is the last release that it reached. Versions has each image that its status names.
	Completed api.Release
	Versions  map[string]api.Release
	Pause     Pause
	Inputs    document.Values
	Route     Route
	// HealthCheck is for the pools that have no such annotations of their own.
	HealthCheck HealthCheck
	// SkipsValidation is true if its pools may have any release.
	SkipsValidation bool

	SSHKey, PullSecret, TrustBundle string // the names of Secrets and a ConfigMap
	// Other holds digests of the fields whose effect on nodes is not known, by path.
	Other map[string]string
}

// assumed holds the values that HyperShift takes for fields that are absent.
var assumed = map[string]string{
	"platform.aws.endpointAccess": "Public",
	"platform.azure.topology":     "Public",
	"networking.apiServer.port":   "6443",
}

// clusterSpec returns a spec in which values that do the same to nodes are written alike.
func clusterSpec(n *tree.Node) *tree.Node {
	s := n.Get("spec")
	for path, value := range assumed {
		if text.Fold(manifest.Text(s, path)) == text.Fold(value) {
			manifest.Take(s, path)
		}
	}
	const address = "networking.apiServer.advertiseAddress"
	if manifest.Text(s, address) == defaultAddress(s.Get("networking")) {
		manifest.Take(s, address)
	}
	if access := manifest.At(s, "platform.aws.endpointAccess"); manifest.TextOf(access) == "PublicAndPrivate" {
		access.Text = "Private" // nodes take the private endpoint
	}
	if manifest.Text(s, "configuration.proxy.httpProxy")+manifest.Text(s, "configuration.proxy.httpsProxy") == "" {
		manifest.Take(s, "networking.machineNetwork") // upstream's defaultProxyStatus then computes no list of exceptions
	}
	return s
}

func (d *Dump) addCluster(o Object, n *tree.Node) {
	stored := hypershift.ReadCluster(n)
	s := clusterSpec(n)
	take := func(path string) *tree.Node { return manifest.Take(s, path) }
	c := &Cluster{
		Object: o, Stored: stored, Platform: d.platform(o, s), Image: manifest.TextOf(take("release.image")), Versions: map[string]api.Release{},
		Labels:      LabelsOf(n),
		SSHKey:      d.redactor.Alias("Secret", manifest.TextOf(take("sshKey.name"))),
		PullSecret:  d.redactor.Alias("Secret", manifest.TextOf(take("pullSecret.name"))),
		TrustBundle: d.redactor.Alias("ConfigMap", manifest.TextOf(take("additionalTrustBundle.name"))),
	}
	observed := manifest.Text(n, "status.version.observedGeneration")
	c.Pause = d.pause(o, s, d.conditions(n, "status.conditions"), observed == manifest.Text(n, "metadata.generation"))
	c.readVersions(manifest.At(n, "status.version"))

	sharedIngress := ""
	if c.Route = routeOf(n); c.Route.SharedIngress {
		sharedIngress = "true"
		d.note(Assumed, o, "public Azure clusters with managed identities use shared ingress")
	}
	var proxy *tree.Node // one that API traffic does not take stays a part of http_proxy
	if c.Route.Proxied {
		proxy = take("configuration.proxy.httpsProxy")
	}
	take("configuration.apiServer.tlsSecurityProfile")
	override, pinned := annotation(n, "control-plane-operator-image"), take("controlPlaneRelease")
	c.OperatorImage = cmp.Or(manifest.TextOf(override), manifest.Text(pinned, "image"), c.Image)
	fips := ""
	if text.Fold(manifest.Text(s, "fips")) == "true" {
		fips = "fips"
	}
	c.Inputs = document.Values{
		{Name: api.InputSharedIngress, Value: sharedIngress},
		{Name: api.InputImageSources, Value: d.digest(take("imageContentSources"))},
		{Name: api.InputProxy, Value: d.digest(proxy)},
		{Name: api.InputHTTPProxy, Value: d.digest(take("configuration.proxy"))},
		{Name: "image_config", Value: d.digest(take("configuration.image"))},
		{Name: "tls_profile", Value: d.DigestText(hypershift.TLSProfile(stored))},
		{Name: "cluster_config", Value: d.digest(take("configuration"))},
		{Name: "pull_secret_name", Value: manifest.DigestText(c.PullSecret)},
		{Name: "trust_bundle_name", Value: manifest.DigestText(c.TrustBundle)},
		{Name: api.InputAPIAddress, Value: d.digest(take("networking.apiServer.advertiseAddress"), take("networking.apiServer.port"))},
		{Name: api.InputMachineNetwork, Value: d.digest(take("networking.machineNetwork"))},
		{Name: api.InputEndpointAccess, Value: d.digest(take("platform.aws.endpointAccess"))},
		{Name: api.InputCPOImage, Value: d.digest(cmp.Or(override, pinned))},
		{Name: api.InputCoreRendering, Value: fips},
	}
	for _, path := range hypershift.InertClusterFields {
		take(path)
	}
	take("infraID") // the API server keeps it once it is set, and there are no machines before that
	c.HealthCheck = d.healthCheck(o, n)
	c.SkipsValidation = annotation(n, "skip-release-image-validation") != nil
	c.Other = remainder(s)
	otherAnnotations(n, c.Other)
	d.Clusters[o.ID] = c
}

func (c *Cluster) readVersions(status *tree.Node) {
	history := manifest.Items(status, "history") // the newest comes first
	for _, entry := range append([]*tree.Node{status.Get("desired")}, history...) {
		release, err := document.ParseRelease(manifest.Text(entry, "version"))
		if err != nil {
			continue
		}
		image := manifest.Text(entry, "image")
		c.Versions[image] = cmp.Or(c.Versions[image], release) // a floating tag has had several
		if c.Completed == (api.Release{}) && text.Fold(manifest.Text(entry, "state")) == "completed" {
			c.Completed = release
		}
	}
}

// platform is empty if the object names none.
func (d *Dump) platform(o Object, s *tree.Node) api.Platform {
	name := manifest.TextOf(manifest.Take(s, "platform.type"))
	platform, err := text.Choose("platform", name, document.Platforms())
	if err != nil && name != "" {
		d.note(Warning, o, "%v; it gets the generic provider", err)
		return "none"
	}
	return platform
}

func remainder(s *tree.Node) map[string]string {
	other := map[string]string{}
	if s != nil {
		for _, item := range s.Items {
			if digest := manifest.Digest(item); digest != "" {
				other["spec."+item.Name] = digest
			}
		}
	}
	return other
}
