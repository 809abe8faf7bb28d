package script

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

type dice struct{ sim.Stream }

func (d *dice) pick(from ...string) string { return from[d.IntN(len(from))] }

// rarely returns "" three times in four.
func (d *dice) rarely(from ...string) string { return d.pick("", "", "", d.pick(from...)) }

func (d *dice) labels() (l spec.Labels) {
	if key := d.pick("", "ring", "team"); key != "" {
		return l.With(key, d.pick("", "x"))
	}
	return l
}

func (d *dice) value() spec.Value {
	return spec.Value{Name: d.pick("config", "config", "tls_profile", api.InputHAProxyImage), Value: d.pick("", "x", "y")}
}

func (d *dice) pool(name string) spec.Pool {
	p := spec.DefaultPool(name)
	p.Labels, p.Inputs = d.labels(), kube.Map{}.With("config", d.pick("", "x", "y"))
	return p
}

func (d *dice) selector() spec.Selector {
	glob := func() string { return d.pick("*", "a", "a*", "*b", "?b", "[ab]", "[^b]b", `\a*`, `a\b`, "a*b") }
	s := spec.Selector{Clusters: d.rarely(glob()), Pools: d.rarely(glob()+"/"+glob(), "*/n*", "[a/]b*")}
	if d.IntN(2) == 0 {
		s.Where.Labels = d.labels()
	}
	if d.IntN(2) == 0 {
		s.Where.Inputs = []spec.Value{d.value()}
	}
	return s
}

func (d *dice) fleet() *spec.World {
	w := &spec.World{Inputs: spec.BuiltinInputs(), Timing: spec.DefaultTiming()}
	names := []string{"ab", "a", "bb", "b", "aab"}
	for _, name := range names {
		c := spec.Cluster{Name: name, Platform: api.AWS, Release: api.Release{Major: 4, Minor: 20}, Labels: d.labels()}
		c.Inputs = c.Inputs.With("tls_profile", d.pick("", "x", "y"))
		for _, name := range names[:1+d.IntN(len(names))] {
			c.Pools = append(c.Pools, d.pool(name))
		}
		w.Clusters = append(w.Clusters, c)
	}
	w.Windows = []spec.WindowsCluster{{Name: "awb", Labels: d.labels(), Sets: []spec.WindowsSet{{Name: "a", Replicas: 1, Labels: d.labels()}}}}
	return w
}

// add gives a world one more change or fault.
func (d *dice) add(w *spec.World) {
	at := time.Duration(d.IntN(6)) * time.Hour
	c := spec.Change{At: at, Selector: d.selector()}
	switch d.IntN(8) {
	case 0, 1:
		w.Faults = append(w.Faults, spec.Fault{Kind: spec.APIErrors, At: at, Selector: c.Selector})
		return
	case 2:
		c.Create = new(d.pool(fmt.Sprint("n", len(w.Changes))))
	case 3:
		c.Delete = true
	default:
		c.Set = []spec.Value{d.value()}
	}
	if d.IntN(3) == 0 {
		c.Batch, c.Stagger = 2, time.Hour
	}
	w.Changes = append(w.Changes, c)
}

func TestTheIndexChangesNothing(t *testing.T) {
	accepted := 0
	for seed := range sim.Seed(60) {
		d := &dice{seed.Stream()}
		w := d.fleet()
		for range 30 {
			next := *w
			d.add(&next)
			if next.Check() != nil {
				continue
			}
			slow, slowErr := resolve(&next, false)
			fast, fastErr := resolve(&next, true)
			require.Equal(t, slowErr, fastErr, "seed %d", seed)
			if slowErr != nil {
				continue
			}
			w = &next
			accepted++
			require.Equal(t, slow.Steps, fast.Steps, "seed %d", seed)
			require.Equal(t, slow.Reach, fast.Reach, "seed %d", seed)
			inOrder := slices.IsSortedFunc(fast.Steps, func(a, b Step) int {
				return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Change.At, b.Change.At), a.Index-b.Index)
			})
			require.True(t, inOrder, "seed %d", seed)
		}
	}
	require.Greater(t, accepted, 500)
}
