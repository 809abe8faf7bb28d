package explore

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

func smallerFleet(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	for clusters := range without(base.Clusters) {
		c.try(true, func(n *Case) { n.Clusters = clusters })
	}
	for windows := range without(base.Windows) {
		c.try(true, func(n *Case) { n.Windows = windows })
	}
	for values := range without(base.Inputs) {
		c.try(true, func(n *Case) { n.Inputs = values })
	}
	for rows := range without(base.InputRows) {
		c.try(true, func(n *Case) { n.InputRows = rows })
	}
	for i, cluster := range base.Clusters {
		c.fewer(cluster.Name, cluster.Count, func(n *Case) (*string, **int) {
			return &n.Clusters[i].Name, &n.Clusters[i].Count
		})
		c.try(cluster.Platform != "", func(n *Case) { n.Clusters[i].Platform = "" })
		for values := range without(cluster.Inputs) {
			c.try(true, func(n *Case) { n.Clusters[i].Inputs = values })
		}
		for workloads := range without(cluster.Workloads) {
			c.try(true, func(n *Case) { n.Clusters[i].Workloads = workloads })
		}
		for pools := range without(cluster.Pools) {
			c.try(len(pools) > 0, func(n *Case) { n.Clusters[i].Pools = pools })
		}
		for j := range cluster.Pools {
			c.smallerPool(&cluster.Pools[j], func(n *Case) *document.Pool { return &n.Clusters[i].Pools[j] })
		}
	}
	for i, windows := range base.Windows {
		c.fewer(windows.Name, windows.Count, func(n *Case) (*string, **int) {
			return &n.Windows[i].Name, &n.Windows[i].Count
		})
		c.try(windows.BYOH > 0, func(n *Case) { n.Windows[i].BYOH-- })
		for workloads := range without(windows.Workloads) {
			c.try(true, func(n *Case) { n.Windows[i].Workloads = workloads })
		}
		for sets := range without(windows.Sets) {
			c.try(true, func(n *Case) { n.Windows[i].Sets = sets })
		}
		for j, set := range windows.Sets {
			for _, replicas := range smaller(set.Replicas) {
				c.try(true, func(n *Case) { n.Windows[i].Sets[j].Replicas = replicas })
			}
		}
	}
	return c.seq
}

// smaller returns some sizes below n, boldest first.
func smaller(n int32) []int32 {
	sizes := slices.Compact([]int32{1, max(1, n/2), n - 1})
	return slices.DeleteFunc(sizes, func(size int32) bool { return size < 1 || size >= n })
}

// fewer cuts down like clusters or pools. One that a selector names is kept under that name.
func (c *candidates) fewer(name string, count *int, open func(*Case) (*string, **int)) {
	if count == nil {
		return
	}
	named := []string{name + "-1"}
	for _, s := range selectors(&c.base) {
		for _, part := range strings.Split(s.Clusters+"/"+s.Pools, "/") {
			if strings.HasPrefix(part, name+"-") && !strings.ContainsAny(part, "*?[") && !slices.Contains(named, part) {
				named = append(named, part)
			}
		}
	}
	for _, one := range named {
		c.try(true, func(n *Case) {
			name, count := open(n)
			*name, *count = one, nil
		})
	}
	for _, size := range smaller(int32(*count)) {
		c.try(size > 1, func(n *Case) {
			_, count := open(n)
			*count = new(int(size))
		})
	}
}

func selectors(c *Case) (all []spec.Selector) {
	for _, change := range c.Changes {
		all = append(all, change.Selector)
	}
	for _, fault := range c.Faults {
		all = append(all, fault.Selector)
	}
	return all
}

func (c *candidates) smallerPool(p *document.Pool, open func(*Case) *document.Pool) {
	c.fewer(p.Name, p.Count, func(n *Case) (*string, **int) { return &open(n).Name, &open(n).Count })
	for values := range without(p.Inputs) {
		c.try(true, func(n *Case) { open(n).Inputs = values })
	}
	if p.Replicas != nil {
		for _, replicas := range smaller(*p.Replicas) {
			c.try(true, func(n *Case) { open(n).Replicas = &replicas })
		}
	}
	c.try(p.Release != api.Release{}, func(n *Case) { open(n).Release = api.Release{} })
	// A pool left with no size is invalid, and so is never chosen.
	omit(c, spec.Keys(reflect.TypeFor[spec.PoolEdit]()), func(n *Case) *spec.PoolEdit { return &open(n).PoolEdit })
}
