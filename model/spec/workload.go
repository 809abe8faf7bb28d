package spec

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
)

// A Workload is a Deployment or StatefulSet on a cluster's nodes, with its disruption budget.
type Workload struct {
	Name     string `toml:"name,required,object"`
	Replicas int32  `toml:"replicas,required" help:"The number of pods"`
	// Pools holds globs for the names of pools or Windows sets, without their cluster's. None means all.
	Pools []string `toml:"pools" help:"The pools on which its pods may run; by default, all of its cluster"`

	// At most one of these is set. With neither, the workload has no budget.
	MaxUnavailable *api.Amount `toml:"max_unavailable,part" help:"Its budget: pods that may be unavailable, as a number or a percentage"`
	MinAvailable   *api.Amount `toml:"min_available,part" help:"Its budget: pods that must stay Ready, as a number or a percentage"`

	Startup    sim.Distribution `toml:"startup" help:"How long a pod takes from a place on a node to Ready"`
	OnePerNode bool             `toml:"one_per_node" help:"Whether no two of its pods may share a node"`

	// UnhealthyPodEviction, if empty, is [IfHealthyBudget].
	UnhealthyPodEviction UnhealthyPodEviction `toml:"unhealthy_pod_eviction" help:"When a pod that is not Ready may be evicted: if-healthy-budget or always-allow"`
}

// UnhealthyPodEviction is a PodDisruptionBudget's unhealthyPodEvictionPolicy.
type UnhealthyPodEviction string

// When a running pod that is not Ready may be evicted.
const (
	IfHealthyBudget UnhealthyPodEviction = "if-healthy-budget" // while the budget is met
	AlwaysAllow     UnhealthyPodEviction = "always-allow"
)

func init() { enum("eviction policy", IfHealthyBudget, AlwaysAllow) }

// HasBudget reports whether a PodDisruptionBudget covers the pods.
func (w *Workload) HasBudget() bool { return w.MaxUnavailable != nil || w.MinAvailable != nil }

// NeedsReady returns how many Ready pods the budget asks for. Both kinds of percentage round up.
func (w *Workload) NeedsReady() int32 {
	switch {
	case w.MaxUnavailable != nil:
		return max(0, w.Replicas-w.MaxUnavailable.Up(w.Replicas))
	case w.MinAvailable != nil:
		return w.MinAvailable.Up(w.Replicas)
	}
	return 0
}

// NeverAllowsEviction reports whether the budget refuses to let a Ready pod go even when all are Ready.
func (w *Workload) NeverAllowsEviction() bool { return w.Replicas > 0 && w.NeedsReady() >= w.Replicas }

// RunsOn reports whether the pods may run on a pool or Windows set of the workload's cluster.
func (w *Workload) RunsOn(pool string) bool {
	return len(w.Pools) == 0 || slices.ContainsFunc(w.Pools, func(glob string) bool { return matches(glob, pool) })
}

func matches(glob, name string) bool {
	ok, _ := path.Match(glob, name) // a bad glob matches nothing
	return ok
}

// workloads checks those of a cluster that has, or may come to have, pools of these names.
func (c checker) workloads(all []Workload, pools []string) *Error {
	names := nameSet{}
	slices.Sort(pools)
	for i := range all {
		w := &all[i]
		err := cmp.Or(c.keys(reflect.ValueOf(w).Elem()), names.take(w.Name, "name", "workloads of one cluster"), w.conflicts(pools))
		if err != nil {
			err.Workload = w.Name
			return err
		}
	}
	return nil
}

// conflicts takes the names of the pools in order.
func (w *Workload) conflicts(pools []string) *Error {
	switch {
	case len(pools) == 0:
		return refuse("", "workload %q has no pool to run on", w.Name)
	case w.MaxUnavailable != nil && w.MinAvailable != nil:
		return refuse("min_available", "workload %q has both max_unavailable and min_available; a disruption budget takes one of them", w.Name)
	case w.UnhealthyPodEviction != "" && !w.HasBudget():
		return refuse("unhealthy_pod_eviction", "it is part of a disruption budget; give max_unavailable or min_available too")
	}
	for _, glob := range w.Pools {
		if strings.Contains(glob, "/") {
			return refuse("pools", "%q matches nothing: a workload names pools without their cluster, as in %q", glob, path.Base(glob))
		}
		if err := checkScalar(reflect.ValueOf(glob), "glob"); err != nil {
			return err.under("pools")
		}
		if _, named := slices.BinarySearch(pools, glob); !named && !slices.ContainsFunc(pools, func(name string) bool { return matches(glob, name) }) {
			return refuse("pools", "%q matches no pool of the cluster", glob)
		}
	}
	return nil
}

// checkWorkloads checks those of every cluster.
func (w *World) checkWorkloads(c checker) *Error {
	var created []string
	for i := range w.Changes {
		if p := w.Changes[i].Create; p != nil {
			created = append(created, p.Name)
		}
	}
	inCluster := func(cluster *Cluster, _ nameSet) *Error {
		if len(cluster.Workloads) == 0 {
			return nil
		}
		var pools []string
		for i := range cluster.Pools {
			pools = append(pools, cluster.Pools[i].Name)
		}
		return c.workloads(cluster.Workloads, append(pools, created...))
	}
	inWindows := func(cluster *WindowsCluster, _ nameSet) *Error {
		var sets []string
		for _, set := range cluster.Sets {
			sets = append(sets, set.Name)
		}
		if cluster.BYOH > 0 {
			sets = append(sets, BYOHSet)
		}
		return c.workloads(cluster.Workloads, sets)
	}
	return cmp.Or(checkEach(InClusters, w.Clusters, nil, inCluster), checkEach(InWindows, w.Windows, nil, inWindows))
}
