package chart

import (
	"fmt"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
)

// States differ in lightness as well as in hue, and keep clear of the variants' colours.
var states = []struct {
	state  record.State
	colour color.RGBA
}{
	{record.Starting, rgb(0xcfe3e0)}, {record.Current, rgb(0x3d7f7a)}, {record.Outdated, rgb(0xddc37e)},
	{record.Down, rgb(0x882255)}, {record.Deleting, rgb(0x9aa1a9)},
	{record.InUse, rgb(0xb4bfe3)}, {record.Orphaned, rgb(0x6b5ca5)}, {record.Missing, rgb(0xf08a7c)},
	{unmissed, rgb(0xe3e6ea)},
}

// unmissed is a Secret that was deleted while a Machine still named it, and that nothing then needed.
// A provider that reads user data only to create an instance allows that, so it must not look like a violation.
const unmissed record.State = "deleted, but not needed again"

// withUnmissed keeps [record.Missing] for the Secrets whose absence did harm.
func (h History) withUnmissed() History {
	harmed, bootFailed := map[[2]string]bool{}, map[string]bool{}
	for _, f := range h.Findings {
		harmed[[2]string{f.Pool, f.Object}] = true
		bootFailed[f.Pool] = bootFailed[f.Pool] || f.Metric == record.FailedBoots || f.Reason == record.UserDataDeleted || f.Reason == record.TokenDeleted
	}
	h.Spans = slices.Clone(h.Spans)
	for i, s := range h.Spans {
		if s.State == record.Missing && !harmed[[2]string{s.Pool, s.Object}] && !bootFailed[s.Pool] {
			h.Spans[i].State = unmissed
		}
	}
	return h
}

// A lane is the life of one machine or Secret.
type lane struct {
	name        string
	spans       []record.Span
	top, height vg.Length // measured down from the top of the frame
}

const (
	laneHeight  vg.Length = 13
	laneLegible vg.Length = 9.5 // a thinner lane has no room for its name
	groupGap    vg.Length = 17
	// A group has no more lanes than a screen has rows for, and in a crowded one no bar is narrower than a column.
	mostLanes              = 400
	crowdedSpans           = 1000
	narrowestBar vg.Length = 1
)

// A group is the lanes of one kind of object.
type group struct {
	name    string
	lanes   []lane
	top     vg.Length
	sampled bool // some objects have no lane
	spans   int  // in all its lanes, and those left out
}

// Timeline draws one run, with a lane for each machine and Secret.
func Timeline(title, caption string, h History) *Figure {
	h = h.withUnmissed()
	groups, height := layOut(h.Spans)
	if h.Thinned || slices.ContainsFunc(groups, func(g group) bool { return g.sampled }) {
		caption += " There is too much to draw, so the lanes are a sample. A finding whose object has none is marked above them."
	}
	clock := newClock(h.moments())
	labels := []string{"Machines"}
	for _, g := range groups {
		for _, l := range g.lanes {
			if l.height >= laneLegible {
				labels = append(labels, l.name)
			}
		}
	}
	room := labelWidth(small, labels) + 8
	figure := &Figure{title: title, caption: caption, height: height + axisHeight + 26, notes: h.notes(), legend: h.keys()}
	figure.body = func(c draw.Canvas) {
		panel(draw.Crop(c, room, -4, 0, -20), "", clock.axis(bodyWidth-room), axis{high: 1}, func(f frame) {
			clock.shadeFolds(f)
			for _, g := range groups {
				g.paint(f, clock, room)
			}
			marks(h.Marks).paint(f, clock)
			marks(h.Marks).number(f, clock)
			paintFindings(f, clock, groups, h.Findings)
		})
	}
	return figure
}

func (h History) moments() []time.Duration {
	moments := marks(h.Marks).moments()
	for _, s := range h.Spans {
		for _, t := range []time.Duration{s.From, s.To} {
			if t > 0 && t < h.End {
				moments = append(moments, t)
			}
		}
	}
	for _, f := range h.Findings {
		moments = append(moments, f.At)
	}
	return moments
}

func (h History) keys() []key {
	var keys []key
	for _, s := range states {
		if slices.ContainsFunc(h.Spans, func(span record.Span) bool { return span.State == s.state && span.To > span.From }) {
			keys = append(keys, swatch(string(s.state), s.colour))
		}
	}
	return keys
}

// notes names the marks, and then the first finding of each rule.
func (h History) notes() []note {
	notes, counts := marks(h.Marks).notes(), map[string]int{}
	for _, f := range h.Findings {
		counts[f.Rule()]++
	}
	for _, f := range h.Findings {
		if n := counts[f.Rule()]; n > 0 {
			text := fmt.Sprintf("At %s, %s: %s", human.Duration(f.At), f.Rule(), f.Object)
			if n > 1 {
				text += fmt.Sprintf(", the first of %s", human.Count(n))
			}
			notes = append(notes, note{cross, text})
			counts[f.Rule()] = 0
		}
	}
	return notes
}

// layOut gives each object a lane, and thins the lanes of a group that would outgrow the page.
func layOut(spans []record.Span) ([]group, vg.Length) {
	groups := []group{{name: "Machines"}, {name: "Secrets"}}
	index := map[string]int{}
	for _, s := range spans {
		g := &groups[0]
		if s.State.IsSecret() || s.State == unmissed {
			g = &groups[1]
		}
		id := g.name + s.Pool + "/" + s.Object
		if _, seen := index[id]; !seen {
			index[id] = len(g.lanes)
			g.lanes = append(g.lanes, lane{name: s.Object})
		}
		g.lanes[index[id]].spans = append(g.lanes[index[id]].spans, s)
		g.spans++
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return len(g.lanes) == 0 })
	var top vg.Length
	for i := range groups {
		g := &groups[i]
		if g.sampled = len(g.lanes) > mostLanes; g.sampled {
			g.lanes = evenly(g.lanes, mostLanes)
		}
		g.top, top = top, top+groupGap
		height := min(laneHeight, 400/vg.Length(len(g.lanes)))
		for j := range g.lanes {
			g.lanes[j].top, g.lanes[j].height = top, height
			top += height
		}
	}
	return groups, max(top, groupGap)
}

// evenly returns n of the lanes, with the first and the last.
func evenly(lanes []lane, n int) []lane {
	chosen := make([]lane, n)
	for i := range chosen {
		chosen[i] = lanes[i*(len(lanes)-1)/(n-1)]
	}
	return chosen
}

func (g group) paint(f frame, clock clock, room vg.Length) {
	strong.left(f.Canvas, margin, f.Max.Y-g.top-groupGap/2, g.name)
	if first := g.lanes[0]; first.height < laneLegible {
		small.left(f.Canvas, margin, f.Max.Y-first.top-6, Count.Format(float64(len(g.lanes)))+" lanes")
	}
	// One path for each state keeps a pool of 500 quick to draw, and its SVG small.
	paths := map[record.State]vg.Path{}
	for _, l := range g.lanes {
		top, bottom := f.Max.Y-l.top, f.Max.Y-l.top-l.height
		if l.height >= laneLegible {
			small.left(f.Canvas, margin, (top+bottom)/2, small.fit(l.name, room-12))
		}
		if l.height > 4 {
			top, bottom = top-l.height*0.12, bottom+l.height*0.12
		}
		bars := make([]bar, len(l.spans))
		for i, s := range l.spans {
			bars[i] = bar{s.State, f.x(clock.place(s.From)), f.x(clock.place(s.To))}
		}
		if g.spans > crowdedSpans {
			bars = mergeNarrow(bars)
		}
		for _, b := range bars {
			shape := vg.Rectangle{Min: vg.Point{X: b.left, Y: bottom}, Max: vg.Point{X: b.right, Y: top}}
			paths[b.state] = append(paths[b.state], shape.Path()...)
		}
	}
	for _, s := range states {
		if path := paths[s.state]; path != nil {
			f.SetColor(s.colour)
			f.Fill(path)
		}
	}
}

// A bar is a span's place in its lane.
type bar struct {
	state       record.State
	left, right vg.Length
}

// mergeNarrow makes one bar, just wide enough to see, of the narrow ones that begin in its room. It takes the longest one's state.
func mergeNarrow(bars []bar) (merged []bar) {
	var reached, longest vg.Length
	for _, b := range bars {
		switch width := b.right - b.left; {
		case width <= 0:
		case b.right > reached && (width >= narrowestBar || b.left >= reached):
			left := max(b.left, reached)
			reached, longest = max(b.right, left+narrowestBar), width
			merged = append(merged, bar{b.state, left, reached})
		case width > longest:
			merged[len(merged)-1].state, longest = b.state, width
		}
	}
	return merged
}

// paintFindings marks each finding on its object's lane, or above the lanes if it has none.
func paintFindings(f frame, clock clock, groups []group, findings []record.Finding) {
	middles := map[string]vg.Length{}
	for _, g := range groups {
		for _, l := range g.lanes {
			middles[l.name] = l.top + l.height/2
		}
	}
	drawn := map[[2]int]bool{}
	for _, finding := range findings {
		down, ok := middles[finding.Object]
		if !ok {
			down = groupGap / 2
		}
		at := vg.Point{X: f.x(clock.place(finding.At)), Y: f.Max.Y - down}
		if spot := [2]int{int(at.X / 5), int(at.Y / 5)}; !drawn[spot] {
			drawn[spot] = true
			cross(f.Canvas, at)
		}
	}
}

func cross(c draw.Canvas, at vg.Point) {
	for _, style := range []draw.LineStyle{pen(color.White, 3.8), pen(alarm, 2)} {
		r := 3 + style.Width/4
		c.StrokeLine2(style, at.X-r, at.Y-r, at.X+r, at.Y+r)
		c.StrokeLine2(style, at.X-r, at.Y+r, at.X+r, at.Y-r)
	}
}
