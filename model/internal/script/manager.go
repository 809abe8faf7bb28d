package script

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// This file sorts out what is for HyperShift and what is for plain Cluster API. A part of a change or
// a fault passes by the clusters that it means nothing to, and is an error if it selects no others.

// Spec returns a hosted or a plain cluster's, and nil for a Windows cluster.
func (c *Cluster) Spec() *spec.Cluster { return cmp.Or(c.Hosted, c.Plain) }

// Topology reports whether the cluster's pools are entries of a topology.
func (c *Cluster) Topology() bool { return c.Plain != nil && c.Plain.Topology }

// runs reports whether the release is of the kind that the cluster has.
func (c *Cluster) runs(r api.Release) bool {
	return c.Spec() != nil && r.Kubernetes() == (c.Plain != nil)
}

// creates reports whether the cluster can have a pool that a change creates. Under a topology, a pool has no version of its own.
func (c *Cluster) creates(p *spec.Pool) bool {
	return c.Spec() != nil && c.Spec().CheckPool(p) == nil && (!c.Topology() || p.Release == api.Release{})
}

// Takes reports whether a change can give this value to the cluster or its pools.
func (s *Script) Takes(c *Cluster, v spec.Value) bool {
	if v.Name == api.InputRelease {
		release, _ := api.ParseRelease(v.Value) // World.Check has refused a malformed one
		return c.runs(release) && !c.Topology()
	}
	return c.Spec() != nil && c.Spec().Manager.Reads(v.Name, s.scopeOf(v.Name))
}

// Narrow returns a change without the parts that pass a hosted or plain cluster by.
func (s *Script) Narrow(change *spec.Change, c *Cluster) *spec.Change {
	if !s.hasPlain {
		return change
	}
	narrow := *change
	narrow.Set = slices.DeleteFunc(slices.Clone(change.Set), func(v spec.Value) bool { return !s.Takes(c, v) })
	if !c.runs(change.ControlPlane) {
		narrow.ControlPlane = api.Release{}
	}
	if !c.Topology() {
		narrow.Edit.DeferUpgrade, narrow.Edit.HoldUpgradeSequence = nil, nil
	}
	return &narrow
}

// inputTarget is the pools that take a value of a pool's input.
func (r *resolver) inputTarget(v spec.Value) target {
	noun := "NodePool"
	var release api.Release
	if v.Name == api.InputRelease {
		release, _ = api.ParseRelease(v.Value) // World.Check has refused a malformed one
	}
	switch {
	case release.Kubernetes():
		noun = "MachineDeployment with a Kubernetes version of its own (a topology's is control_plane)"
	case v.Name == api.InputRelease && r.hasPlain:
		noun = "NodePool (only those take an OpenShift release)"
	case r.hasPlain && !spec.ClusterAPI.Reads(v.Name, spec.PoolScope):
		noun = fmt.Sprintf("NodePool (only those have %s)", v.Name)
	}
	return target{noun, false, func(r *resolver, _ *spec.Change, i int) bool {
		return r.Takes(&r.Clusters[r.Pools[i].Cluster], v)
	}}
}

// controlPlaneTarget is the clusters whose control plane can run a release.
func controlPlaneTarget(release api.Release) target {
	noun := "hosted cluster"
	if release.Kubernetes() {
		noun = "plain Cluster API cluster (only those take a Kubernetes version)"
	}
	return target{noun, true, func(r *resolver, _ *spec.Change, i int) bool { return r.Clusters[i].runs(release) }}
}

// checkCreation says why no selected cluster can have the pool that a change creates, if that is the pool's fault.
func (r *resolver) checkCreation(index int) error {
	c := &r.Changes[index]
	var refusal error
	for _, i := range r.selectClusters(&c.Selector) {
		switch cluster := &r.Clusters[i]; {
		case cluster.creates(c.Create):
			return nil
		case cluster.Spec() == nil:
		case cluster.Spec().CheckPool(c.Create) != nil:
			bad := cluster.Spec().CheckPool(c.Create)
			refusal = changeError(index, "create."+bad.Key, "%s", bad.Cause)
		default:
			refusal = changeError(index, "create.release", "under a topology, a new pool has the cluster's version")
		}
	}
	return refusal
}

// checkOperator refuses a change to the HyperShift operator that selects only plain clusters.
func (r *resolver) checkOperator(index int) error {
	c, key := &r.Changes[index], "operator"
	if c.Operator == "" {
		key = "set"
	}
	if r.hasPlain && (c.Operator != "" || r.Sets(c, spec.OperatorScope)) && r.allPlain(r.selectClusters(&c.Selector)) {
		return changeError(index, key, "this is for the HyperShift operator, which a plain Cluster API cluster does not have")
	}
	return nil
}

func (r *resolver) allPlain(clusters []int) bool {
	return len(clusters) > 0 && !slices.ContainsFunc(clusters, func(i int) bool { return r.Clusters[i].Plain == nil })
}

// What a fault can name in a plain cluster. The empty value is a key that is absent.
var (
	plainControllers = []spec.Controller{"", "machinedeployment", "machineset", "machine", "provider", "health-check", "topology"}
	plainResources   = []spec.Resource{"", "machinedeployment", "machineset", "machine", "node"}
	plainPhases      = []spec.Phase{"", spec.Provision, spec.Boot, spec.Drain, spec.Terminate}
)

// checkPlainFault refuses a fault that selects only plain clusters, and names what they do not have.
func (r *resolver) checkPlainFault(index int) error {
	f := &r.Faults[index]
	lacks := func(key, value string) error {
		cause := fmt.Sprintf("a plain Cluster API cluster has no %s %q, and the fault selects no other cluster", key, value)
		return &spec.Error{Section: spec.InFaults, Index: index, Key: key, Cause: cause}
	}
	foreign := func(v spec.Value) bool { return !spec.ClusterAPI.Reads(v.Name, r.scopeOf(v.Name)) }
	switch {
	case !r.allPlain(r.Reach[index].Clusters):
		return nil
	case f.Process != "" && f.Process != spec.CAPI:
		return lacks("process", string(f.Process))
	case !slices.Contains(plainControllers, f.Controller):
		return lacks("controller", string(f.Controller))
	case !slices.Contains(plainResources, f.Resource):
		return lacks("resource", string(f.Resource))
	case !slices.Contains(plainPhases, f.Phase):
		return lacks("phase", string(f.Phase))
	case slices.ContainsFunc(f.With, foreign):
		cause := "it names an input of HyperShift's, and the fault selects only plain Cluster API clusters"
		return &spec.Error{Section: spec.InFaults, Index: index, Key: "with", Cause: cause}
	}
	return nil
}

// addPlain takes a plain cluster of the starting fleet.
func (r *resolver) addPlain(index int, c *spec.Cluster) error {
	r.hasPlain = true
	r.Clusters = append(r.Clusters, Cluster{Name: c.Name, Plain: c, Labels: c.Labels, Preflight: c.Preflight})
	if c.Topology {
		r.Clusters[index].Preflight = cmp.Or(c.Preflight, spec.PreflightOn)
	}
	r.clusters = append(r.clusters, api.HostedClusterSpec{Platform: c.Platform, Release: c.Release})
	held := false
	for j := range c.Pools {
		p := &c.Pools[j]
		held = held || p.HoldUpgradeSequence
		if c.Topology && cmp.Or(p.Release, c.Release) != c.Release && !held && !p.DeferUpgrade {
			const cause = "under a topology, only a pool that is deferred or held can start out with another version than its cluster"
			return &spec.Error{Section: spec.InClusters, Index: index, Pool: p.Name, Key: "release", Cause: cause}
		}
		r.addPool(index, Pool{Short: p.Name, Replicas: p.Replicas, Spec: p, Timing: p.Timing})
	}
	return nil
}

// movePlainControlPlane follows a step's control_plane. It refuses what the Cluster's webhook would.
func (r *resolver) movePlainControlPlane(step *Step, index int) error {
	c, from, to := &r.Clusters[index], r.clusters[index].Release, step.ControlPlane
	if !c.runs(to) {
		return nil
	}
	r.clusters[index].Release = to
	c.Preflight = cmp.Or(c.Preflight, spec.PreflightOn) // the scenario keeps track of this control plane
	switch {
	case !c.Topology():
		return nil
	case to.Compare(from) < 0:
		return changeError(step.Index, "control_plane", "%s is at %s, and a topology's version cannot be lowered", c.Name, from)
	case to.Minor > from.Minor+1:
		return changeError(step.Index, "control_plane", "%s is at %s, and a topology moves one minor version at a time", c.Name, from)
	}
	for _, p := range c.Pools {
		r.pools[p].Release = to
	}
	return nil
}
