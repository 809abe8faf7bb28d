package dump

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Route is how a cluster's nodes reach its API server, which decides the image of the proxy on each of them.
type Route struct {
	SharedIngress bool
	// IngressShown is true if the object shows whether it uses shared ingress.
	IngressShown bool
	// Proxied is true if the traffic takes an HTTPS proxy. MayBypass is true if
	// that rests on a noProxy not covering an address that the object does not show.
	Proxied, MayBypass bool
	// ParsesProxy is true if HyperShift needs httpsProxy to be a URL, which it checks before it reads noProxy.
	ParsesProxy bool
}

// routeOf follows upstream's UseSharedIngressHC and ConnectsThroughInternetToControlplane.
func routeOf(n *tree.Node) (r Route) {
	azure, proxy := manifest.At(n, "spec.platform.azure"), manifest.At(n, "spec.configuration.proxy")
	identities := text.Fold(manifest.Text(azure, "azureAuthenticationConfig.azureAuthenticationConfigType"))
	if azure.Get("managedIdentities") != nil { // as older APIs have it
		identities = "managedidentities"
	}
	access := text.Fold(cmp.Or(manifest.Text(azure, "topology"), manifest.Text(n, "spec.platform.aws.endpointAccess"), "Public"))
	r.SharedIngress = identities == "managedidentities" && access != "private"
	r.IngressShown = identities != "" || access == "private"

	noProxy, host := manifest.Text(proxy, "noProxy"), manifest.Text(n, "status.controlPlaneEndpoint.host")
	port := manifest.Text(n, "status.controlPlaneEndpoint.port")
	r.ParsesProxy = manifest.Text(proxy, "httpsProxy") != "" && access == "public"
	r.Proxied = r.ParsesProxy && !bypasses(noProxy, host, port, manifest.At(n, "spec.networking"))
	r.MayBypass = r.Proxied && noProxy != "" && host == ""
	return r
}

// bypasses follows upstream's shouldSkipProxyForKAS.
func bypasses(noProxy, host, port string, networking *tree.Node) bool {
	first := func(path string) string {
		if items := manifest.Items(networking, path); len(items) > 0 {
			return manifest.Text(items[0], "cidr")
		}
		return ""
	}
	services, internal := first("serviceNetwork"), cmp.Or(manifest.Text(networking, "apiServer.advertiseAddress"), defaultAddress(networking))
	return slices.ContainsFunc(strings.Split(noProxy, ","), func(entry string) bool {
		entry = strings.TrimSpace(entry)
		return entry != "" && (entry == "*" || strings.Contains(entry, "kubernetes") || entry == services || entry == first("clusterNetwork") ||
			covers(entry, internal, cmp.Or(manifest.Text(networking, "apiServer.port"), "6443")) || covers(entry, host, port))
	})
}

// defaultAddress is where nodes reach the API server, unless advertiseAddress is set.
func defaultAddress(networking *tree.Node) string {
	if services := manifest.Items(networking, "serviceNetwork"); len(services) > 0 && strings.Contains(manifest.Text(services[0], "cidr"), ":") {
		return "fd00::1"
	}
	return "172.20.0.1"
}

// covers reports whether an entry of NO_PROXY names a host. Any port matches one that is not known.
func covers(entry, host, port string) bool {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		address, err := netip.ParseAddr(host)
		return err == nil && prefix.Contains(address)
	}
	if name, only, err := net.SplitHostPort(entry); err == nil {
		if only != "" && port != "" && only != port {
			return false
		}
		entry = name
	}
	entry, host = strings.ToLower(strings.TrimPrefix(entry, "*")), strings.ToLower(host)
	return host != "" && (host == entry || strings.HasSuffix(host, "."+strings.TrimPrefix(entry, ".")))
}
