package kube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// The tracer forgets old writes, and looks only at the members of a list that were written lately.
// Its twin here compares every member with the store, and searches every write.
func TestATracedListNamesEachStaleMemberAndTheWriteThatItMissed(t *testing.T) {
	var stale int
	for seed := range uint64(20) {
		dice := sim.Seed(seed).Stream()
		r := newRig(t, kube.Config{Seed: sim.Seed(seed), Lag: sim.Uniform(0, 5*s)})
		r.server.Trace()
		scopes := []*kube.Scope{r.scope, r.server.NewScope(r.scope, "a"), r.server.NewScope(r.scope, "b")}
		r.server.DelayEvents(kube.LagFault{Trigger: &kube.Trigger{To: sim.Never, Rate: 0.02, Random: sim.Seed(seed).Key("lag").Stream()}, Lag: 20 * s})
		var keys []kube.Key
		for i, scope := range scopes {
			for j := range 3 {
				keys = append(keys, kube.Key{Scope: scope, Name: fmt.Sprint(i, j)})
			}
		}
		type write struct {
			step   kube.StepID
			object *thing
			isNew  bool
		}
		writes := map[kube.Key][]write{}
		gadgets.Observe(r.server, func(e kube.Event[thing]) {
			writes[e.Object().Key] = append(writes[e.Object().Key], write{r.server.Cause(), e.New, e.Old == nil})
		})
		slowRead := func(key kube.Key, cached *thing) kube.Read {
			read := kube.Read{Resource: "gadget", Name: key.Name, Missing: cached == nil}
			for i, w := range writes[key] {
				if cached == nil && w.isNew {
					read.Missed = w.step
				} else if cached != nil && w.object == cached {
					read.Write, read.Missed = w.step, writes[key][i+1].step
				}
			}
			read.Stale = r.kernel.Now() - r.server.Steps()[read.Missed].At
			return read
		}

		want := map[kube.StepID][]kube.Read{}
		start := func() {
			r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(nil)}}, func(ctx context.Context, _ kube.Key) error {
				scope := scopes[dice.IntN(len(scopes))]
				listed, err := gadgets.List(ctx, scope)
				reads := []kube.Read{{Resource: "gadget"}}
				for _, key := range keys {
					var cached *thing
					if i := slices.IndexFunc(listed, func(g *thing) bool { return g.Key == key }); i >= 0 {
						cached = listed[i]
					}
					if (scope == r.scope || key.Scope == scope) && cached != gadgets.Get(r.server.Outside(), key) {
						reads = append(reads, slowRead(key, cached))
					}
				}
				want[r.server.Cause()] = reads
				kube.RequeueAfter(ctx, []time.Duration{s, 5 * s, time.Minute}[dice.IntN(3)])
				return err
			})
		}
		r.touch(widgets, "go")
		start()
		for at := s; at < time.Hour; at += 2 * s {
			r.kernel.At(at, func() {
				switch key, roll := keys[dice.IntN(len(keys))], dice.IntN(1000); {
				case roll < 4:
					start()
				case roll < 10:
					r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: at + time.Minute})
				case roll < 300:
					require.NoError(t, kube.IgnoreNotFound(gadgets.Delete(r.server.Outside(), key)))
				default:
					require.NoError(t, gadgets.CreateOrUpdate(r.server.Outside(), key, widen))
				}
			})
		}
		r.run(time.Hour)
		for id, reads := range want {
			require.Equal(t, reads, r.server.Steps()[id].Reads, "seed %d, step %d", seed, id)
			stale += len(reads) - 1
		}
	}
	require.Greater(t, stale, 1000)
}
