package observe

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// costs measures the metrics that are no findings.
type costs struct {
	fleet *facts.Fleet
	pools []poolCosts
	// peaks holds what is counted over several pools at once, and so cannot be had from their own peaks.
	peaks  record.Values
	spares *spares
}

type poolCosts struct {
	metrics record.Values
	causes  []string

	unavailable, surge, orphans, gap integral
	// clusterPeak is the most nodes unavailable in its cluster. Only the first pool of each keeps it.
	clusterPeak int32
}

// An integral is a count summed over time, in milliseconds.
type integral struct {
	count int32
	// offset is such that the sum up to any later time t is offset + count*t.
	offset int64
}

func (i *integral) set(count int32, now time.Duration) {
	i.offset += int64(i.count-count) * now.Milliseconds()
	i.count = count
}

func (i *integral) upTo(now time.Duration) int64 { return i.offset + int64(i.count)*now.Milliseconds() }

func raise(values *record.Values, metric record.Metric, count int32) {
	values[metric] = max(values[metric], int64(count))
}

func (c *costs) raiseTime(p *facts.Pool, metric record.Metric, d time.Duration) {
	values := &c.pools[p.Index].metrics
	values[metric] = max(values[metric], d.Milliseconds())
}

func measureCosts(fleet *facts.Fleet) *costs {
	c := &costs{fleet: fleet, pools: make([]poolCosts, len(fleet.Pools)), spares: countSpares(fleet)}
	on := &fleet.On
	on.PoolChanged.Add(c.measureAvailability)
	on.RolloutCounted.Add(c.countRollout)
	on.Disrupting.Add(c.countDisruption)
	on.TargetReached.Add(c.timeRollout)
	on.TargetRecorded.Add(c.timeCompletion)
	on.TargetRetired.Add(c.timeUnfinished)
	on.Labelled.Add(func(p *facts.Pool) { raise(&c.pools[p.Index].metrics, record.PeakUpgradeLabels, p.Budget.Labels) })
	on.SecretsChanged.Add(func(p *facts.Pool) { c.pools[p.Index].orphans.set(p.Orphans, fleet.Now()) })
	on.CopiesChanged.Add(func(p *facts.Pool) {
		var gaps int32
		if p.CopyLacking {
			gaps = 1
		}
		c.pools[p.Index].gap.set(gaps, fleet.Now())
	})
	return c
}

func (c *costs) measureAvailability(p *facts.Pool) {
	own, now := &c.pools[p.Index], c.fleet.Now()
	own.unavailable.set(p.Unavailable, now)
	own.surge.set(p.Surge, now)
	raise(&own.metrics, record.PeakUnavailable, p.Unavailable)
	raise(&own.metrics, record.PeakSurge, p.Surge)
	if cluster := &c.pools[p.Cluster.Pools[0].Index]; p.Cluster.Unavailable > cluster.clusterPeak {
		cluster.clusterPeak = p.Cluster.Unavailable
	}
	raise(&c.peaks, record.PeakUnavailable, p.Budget.Unavailable)
	raise(&c.peaks, record.PeakSurge, p.Budget.Surge)
}

func (c *costs) countRollout(p *facts.Pool) {
	own := &c.pools[p.Index]
	own.metrics[record.Rollouts]++
	own.causes = append(own.causes, p.Causes()...)
}

func (c *costs) countDisruption(m *facts.Machine) {
	metrics, t := &c.pools[m.Pool.Index].metrics, m.Pool.Target
	metrics[record.NodesDisrupted]++
	if t.Unwanted || m.Runs == t.Intent && !t.Restarts(m.Template) {
		metrics[record.SpuriousDisruptions]++
	}
}

func (c *costs) timeRollout(p *facts.Pool) {
	if t := p.Target; !t.Initial {
		c.raiseTime(p, record.RolloutSeconds, t.ReachedAt-t.Set.At)
	}
}

func (c *costs) timeCompletion(p *facts.Pool) {
	if t := p.Target; t.Reached {
		c.raiseTime(p, record.CompletionLagSeconds, c.fleet.Now()-t.ReachedAt)
	}
}

// timeUnfinished counts a wait that had not ended when its target was retired.
func (c *costs) timeUnfinished(p *facts.Pool) {
	switch t := p.Target; {
	case t.Initial:
	case !t.Reached:
		if t.Counted && p.Strategy != api.OnDelete { // which goes at its user's pace
			c.raiseTime(p, record.RolloutSeconds, t.RetiredAt-t.Set.At)
		}
	case !t.Recorded && p.NodePool != nil && p.Live() && p.NodePool.Status.Updating() && !p.Halted():
		c.raiseTime(p, record.CompletionLagSeconds, t.RetiredAt-t.ReachedAt)
	}
}

// of returns a pool's costs at the end of the run.
func (c *costs) of(p *facts.Pool) record.Pool {
	own, now, work := &c.pools[p.Index], c.fleet.Now(), p.Scope.Work()
	m := own.metrics
	m[record.UnavailableNodeSeconds] = own.unavailable.upTo(now)
	m[record.SurgeNodeSeconds] = own.surge.upTo(now)
	m[record.OrphanSecretSeconds] = own.orphans.upTo(now)
	m[record.ConfigGapSeconds] = own.gap.upTo(now)
	m[record.PeakExtraMachines] = int64(c.spares.peakOf(p))
	m[record.PeakClusterUnavailable] = int64(c.pools[p.Cluster.Pools[0].Index].clusterPeak)
	m[record.Remediations] = int64(p.Repairs)
	m[record.Evictions] = p.Pods.Evictions
	m[record.PeakWorkloadUnavailable] = int64(p.Pods.PeakUnavailable)
	m[record.WorkloadOutageSeconds] = p.Pods.Outage.Milliseconds()
	m[record.APIWrites] = work.Writes
	m[record.Reconciles] = work.Reconciles
	slices.Sort(own.causes)
	return record.Pool{Name: p.Name, Replicas: p.InitialReplicas, Metrics: m, Causes: slices.Compact(own.causes)}
}

// fillPeaks raises the fleet's peaks from the worst pool's to those over several pools at once.
func (c *costs) fillPeaks(outcome *record.Outcome) {
	peak, byType := c.spares.peaks()
	raise(&c.peaks, record.PeakExtraMachines, peak)
	outcome.Metrics.Include(&c.peaks)
	outcome.Extra = byType
}
