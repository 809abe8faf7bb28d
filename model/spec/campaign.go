package spec

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
)

// A Campaign holds the keys by which a change waits for outcomes and for windows, as a fleet's
// orchestrator does. With none of them, a change goes by the clock alone.
type Campaign struct {
	// After names the changes that must be done before this one begins, Wait later.
	After []string      `toml:"after,name"`
	Wait  time.Duration `toml:"wait"`
	// Per is what starts, takes a place, and is done or fails as one. Empty means a pool.
	Per Unit `toml:"per"`
	// Concurrency is how many units may be under way at once. A percentage is of the
	// change's units, and rounds up. Zero means all.
	Concurrency api.Amount `toml:"concurrency,positive,part"`
	// Deadline is how long after its start a unit has failed, and gives up its place. Zero means never.
	Deadline time.Duration `toml:"deadline,positive"`
	// MaxFailures is how many units may fail before nothing further starts. A
	// percentage rounds up. Nil means any number.
	MaxFailures *api.Amount `toml:"max_failures,part"`
	Window      *Window     `toml:"window"` // nil for any time
}

// Paced reports whether any key of the campaign is given.
func (c *Campaign) Paced() bool {
	return len(c.After) > 0 || c.Wait > 0 || c.Per != "" || c.Concurrency != api.Amount{} ||
		c.Deadline > 0 || c.MaxFailures != nil || c.Window != nil
}

// A Unit is what a campaign counts.
type Unit string

// The units.
const (
	PerPool    Unit = "pool"
	PerCluster Unit = "cluster"
)

func init() { enum("unit", PerPool, PerCluster) }

// A Window is when units may start: for so long from each time that a cron schedule names, in UTC.
type Window struct {
	Cron string        `toml:"cron,required"`
	For  time.Duration `toml:"for,required,positive"`
}

// StartTime returns the date of time 0: Start, or else Monday, 4 January 2027.
func (w *World) StartTime() time.Time {
	if w.Start.IsZero() {
		return time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)
	}
	return w.Start.UTC()
}

// FirstChange returns the time from which finish_seconds counts: the earliest At of
// the changes that wait for no other. It is [sim.Never] in a world with no change.
func (w *World) FirstChange() time.Duration {
	first := sim.Never
	for i := range w.Changes {
		if c := &w.Changes[i]; len(c.After) == 0 {
			first = min(first, c.At)
		}
	}
	return first
}
