package spec

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
)

// A Manager is what runs a cluster's pools.
type Manager string

// The managers.
const (
	HyperShift Manager = "hypershift"  // its pools are NodePools
	ClusterAPI Manager = "cluster-api" // its pools are MachineDeployments, and no operator stands before them
)

// Preflight says which of Cluster API's preflight checks a MachineSet must pass to create or repair a machine.
type Preflight string

// The sets of checks.
const (
	PreflightOff     Preflight = "off"
	PreflightOn      Preflight = "on"      // all that hold for every bootstrap provider
	PreflightKubeadm Preflight = "kubeadm" // and KubeadmVersionSkew
)

func init() {
	enum("manager", HyperShift, ClusterAPI)
	enum("set of preflight checks", PreflightOff, PreflightOn, PreflightKubeadm)
}

// DefaultPool returns a pool of no replicas with this manager's defaults.
func (m Manager) DefaultPool(name string) Pool {
	p := DefaultPool(name)
	if m == ClusterAPI {
		p.StartupTimeout, p.MaxUnhealthy = 10*time.Minute, api.Amount{N: 100, Percent: true}
	}
	return p
}

// deploymentInputs are the built-in inputs that a MachineDeployment has.
var deploymentInputs = []string{
	api.InputRelease, "config", api.InputInstanceType, api.InputFailureDomain,
	"subnet", "boot_image", "platform_config", "node_labels", "taints",
}

// Reads reports whether an input means anything in this manager's clusters.
func (m Manager) Reads(input string, scope Scope) bool {
	if m != ClusterAPI {
		return scope != WindowsScope
	}
	return scope == PoolScope && (builtinScopes[input] == "" || slices.Contains(deploymentInputs, input))
}

// checkRelease refuses a version of what the manager does not run. Zero stands for none.
func (m Manager) checkRelease(r api.Release) *Error {
	switch {
	case r == api.Release{} || r.Kubernetes() == (m == ClusterAPI):
		return nil
	case m == ClusterAPI:
		return refuse("release", `%s is not a Kubernetes version such as "1.33.2", which a plain Cluster API cluster needs`, r)
	}
	return refuse("release", `%s is not an OpenShift release of 4.0 or later; a Kubernetes version needs manager = %q`, r, ClusterAPI)
}

// conflicts checks the rules that span several keys of a cluster.
func (c *Cluster) conflicts() *Error {
	const needsManager = `it needs manager = "cluster-api"`
	switch plain := c.Manager == ClusterAPI; {
	case !plain && c.Topology:
		return refuse("topology", needsManager)
	case !plain && c.Preflight != "":
		return refuse("preflight", needsManager)
	case !c.Topology && c.UpgradeConcurrency != 0:
		return refuse("upgrade_concurrency", "it needs topology = true")
	case plain:
		for name := range c.Inputs.All() {
			return refuse("inputs."+name, "a plain Cluster API cluster has no inputs of its own; only its pools do")
		}
	}
	return c.Manager.checkRelease(c.Release)
}

// CheckPool says why the cluster cannot have a pool that is sound in itself, or returns nil.
func (c *Cluster) CheckPool(p *Pool) *Error {
	const needsTopology = `it needs a cluster with manager = "cluster-api" and topology = true`
	switch {
	case p.DeferUpgrade && !c.Topology:
		return refuse("defer_upgrade", needsTopology)
	case p.HoldUpgradeSequence && !c.Topology:
		return refuse("hold_upgrade_sequence", needsTopology)
	case p.Upgrade == api.InPlace && c.Manager == ClusterAPI:
		return refuse("upgrade", "in-place is HyperShift's; a MachineDeployment takes replace or on-delete")
	}
	for name := range p.Inputs.All() {
		if !c.Manager.Reads(name, PoolScope) {
			return refuse("inputs."+name, "this input is HyperShift's; a MachineDeployment has config, instance_type and failure_domain")
		}
	}
	return c.Manager.checkRelease(p.Release)
}

// ForManager returns the pool as a change creates it in a cluster of this manager.
func (p *Pool) ForManager(m Manager) *Pool {
	if m != ClusterAPI || p.ForClusterAPI == nil {
		return p
	}
	plain := *p
	plain.StartupTimeout, plain.MaxUnhealthy, plain.ForClusterAPI = p.ForClusterAPI.StartupTimeout, p.ForClusterAPI.MaxUnhealthy, nil
	return &plain
}
