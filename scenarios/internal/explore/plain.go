package explore

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// This file holds what a search does only to plain Cluster API clusters. A fleet
// that has none draws no random number here, and so its histories do not depend on it.

var (
	plainProcesses = []spec.Process{spec.CAPI}
	plainResources = []spec.Resource{"machinedeployment", "machineset", "machine", "node"}
)

func isPlain(p *pool) bool    { return p.manager == spec.ClusterAPI }
func isHosted(p *pool) bool   { return isLinux(p) && !isPlain(p) }
func inTopology(p *pool) bool { return p.topology }

// editPlain changes one input of a MachineDeployment, or its version.
func (s *draft) editPlain(c *document.Change, p *pool) {
	input := pick(&s.chooser, s.plainInputs)
	switch {
	case p.topology && input == api.InputRelease:
		s.set(c, setting{p.name, "config"})
	case !p.topology && (input == api.InputRelease || s.oneIn(4)):
		s.editRelease(c, p)
	default:
		s.set(c, setting{p.name, input})
	}
	s.add(*c)
}

// upgradePlainControlPlane leaves alone a topology whose version the scenario moves, since that may only rise.
func (s *draft) upgradePlainControlPlane(p *pool) bool {
	moves := func(c spec.Change) bool {
		return c.ControlPlane.Kubernetes() && document.Matches(c.Clusters, p.cluster)
	}
	if p.topology && slices.ContainsFunc(s.world.Changes, moves) {
		return false
	}
	release := s.releases[p.cluster]
	release.Patch++
	if s.oneIn(2) {
		release.Minor++
	}
	s.releases[p.cluster] = release
	c := changeOf(p.itsCluster())
	c.ControlPlane = release
	s.add(c)
	return true
}

// toggleHold sets or lifts one of the two annotations that keep a topology's version from a pool.
func (s *draft) toggleHold(p *pool) {
	c := changeOf(p.itself())
	if s.oneIn(2) {
		p.deferred = !p.deferred
		c.Edit.DeferUpgrade = new(p.deferred)
	} else {
		p.held = !p.held
		c.Edit.HoldUpgradeSequence = new(p.held)
	}
	s.add(c)
}

func (f *fleet) plainCluster(name string) document.Cluster {
	c := document.Cluster{Name: name, Manager: spec.ClusterAPI, Topology: f.oneIn(2), Timing: f.timing()}
	c.Release = api.Release{Major: 1, Minor: uint16(f.between(33, 36))} // the autoscaler changes in 1.35 and 1.36
	c.Preflight = maybe(&f.chooser, []spec.Preflight{spec.PreflightOff, spec.PreflightOn, spec.PreflightKubeadm})
	if c.Topology {
		c.UpgradeConcurrency = f.between(0, 2)
	}
	for i := range f.between(1, 3) {
		p := f.pool(fmt.Sprintf("pool-%c", 'a'+i), c.Release)
		p.Inputs, p.Release = nil, api.Release{}
		if p.Upgrade != nil && *p.Upgrade == api.InPlace {
			p.Upgrade = nil
		}
		c.Pools = append(c.Pools, p)
	}
	return c
}
