package explore

import (
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim"
)

var units = []time.Duration{
	time.Hour, 10 * time.Minute, time.Minute, 10 * time.Second, time.Second,
	100 * time.Millisecond, 10 * time.Millisecond,
}

// rounder returns the values near d that are multiples of a larger unit than d is.
func rounder(d time.Duration) (near []time.Duration) {
	for _, unit := range units {
		if d%unit == 0 || d == sim.Never {
			break
		}
		near = append(near, d.Truncate(unit), d.Truncate(unit)+unit)
	}
	return near
}

// defaultTimings takes away what was chosen for the durations of phases and for their dice.
func defaultTimings(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	c.try(base.SeedOffset != 0, func(n *Case) { n.SeedOffset = 0 })
	tables := []func(*Case) *document.Timing{func(n *Case) *document.Timing { return &n.Timing }}
	for i := range base.Clusters {
		tables = append(tables, func(n *Case) *document.Timing { return &n.Clusters[i].Timing })
	}
	for i := range base.Windows {
		tables = append(tables, func(n *Case) *document.Timing { return &n.Windows[i].Timing })
	}
	for _, open := range tables {
		c.try(*open(&base) != document.Timing{}, func(n *Case) { *open(n) = document.Timing{} })
		omit(c, spec.Keys(reflect.TypeFor[document.Timing]()), open)
	}
	return c.seq
}

func rounderTimes(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	// Whatever comes later moves with a moment, since the gaps are what matter.
	var moments []time.Duration
	for _, at := range times(&base) {
		moments = append(moments, *at)
	}
	slices.Sort(moments)
	for i, at := range slices.Compact(moments) {
		targets := rounder(at)
		if i == 0 && at > time.Hour {
			targets = append([]time.Duration{time.Hour}, targets...)
		}
		for _, to := range targets {
			for _, together := range []bool{true, false} {
				c.try(to > 0 && (i == 0 || to >= moments[i-1]), func(n *Case) {
					for _, t := range times(n) {
						if *t == at || together && *t > at {
							*t += to - at
						}
					}
				})
			}
		}
	}
	for i := range base.Faults {
		for j, length := range lengths(&base.Faults[i]) {
			for _, to := range rounder(*length) {
				// A longer lag or downtime could leave the envelope.
				mayGrow := length == &base.Faults[i].For && base.Faults[i].Kind != spec.APIOutage
				c.try(to > 0 && (to < *length || mayGrow), func(n *Case) { *lengths(&n.Faults[i])[j] = to })
			}
		}
	}
	return c.seq
}

func times(c *Case) (all []*time.Duration) {
	for i := range c.Changes {
		all = append(all, &c.Changes[i].At)
	}
	for i := range c.Faults {
		all = append(all, &c.Faults[i].At)
	}
	if c.Takeover > 0 {
		all = append(all, &c.Takeover)
	}
	return all
}

func lengths(f *document.Fault) []*time.Duration {
	return []*time.Duration{&f.For, &f.Lag, &f.Down, &f.By.Add}
}
