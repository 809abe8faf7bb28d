package chart

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	plotfont "gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/rollsim/rollsim/model/record"
)

// figures returns one figure of each kind, for variants of these names and a pool of this size.
func figures(variantNames []string, machines int) map[string]*Figure {
	var variants []Variant
	var samples []Samples
	var curves []Curve
	var histories []History
	measure := func(name string, unit Unit, scale float64, n int) Measure {
		m := Measure{Name: name, Unit: unit}
		for i := range n {
			mean := scale * float64((i*7+len(name))%4)
			m.Values = append(m.Values, Estimate{mean, mean * 0.9, mean * 1.1})
		}
		return m
	}
	for i, name := range variantNames {
		v := Variant{name, i}
		var times []float64
		for j := range 300 {
			times = append(times, 1500+200*float64(i)+300*math.Sin(float64(j))*math.Sin(float64(j*j)))
		}
		variants, samples, histories = append(variants, v), append(samples, Samples{times, times[0], times[1]}), append(histories, rollout(v, machines))
		curves = append(curves, Curve{v, i / 4, []Measure{measure("violations", Count, float64(i), 12), measure("rollout time", Seconds, 900, 12)}})
	}
	n := len(variants)
	harms := []Measure{measure("parallel_upgrade_violations", Count, 12000, n), measure("stuck", Count, 0.001, n), measure("config_gaps", Count, 0, n), measure("failed_boots", Count, 1, n)}
	costs := []Measure{measure("rollout time", Seconds, 90000, n), measure("nodes disrupted", Count, 3, n), measure("API writes", Count, 4e5, n)}
	values := append(strings.Fields("0 0.001 0.01 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8"), variantNames[0])
	title, caption := "Title of "+variantNames[0], strings.Repeat(variantNames[0]+" ", 3)
	return map[string]*Figure{
		"bars":     Bars(title, caption, variants, harms),
		"spread":   Spread(title, caption, "rollout time", variants, samples),
		"scatter":  Scatter(title, caption, variants, harms[3], costs),
		"sweep":    Sweep(title, caption, variantNames[0], values, curves),
		"nodes":    Nodes(title, caption, histories[:min(n, 4)]),
		"timeline": Timeline(title, caption, histories[0]),
	}
}

// rollout replaces each machine in turn, and finds a Secret missing half a day later.
func rollout(v Variant, machines int) History {
	const end, each = 100 * time.Hour, 9 * time.Minute
	n := int32(machines)
	h := History{Variant: v, End: end, Levels: []record.Level{{Replicas: n, Available: n, MaxSurge: 1}}}
	span := func(name string, state record.State, from, to time.Duration) {
		h.Spans = append(h.Spans, record.Span{Object: name, State: state, From: from, To: to})
	}
	for i := range machines {
		at, old, name := time.Hour+time.Duration(i)*each, fmt.Sprintf("%s-old-%d", v.Name, i), fmt.Sprintf("%s-new-%d", v.Name, i)
		span(old, record.Current, 0, time.Hour)
		span(old, record.Outdated, time.Hour, at+6*time.Minute)
		span(old, record.Deleting, at+6*time.Minute, at+each)
		span(name, record.Starting, at, at+6*time.Minute)
		span(name, record.Current, at+6*time.Minute, end)
		h.Levels = append(h.Levels,
			record.Level{At: at, Replicas: n, Available: n, Surge: 1, Outdated: n - int32(i), MaxSurge: 1},
			record.Level{At: at + 6*time.Minute, Replicas: n, Available: n + 1, Surge: 1, Outdated: n - int32(i), MaxSurge: 1},
			record.Level{At: at + 7*time.Minute, Replicas: n, Available: n, Outdated: n - int32(i) - 1, MaxSurge: 1})
	}
	span("token", record.InUse, 0, time.Hour)
	span("token", record.Missing, time.Hour, end)
	for i := range 12 {
		at := time.Hour + time.Duration(i)*time.Minute
		h.Marks = append(h.Marks, record.Mark{Fault: i%2 == 1, Label: v.Name, From: at, To: at + time.Duration(i%2)*time.Minute})
	}
	h.Findings = []record.Finding{{Metric: record.MissingSecrets, At: 12 * time.Hour, Object: "token"}}
	return h
}

// textBoxes is a canvas that keeps where level text goes.
type textBoxes struct {
	recorder.Canvas
	height vg.Length
	turned []bool
	boxes  []vg.Rectangle
	texts  []string
}

func (c *textBoxes) Size() (w, h vg.Length) { return pageWidth, c.height }
func (c *textBoxes) Push()                  { c.turned = append(c.turned, false) }
func (c *textBoxes) Pop()                   { c.turned = c.turned[:len(c.turned)-1] }
func (c *textBoxes) Rotate(float64)         { c.turned[len(c.turned)-1] = true }

func (c *textBoxes) FillString(face plotfont.Face, at vg.Point, s string) {
	if len(c.turned) == 0 || !c.turned[len(c.turned)-1] {
		box := vg.Rectangle{Min: vg.Point{X: at.X, Y: at.Y - face.Font.Size*0.15}, Max: vg.Point{X: at.X + face.Width(s), Y: at.Y + face.Font.Size*0.75}}
		c.boxes, c.texts = append(c.boxes, box), append(c.texts, s)
	}
}

func TestTextNeitherOverlapsNorLeavesThePage(t *testing.T) {
	var long []string
	for i := range 8 {
		long = append(long, fmt.Sprintf("%s<b>\x1b日本語-%d", strings.Repeat("a-very-long-name-", 9), i))
	}
	for size, all := range map[string]map[string]*Figure{
		"one":   figures([]string{"x"}, 0),
		"usual": figures([]string{"before", "merged", "ours"}, 4),
		"huge":  figures(long, 500),
	} {
		for kind, figure := range all {
			t.Run(size+"/"+kind, func(t *testing.T) {
				c := &textBoxes{height: figure.pageHeight()}
				figure.draw(c)
				require.Greater(t, len(c.boxes), 4)
				for i, a := range c.boxes {
					assert.True(t, a.Min.X >= 0 && a.Min.Y >= 0 && a.Max.X <= pageWidth && a.Max.Y <= c.height, "%q leaves the page", c.texts[i])
					for j, b := range c.boxes[:i] {
						apart := a.Max.X <= b.Min.X || b.Max.X <= a.Min.X || a.Max.Y <= b.Min.Y || b.Max.Y <= a.Min.Y
						assert.True(t, apart, "%q overlaps %q", c.texts[i], c.texts[j])
					}
				}
				assert.NotContains(t, figure.SVG(), "NaN")
			})
		}
	}
}

func TestPNGHasThePagesWidth(t *testing.T) {
	var buffer bytes.Buffer
	require.NoError(t, figures([]string{"x"}, 2)["timeline"].PNG(&buffer))
	picture, err := png.Decode(&buffer)
	require.NoError(t, err)
	assert.Equal(t, 1200, picture.Bounds().Dx())
}

func TestClockFoldsOnlyQuietTime(t *testing.T) {
	const h, m = time.Hour, time.Minute
	for name, test := range map[string]struct {
		moments   []time.Duration
		stretches int
	}{
		"nothing":         {nil, 1},
		"one rollout":     {[]time.Duration{h, h + 10*m, h + 20*m}, 1},
		"harm much later": {[]time.Duration{h, h + 10*m, h + 20*m, 12 * h}, 2},
		"a year":          {[]time.Duration{h, h + m, 4000 * h, 8760 * h}, 3},
	} {
		c := newClock(test.moments)
		assert.Len(t, c, test.stretches, name)
		for i := 1; i < len(test.moments); i++ {
			assert.Greater(t, c.place(test.moments[i])-c.place(test.moments[i-1]), 0.05, name)
		}
		assert.InDelta(t, 1, c[len(c)-1].right, 1e-9, name)
	}
}

func TestATimelineStopsGrowingAndSaysSo(t *testing.T) {
	inPlace := History{End: 50_000 * time.Hour}
	for at := time.Duration(0); at < inPlace.End; at += time.Hour {
		inPlace.Spans = append(inPlace.Spans, record.Span{Object: "machine", State: record.Current, From: at, To: at + time.Hour})
	}
	assert.Less(t, len(Timeline("", "", inPlace).SVG()), 200_000)
	crowded := Timeline("", "", rollout(Variant{}, 20_000)).SVG()
	assert.Less(t, len(crowded), 300_000)
	assert.Contains(t, crowded, "the lanes are a sample")
	assert.NotContains(t, Timeline("", "", rollout(Variant{}, 100)).SVG(), "sample")
}

func TestNarrowBarsMergeIntoTheLongest(t *testing.T) {
	got := mergeNarrow([]bar{
		{record.Starting, 10, 10.125}, {record.Current, 10.125, 10.5}, {record.Down, 10.5, 10.625},
		{record.Outdated, 10.625, 20}, {record.Down, 20, 20}, {record.Deleting, 20, 20.125},
	})
	assert.Equal(t, []bar{{record.Current, 10, 11}, {record.Outdated, 11, 20}, {record.Deleting, 20, 21}}, got)
}
