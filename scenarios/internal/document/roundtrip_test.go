package document

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	os.Exit(m.Run())
}

func anyDocument(t *rapid.T) *Document {
	word := rapid.StringMatching(`[a-z#"'é=.][ -)0-9=\]\pL]{0,8}[a-z]`)
	duration := rapid.Map(rapid.Int64Range(1, int64(spec.MaxDuration/4)), func(n int64) time.Duration { return time.Duration(n) })
	amount := rapid.Custom(func(t *rapid.T) api.Amount {
		return api.Amount{N: rapid.Int32Range(1, 100).Draw(t, "n"), Percent: rapid.Bool().Draw(t, "percent")}
	})
	settings := rapid.Custom(func(t *rapid.T) spec.PoolEdit {
		return spec.PoolEdit{
			Replicas: new(rapid.Int32Range(0, 9).Draw(t, "replicas")), MaxSurge: rapid.Ptr(amount, true).Draw(t, "surge"),
			DrainTimeout: rapid.Ptr(duration, true).Draw(t, "drain"), Paused: rapid.Ptr(rapid.Bool(), true).Draw(t, "paused"),
		}
	})
	low := duration.Draw(t, "low")
	d := &Document{
		Table:       Table{Comment: rapid.String().Draw(t, "comment")},
		Description: word.Draw(t, "description") + "\n\t\\\x7f\u2028" + word.Draw(t, "more"),
		Timing:      Timing{Boot: &Span{low, low + duration.Draw(t, "width"), rapid.Bool().Draw(t, "log")}},
		Clusters: []Cluster{{Name: word.Draw(t, "cluster"), Count: rapid.Ptr(rapid.IntRange(1, 3), true).Draw(t, "count"), Pools: []Pool{
			{Name: word.Draw(t, "pool"), PoolEdit: settings.Draw(t, "settings"), Inputs: Values{{Name: "config", Value: word.Draw(t, "config")}}},
		}}},
		Variants: []Variant{{
			Name:     word.Draw(t, "variant"),
			Operator: Layers{{Name: word.Draw(t, "version"), Layer: Layer{Preset: policies.Recommended}}},
			Expect:   Expect{AtLeast(rapid.SampledFrom(record.Metrics()).Draw(t, "metric"), rapid.Float64Range(0, math.MaxFloat64).Draw(t, "min"))},
		}},
	}
	for range rapid.IntRange(0, 3).Draw(t, "steps") {
		value := rapid.OneOf(word, rapid.SampledFrom([]string{"", "true", "7"})).Draw(t, "value")
		d.Changes = append(d.Changes, Change{Change: spec.Change{At: duration.Draw(t, "at"), Edit: settings.Draw(t, "edit")}, Set: Values{{Name: "proxy", Value: value}}})
		d.Faults = append(d.Faults, Fault{
			Fault: spec.Fault{Kind: spec.Machine, Phase: spec.Boot, Effect: spec.Slow, For: duration.Draw(t, "for")},
			By:    Slowdown{Factor: rapid.Float64Range(0.01, 10_000).Draw(t, "factor")},
			Rate:  rapid.Ptr(rapid.Float64Range(0, 1), true).Draw(t, "rate"), Count: rapid.Ptr(rapid.IntRange(0, 3), true).Draw(t, "count"),
		})
	}
	return d
}

func TestWrittenDocumentMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := anyDocument(t)
		_, err := d.Compile(registry)
		require.NoError(t, err)
		requireRoundTrip(t, d)
	})
}

func requireRoundTrip(t require.TestingT, d *Document) {
	again, err := Parse("again.toml", d.TOML())
	require.NoError(t, err, string(d.TOML()))
	again.Comment = d.Comment
	require.Equal(t, string(d.TOML()), string(again.TOML()))
	want, err := d.Compile(registry)
	if err != nil {
		return
	}
	got, err := again.Compile(registry)
	require.NoError(t, err)
	require.Equal(t, want.World, got.World)
	require.Equal(t, want.Selection, got.Selection)
	require.Len(t, got.Expect, len(want.Expect))
}

// FuzzLoad checks that any file and any --set give an error that names the
// file, or a document that can be written and read again.
func FuzzLoad(f *testing.F) {
	f.Add(everything(f), "pool.max_surge=2")
	f.Add(fleet, "timing.boot={median='1m',p99='2m'}")
	f.Add(fleet+"[[change]]\nname='c'\nset.config=\"\"\"a\n\"\"\"\n[[variant]]\nname='v'\n[variant.expect.pools.'*/*']\nstuck=0", "change.c.at=1d")
	f.Fuzz(func(t *testing.T, source, set string) {
		d, err := Parse("s.toml", []byte(source))
		if err != nil {
			require.Regexp(t, `^s\.toml`, err.Error())
			return
		}
		requireRoundTrip(t, d)
		flags, _ := ParseFlags("s.toml", "", nil, []string{set})
		for _, name := range d.VariantNames() {
			one, err := d.Resolve(name, flags)
			if err == nil {
				requireRoundTrip(t, one)
				_, err = one.Compile(registry)
			}
			if err != nil {
				require.Regexp(t, `^s\.toml`, err.Error())
			}
		}
	})
}
