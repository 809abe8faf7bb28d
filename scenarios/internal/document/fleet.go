package document

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// DefaultRelease is the release of a cluster that names none.
var DefaultRelease = api.Release{Major: 4, Minor: 20}

// DefaultKubernetes is that of a plain Cluster API cluster.
var DefaultKubernetes = api.Release{Major: 1, Minor: 33}

// StartingRelease returns the release of the cluster's control plane.
func (c *Cluster) StartingRelease() api.Release {
	if c.Plain() {
		return cmp.Or(c.Release, DefaultKubernetes)
	}
	return cmp.Or(c.Release, DefaultRelease)
}

// Plain reports whether it is a plain Cluster API cluster.
func (c *Cluster) Plain() bool { return c.Manager == spec.ClusterAPI }

// expand returns the names that a table with a count stands for.
func expand(name string, count *int) []string {
	if count == nil {
		return []string{name}
	}
	names := make([]string, *count)
	for i := range names {
		names[i] = name + "-" + strconv.Itoa(i+1)
	}
	return names
}

func (c *compiler) fleet() {
	world := c.out.World
	for i := range c.doc.Clusters {
		cluster := &c.doc.Clusters[i]
		if times(cluster.Count) == 0 {
			continue
		}
		one := c.cluster(cluster)
		for _, name := range expand(cluster.Name, cluster.Count) {
			one.Name = name
			world.Clusters = append(world.Clusters, one)
			c.clusters = append(c.clusters, cluster)
		}
	}
	for _, windows := range c.doc.Windows {
		one := c.windows(windows)
		if times(windows.Count) == 0 {
			c.checkLeftOut(windows.Table, nil, []spec.WindowsCluster{one})
		}
		for _, name := range expand(windows.Name, windows.Count) {
			one.Name = name
			world.Windows = append(world.Windows, one)
			c.origins[spec.InWindows] = append(c.origins[spec.InWindows], windows.Table)
		}
	}
}

func (c *compiler) cluster(cluster *Cluster) spec.Cluster {
	out := spec.Cluster{
		Platform: cmp.Or(cluster.Platform, api.AWS),
		Release:  cluster.StartingRelease(),
		Labels:   cluster.Labels,
		Inputs:   c.inputMap(cluster.Table, cluster.Inputs, spec.ClusterScope),
		Manager:  cluster.Manager, Preflight: cluster.Preflight,
		Topology: cluster.Topology, UpgradeConcurrency: cluster.UpgradeConcurrency,
	}
	if !cluster.Plain() {
		c.warnOfPlatform(cluster.Table, "platform", out.Platform, "it gets the generic provider")
	}
	out.Workloads = c.workloads(cluster.Workloads)
	timing := c.localTiming(cluster.Timing, Timing{})
	for i := range cluster.Pools {
		p := &cluster.Pools[i]
		one := c.pool(p, &out, timing)
		for _, name := range expand(p.Name, p.Count) {
			one.Name = name
			out.Pools = append(out.Pools, one)
		}
	}
	return out
}

func (c *compiler) pool(p *Pool, cluster *spec.Cluster, inherited Timing) spec.Pool {
	if p.Replicas == nil && p.Autoscale == nil {
		c.fail(p.Table, "", "pool %q needs replicas, or autoscale = { min = 1, max = 3 }", p.Name)
	}
	out := cluster.Manager.DefaultPool(p.Name)
	editPool(&out, &p.PoolEdit)
	out.Replicas = int32(p.size())
	out.Release = c.release(p.Table, p.Release, "inputs", p.Inputs)
	out.Labels = p.Labels
	out.Inputs = c.inputMap(p.Table, p.Inputs, spec.PoolScope)

	phases := []string{"provision", "boot", "drain", "terminate"}
	if out.Upgrade == api.InPlace {
		phases = []string{"drain", "update", "reboot"}
	}
	out.Timing = c.timing(c.localTiming(p.Timing, inherited), phases)
	if times(p.Count) == 0 {
		home := spec.Cluster{Name: "any", Platform: api.AWS, Release: cmp.Or(cluster.Release, DefaultRelease), Pools: []spec.Pool{out}}
		home.Manager, home.Topology = cluster.Manager, cluster.Topology
		c.checkLeftOut(p.Table, []spec.Cluster{home}, nil)
	}
	return out
}

// checkLeftOut checks a table whose count is 0. The model never sees it, so it gets a world of its own.
func (c *compiler) checkLeftOut(t Table, clusters []spec.Cluster, windows []spec.WindowsCluster) {
	alone := spec.World{Inputs: c.out.World.Inputs, Clusters: clusters, Windows: windows}
	bad, refused := errors.AsType[*spec.Error](alone.Check())
	if refused && bad.Section != spec.InInputs { // the real world has the same inputs, and knows their lines
		c.fail(t, bad.Key, "%s", bad.Cause)
	}
}

func (c *compiler) windows(w Windows) spec.WindowsCluster {
	phases := []string{"provision", "boot", "drain", "terminate", "reboot", "configure"}
	return spec.WindowsCluster{
		Name:   w.Name,
		Sets:   append([]spec.WindowsSet(nil), w.Sets...),
		BYOH:   w.BYOH,
		Labels: w.Labels,
		Inputs: c.inputMap(w.Table, w.Inputs, spec.WindowsScope),
		Timing: c.timing(c.localTiming(w.Timing, Timing{}), phases),

		Workloads: c.workloads(w.Workloads),
	}
}

var timingKeys = [...]string{
	"provision", "boot", "drain", "terminate", "update", "reboot", "configure", "render", "api_latency", "cache_lag",
}

// spans lists the fields in the order of timingKeys.
func (t *Timing) spans() [len(timingKeys)]**Span {
	return [...]**Span{
		&t.Provision, &t.Boot, &t.Drain, &t.Terminate, &t.Update,
		&t.Reboot, &t.Configure, &t.Render, &t.APILatency, &t.CacheLag,
	}
}

// Over returns t's durations, and base's where t has none.
func (t Timing) Over(base Timing) Timing {
	fallback := base.spans()
	for i, span := range t.spans() {
		*span = cmp.Or(*span, *fallback[i])
	}
	t.Table = Table{}
	return t
}

func (t Timing) resolve() spec.Timing {
	out := spec.DefaultTiming()
	fields := [...]*sim.Distribution{
		&out.Provision, &out.Boot, &out.Drain, &out.Terminate, &out.Update,
		&out.Reboot, &out.Configure, &out.Render, &out.APILatency, &out.CacheLag,
	}
	for i, span := range t.spans() {
		if *span != nil {
			*fields[i] = (*span).distribution()
		}
	}
	return out
}

// localTiming checks the timing of a cluster or pool, and adds what it inherits.
func (c *compiler) localTiming(own, inherited Timing) Timing {
	if own.APILatency != nil {
		c.fail(own.Table, "api_latency", "only the top-level [timing] takes this key")
	}
	if own.CacheLag != nil {
		c.fail(own.Table, "cache_lag",
			"only the top-level [timing] takes this key; a cache-lag fault can select clusters")
	}
	return own.Over(inherited)
}

// timing returns nil for a pool with no durations of its own. It notes which
// of the pool's phases are left to the default.
func (c *compiler) timing(local Timing, phases []string) *spec.Timing {
	all := local.Over(c.doc.Timing)
	for i, span := range all.spans() {
		key := timingKeys[i]
		if *span == nil && slices.Contains(phases, key) && !slices.Contains(c.out.GuessedTiming, key) {
			c.out.GuessedTiming = append(c.out.GuessedTiming, key)
		}
	}
	if local == (Timing{}) {
		return nil
	}
	return new(all.resolve())
}
