package document

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// These tests compare what is indexed for large files with the obvious way to find the same.

func anyOf[T any](r *sim.Stream, from ...T) T { return from[r.IntN(len(from))] }

func anyGlob(r *sim.Stream) string {
	return anyOf(r, "*", "a", "ab", "a*", "*b", "?b", "[ab]", `\a*`, `a\b`, "b?", "c")
}

func TestTheCensusAgreesWithAScan(t *testing.T) {
	for seed := range sim.Seed(200) {
		r := seed.Stream()
		world, sizes := &spec.World{}, map[string]int64{}
		names := []string{"b", "ab", "a", "bb"}
		for _, name := range names {
			world.Clusters = append(world.Clusters, spec.Cluster{Name: name, Pools: []spec.Pool{{Name: "a", Replicas: 1}, {Name: "bb"}}})
			sizes[name+"/a"], sizes[name+"/bb"] = 1, 0
		}
		census := takeCensus(world)
		for range 30 {
			var c spec.Change
			c.Clusters, c.Pools = anyOf(&r, "", "", anyGlob(&r)), anyOf(&r, "", anyGlob(&r)+"/"+anyGlob(&r))
			c.Edit.Replicas = new(int32(r.IntN(5)))
			if r.IntN(4) == 0 {
				c.Create = &spec.Pool{Name: anyOf(&r, "b", "ab", "c"), Replicas: int32(r.IntN(3))}
			}
			census.apply(&c)

			for _, name := range names {
				if c.Create != nil && Matches(c.Clusters, name) && (c.Pools == "" || Matches(path.Dir(c.Pools), name)) {
					sizes[name+"/"+c.Create.Name] = max(sizes[name+"/"+c.Create.Name], int64(c.Create.Replicas))
				}
			}
			var machines int64
			for name := range sizes {
				if Matches(c.Clusters, path.Dir(name)) && Matches(c.Pools, name) {
					sizes[name] = max(sizes[name], int64(*c.Edit.Replicas))
				}
				machines += sizes[name]
			}
			require.Equal(t, [2]int64{int64(len(sizes)), machines}, [2]int64{census.pools, census.machines}, "seed %d", seed)
		}
	}
}

func TestOverlapsAgreeWithAScan(t *testing.T) {
	overlaps := map[bool]int{}
	for seed := range sim.Seed(300) {
		r := seed.Stream()
		changes := make([]spec.Change, 6)
		for i := range changes {
			c := &changes[i]
			c.Name, c.At, c.Deadline = fmt.Sprint(i), time.Duration(r.IntN(2)), time.Duration(r.IntN(2))
			c.Set, c.Where.Inputs = []spec.Value{{Name: anyOf(&r, "x", "y", api.InputRelease)}}, []spec.Value{{Name: anyOf(&r, "x", "y", "z")}}
			c.ControlPlane.Major = anyOf[uint16](&r, 0, 0, 4)
			if r.IntN(3) == 0 {
				c.Where.Release, _ = spec.ParseConstraint("4.20")
			}
			for range r.IntN(3) {
				c.Where.Labels = c.Where.Labels.With(anyOf(&r, "ring", "team"), anyOf(&r, "", "x"))
			}
			for range min(i, r.IntN(3)) {
				c.After = append(c.After, fmt.Sprint(r.IntN(i)))
			}
		}
		var waitsFor func(a, b *spec.Change) bool
		waitsFor = func(a, b *spec.Change) bool {
			return a == b || slices.ContainsFunc(a.After, func(name string) bool { return waitsFor(&changes[name[0]-'0'], b) })
		}
		all := newCampaigns(changes)
		for i := range changes {
			asker, want := &changes[i], false
			for j := range changes {
				other := &changes[j]
				answers := other.Set[0] == asker.Where.Inputs[0] ||
					asker.Where.Release.String() != "" && (other.Set[0].Name == api.InputRelease || other.ControlPlane.Major > 0)
				want = want || other.Paced() && answers && mayMeet(other, asker) && !waitsFor(asker, other) && !waitsFor(other, asker)
			}
			require.Equal(t, want, all.mayOverlap(asker, i), "seed %d", seed)
			overlaps[want]++
		}
	}
	require.Greater(t, min(overlaps[true], overlaps[false]), 200)
}
