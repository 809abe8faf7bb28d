package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// missedRollouts: while nodes lack an input that must roll, some controller is working on it.
type missedRollouts struct {
	*Judge
	episodes []episode // by pool
}

func checkMissedRollouts(j *Judge) *missedRollouts {
	c := &missedRollouts{j, make([]episode, len(j.fleet.Pools))}
	rollOut := duty{rolloutDeadline, c.overdue}
	j.fleet.On.PoolChanged.Add(func(changed *facts.Pool) {
		// A Windows set's turn may have come because a sibling is done.
		for _, p := range changed.Budget.Pools {
			j.track(&c.episodes[p.Index], p, neglected(p), rollOut)
		}
	})
	j.fleet.On.WantChanged.Add(func(p *facts.Pool) {
		if !c.reported(p) { // a new wish gets patience of its own
			j.track(&c.episodes[p.Index], p, false, rollOut)
		}
	})
	return c
}

// reported is true while the pool is in an episode that has been reported.
func (c *missedRollouts) reported(p *facts.Pool) bool { return c.episodes[p.Index].overdue }

// neglected reports whether the pool has unwanted inputs on which no controller is working.
func neglected(p *facts.Pool) bool {
	c := &p.Counts
	switch {
	case p.Target == nil || !p.Live() || p.Halted() || p.Strategy == api.OnDelete || c.Staying == 0:
		return false // no rollout is owed
	case p.Windows:
		return c.Unwanted > 0 && p.Budget.Quiet() // otherwise it may be waiting for its turn
	case !p.AimedRight():
		return true
	case p.Strategy == api.InPlace:
		return c.Unwanted > 0 && !p.Upgrading && c.Updating == 0 && p.Budget.Quiet()
	}
	return c.Unwanted > 0 && c.Outdated == 0
}

// rolloutDeadline goes by whose turn it is. Cluster API is never concerned: with a new template, it is working on it.
func rolloutDeadline(p *facts.Pool, since time.Duration) time.Duration {
	switch {
	case p.Windows:
		return p.Deadline(since, facts.WMCO)
	case p.Strategy == api.InPlace && p.AimedRight():
		return p.Deadline(max(since, p.Target.Set.At), facts.Upgrader)
	}
	return p.Deadline(since, p.Owner())
}

func (c *missedRollouts) overdue(p *facts.Pool) {
	cause := c.episodes[p.Index].since
	inputs := p.Unaimed()
	if len(inputs) > 0 {
		cause = p.WantedSince
	}
	for _, m := range p.Machines {
		if !m.Unwanted() {
			continue
		}
		inputs = append(inputs, m.Runs.Must.Differences(p.Wanted.Now.Must)...)
		if p.Windows && m.CreatedAt < p.WantedSince.At {
			cause = p.WantedSince // it was passed over from the start
		}
	}
	slices.Sort(inputs)
	inputs = slices.Compact(inputs)
	c.report(p, verdict{
		metric: record.MissedRollouts, reason: record.ChangeIgnored, cause: cause, signature: signature(inputs...),
		message: fmt.Sprintf("The change of %s has not reached the nodes, and no controller is working on it.",
			strings.Join(inputs, ", ")),
	})
}
