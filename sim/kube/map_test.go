package kube_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// words are prefixes of each other, and serve as both keys and values.
var words = []string{"", "a", "aa", "ab", "b", "ba", "é"}

func randomMap(r *sim.Stream) (kube.Map, map[string]string) {
	m, twin := kube.Map{}, map[string]string{}
	for range r.IntN(10) {
		key, value := words[r.IntN(len(words))], words[r.IntN(len(words))]
		if m, twin[key] = m.With(key, value), value; value == "" {
			delete(twin, key)
		}
	}
	return m, twin
}

// requireSame also checks that the order of insertion leaves no trace.
func requireSame(t *testing.T, twin map[string]string, m kube.Map) {
	t.Helper()
	var keys []string
	var rebuilt kube.Map
	for key, value := range m.All() {
		keys, rebuilt = append(keys, key), rebuilt.With(key, value)
	}
	require.Equal(t, slices.Sorted(maps.Keys(twin)), keys)
	require.True(t, m == rebuilt)
	for _, key := range words {
		require.Equal(t, twin[key], m.Get(key))
	}
}

func TestMapAgreesWithAGoMap(t *testing.T) {
	r := sim.Seed(1).Stream()
	for range 2000 {
		a, twinA := randomMap(&r)
		b, twinB := randomMap(&r)
		requireSame(t, twinA, a)
		require.Equal(t, maps.Equal(twinA, twinB), a == b)
		differing := slices.DeleteFunc(slices.Clone(words), func(key string) bool { return twinA[key] == twinB[key] })
		require.Equal(t, differing, append([]string{}, a.Differences(b)...))

		maps.Copy(twinA, twinB)
		requireSame(t, twinA, a.Merge(b))
		maps.DeleteFunc(twinB, func(key, _ string) bool { return len(key) == 1 })
		requireSame(t, twinB, b.Filter(func(key string) bool { return len(key) != 1 }))
	}
}

func TestWithAllAgreesWithWith(t *testing.T) {
	r := sim.Seed(2).Stream()
	for range 2000 {
		m, _ := randomMap(&r)
		want := m
		got := m.WithAll(func(yield func(string, string) bool) {
			for range r.IntN(20) {
				key, value := words[r.IntN(len(words))], strings.Repeat(words[r.IntN(len(words))], 1+r.IntN(60))
				want = want.With(key, value)
				yield(key, value)
			}
		})
		require.Equal(t, want, got)
	}
}
