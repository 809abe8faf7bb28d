package document

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// DefaultRelease is the release of a cluster that names none.
var DefaultRelease = api.Release{Major: 4, Minor: 20}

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
	taken := map[string]bool{}
	for _, cluster := range c.doc.Clusters {
		if times(cluster.Count) == 0 {
			continue
		}
		one := c.cluster(cluster)
		for _, one.Name = range c.claim(taken, cluster.Table, "clusters", expand(cluster.Name, cluster.Count)) {
			world.Clusters = append(world.Clusters, one)
			c.origins[spec.InClusters] = append(c.origins[spec.InClusters], cluster.Table)
		}
	}
	for _, windows := range c.doc.Windows {
		one := c.windows(windows)
		for _, one.Name = range c.claim(taken, windows.Table, "clusters", expand(windows.Name, windows.Count)) {
			world.Windows = append(world.Windows, one)
			c.origins[spec.InWindows] = append(c.origins[spec.InWindows], windows.Table)
		}
	}
	if len(taken) == 0 {
		c.fail(c.doc.Table, "", "the scenario has no fleet; add a [[cluster]] with a [[cluster.pool]], or a [[windows]]")
	}
}

// claim checks that names are new. The model would too, but cannot name a pool's line.
func (c *compiler) claim(taken map[string]bool, t Table, what string, names []string) []string {
	for _, name := range names {
		if taken[name] {
			c.fail(t, "name", "two %s are named %q", what, name)
		}
		taken[name] = true
	}
	return names
}

func (c *compiler) cluster(cluster Cluster) spec.Cluster {
	out := spec.Cluster{
		Platform: cmp.Or(cluster.Platform, api.AWS),
		Release:  cmp.Or(cluster.Release, DefaultRelease),
		Inputs:   c.inputMap(cluster.Table, cluster.Inputs, spec.ClusterScope),
	}
	if !slices.Contains(Platforms(), out.Platform) {
		c.warn(cluster.Table, "platform", "HyperShift has no platform %q; it gets the generic provider", out.Platform)
	}
	timing := c.localTiming(cluster.Timing, Timing{})
	taken := map[string]bool{}
	for i := range cluster.Pools {
		p := &cluster.Pools[i]
		one := c.pool(p, timing)
		for _, one.Name = range c.claim(taken, p.Table, "pools of one cluster", expand(p.Name, p.Count)) {
			out.Pools = append(out.Pools, one)
		}
	}
	return out
}

func (c *compiler) pool(p *Pool, inherited Timing) spec.Pool {
	c.settings(p.Table, p.Settings)
	out := spec.DefaultPool(p.Name)
	out.Replicas = int32(p.size())
	out.Autoscale = api.Autoscale(or(p.Autoscale, Autoscale{}))
	out.Upgrade = cmp.Or(p.Upgrade, out.Upgrade)
	out.MaxSurge = or(p.MaxSurge, out.MaxSurge)
	out.MaxUnavailable = or(p.MaxUnavailable, out.MaxUnavailable)
	out.DrainTimeout = or(p.DrainTimeout, out.DrainTimeout)
	out.AutoRepair = or(p.AutoRepair, out.AutoRepair)
	out.StartupTimeout = or(p.StartupTimeout, out.StartupTimeout)
	out.Paused = or(p.Paused, out.Paused)
	out.Release = c.release(p.Table, p.Release, "inputs", p.Inputs)
	out.Inputs = c.inputMap(p.Table, p.Inputs, spec.PoolScope)

	phases := []string{"provision", "boot", "drain", "terminate"}
	if out.Upgrade == api.InPlace {
		phases = []string{"drain", "update", "reboot"}
	}
	out.Timing = c.timing(c.localTiming(p.Timing, inherited), phases)

	switch {
	case p.Replicas == nil && p.Autoscale == nil:
		c.fail(p.Table, "", "pool %q needs replicas, or autoscale = { min = 1, max = 3 }", p.Name)
	case out.Autoscale.Enabled() && out.Autoscale.Clamp(out.Replicas) != out.Replicas:
		c.fail(p.Table, "replicas", "%d is outside autoscale's range of %d to %d", out.Replicas, out.Autoscale.Min, out.Autoscale.Max)
	case out.Upgrade == api.Replace && out.MaxSurge == api.Amount{} && out.MaxUnavailable == api.Amount{}:
		c.fail(p.Table, "max_surge", "max_surge and max_unavailable are both 0, so pool %q could never replace a machine", p.Name)
	}
	return out
}

// settings checks what holds of a pool and of an edit alike.
func (c *compiler) settings(t Table, s Settings) {
	if a := s.Autoscale; a != nil && a.Min > a.Max {
		c.fail(t, "autoscale", "min, %d, is more than max, %d", a.Min, a.Max)
	}
	if a := s.MaxUnavailable; a != nil && a.Percent && a.N > 100 {
		c.fail(t, "max_unavailable", "%s is more than 100%%", a)
	}
}

func (c *compiler) windows(w Windows) spec.WindowsCluster {
	out := spec.WindowsCluster{
		BYOH:   w.BYOH,
		Inputs: c.inputMap(w.Table, w.Inputs, spec.WindowsScope),
		Timing: c.timing(c.localTiming(w.Timing, Timing{}), []string{"provision", "boot", "drain", "terminate", "reboot", "configure"}),
	}
	taken := map[string]bool{spec.BYOHSet: w.BYOH > 0}
	for _, set := range w.Sets {
		if taken[set.Name] {
			c.fail(w.Table, "machine_sets", "two sets are named %q", set.Name)
		}
		taken[set.Name] = true
		out.Sets = append(out.Sets, spec.WindowsSet(set))
	}
	if len(w.Sets) == 0 && w.BYOH == 0 {
		c.fail(w.Table, "", "Windows cluster %q needs machine_sets or byoh", w.Name)
	}
	return out
}

var timingKeys = [...]string{"provision", "boot", "drain", "terminate", "update", "reboot", "configure", "render", "api_latency", "cache_lag"}

// spans lists the fields in the order of timingKeys.
func (t *Timing) spans() [len(timingKeys)]**Span {
	return [...]**Span{&t.Provision, &t.Boot, &t.Drain, &t.Terminate, &t.Update, &t.Reboot, &t.Configure, &t.Render, &t.APILatency, &t.CacheLag}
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
		&out.Provision, &out.Boot, &out.Drain, &out.Terminate, &out.Update, &out.Reboot, &out.Configure, &out.Render, &out.APILatency, &out.CacheLag,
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
		c.fail(own.Table, "cache_lag", "only the top-level [timing] takes this key; a cache-lag fault can select clusters")
	}
	return own.Over(inherited)
}

// timing returns nil for a pool with no durations of its own. It notes which
// of the pool's phases are left to the default.
func (c *compiler) timing(local Timing, phases []string) *spec.Timing {
	all := local.Over(c.doc.Timing)
	for i, span := range all.spans() {
		if key := timingKeys[i]; *span == nil && slices.Contains(phases, key) && !slices.Contains(c.out.GuessedTiming, key) {
			c.out.GuessedTiming = append(c.out.GuessedTiming, key)
		}
	}
	if local == (Timing{}) {
		return nil
	}
	return new(all.resolve())
}
