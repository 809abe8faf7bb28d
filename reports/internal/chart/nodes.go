package chart

import (
	"slices"
	"time"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/model/record"
)

// A History is one variant's run of one pool, or of one Windows cluster.
type History struct {
	Variant
	Levels   []record.Level // of the whole group
	Spans    []record.Span
	Marks    []record.Mark
	Findings []record.Finding
	End      time.Duration
	// Thinned is true if the spans may be those of only some objects, and the levels only some.
	Thinned bool
}

// A count is one column of the figure of nodes.
type count struct {
	title string
	value func(record.Level) int32
	limit func(record.Level) int32 // negative for none
}

var counts = []count{
	{"Available nodes",
		func(l record.Level) int32 { return l.Available },
		func(l record.Level) int32 { return max(0, l.Replicas-l.MaxUnavailable) }},
	{"Surge machines",
		func(l record.Level) int32 { return l.Surge },
		func(l record.Level) int32 { return l.MaxSurge }},
	{"Outdated nodes",
		func(l record.Level) int32 { return l.Outdated },
		func(record.Level) int32 { return -1 }},
}

var limitPen = pen(alarm, 1, 3, 2)

// Nodes draws available, surge and outdated nodes over time, in a row for each variant.
func Nodes(title, caption string, histories []History) *Figure {
	const height, gap = 104, 8
	var moments []time.Duration
	for _, h := range histories {
		for _, l := range h.Levels {
			if l.At > 0 {
				moments = append(moments, l.At)
			}
		}
		moments = append(moments, marks(h.Marks).moments()...)
	}
	clock := newClock(moments)
	if slices.ContainsFunc(histories, func(h History) bool { return h.Thinned }) {
		caption += " Of changes in quick succession, only the lowest and highest counts are drawn."
	}
	// Available nodes always have a column. The others would be flat lines in a pool that never surges or rolls.
	counts := slices.Concat(counts[:1], slices.DeleteFunc(slices.Clone(counts[1:]), func(c count) bool { return !c.occurs(histories) }))
	body := func(c draw.Canvas) {
		for j, cell := range columns(c, len(counts)) {
			strong.left(c, cell.Min.X, c.Max.Y-5, counts[j].title)
			y := fromZero("nodes", Count, float64(counts[j].highest(histories))*1.15, 4)
			x := clock.axis(cell.Size().X - 30)
			label := x.label
			x.label = ""
			small.centre(c, cell.Center().X+12, c.Min.Y+10, label)
			for i, h := range histories {
				top := c.Max.Y - titleHeight - vg.Length(i)*height
				if j == 0 {
					h.mark(c, vg.Point{X: c.Min.X + 4, Y: top - 6}, 3.5)
					plain.left(c, c.Min.X+13, top-6, plain.fit(h.Name, bodyWidth-13))
				}
				panel(region(c, cell.Min.X, top-height+gap, cell.Max.X, top-18), "", x, y, func(f frame) {
					clock.shadeFolds(f)
					counts[j].paint(f, clock, h)
				})
			}
		}
	}
	return &Figure{
		title: title, caption: caption, body: body, height: titleHeight + vg.Length(len(histories))*height + 12,
		legend: []key{stroke("the limit: how few nodes may be available, and how many machines may surge", limitPen)},
	}
}

func (c count) occurs(histories []History) bool {
	return slices.ContainsFunc(histories, func(h History) bool {
		return slices.ContainsFunc(h.Levels, func(l record.Level) bool { return c.value(l) > 0 })
	})
}

func (c count) highest(histories []History) int32 {
	var high int32 = 1
	for _, h := range histories {
		for _, l := range h.Levels {
			high = max(high, c.value(l), c.limit(l))
		}
	}
	return high
}

func (c count) paint(f frame, clock clock, h History) {
	if len(h.Levels) == 0 {
		return
	}
	line := stairs(f, clock, h.Levels, c.value)
	area := append(slices.Clone(line), f.at(1, 0), vg.Point{X: line[0].X, Y: f.y(0)})
	f.FillPolygon(tint(h.colour(), 0.22), area)
	f.StrokeLines(pen(h.colour(), 1.3), line)
	if c.limit(h.Levels[0]) >= 0 {
		f.StrokeLines(limitPen, stairs(f, clock, h.Levels, c.limit))
	}
}

// stairs returns the corners of a value that holds until it changes. Changes too
// close to tell apart share one upright, which still reaches their extremes.
func stairs(f frame, clock clock, levels []record.Level, value func(record.Level) int32) []vg.Point {
	const resolution = 1.5
	place := func(i int) vg.Point { return f.at(clock.place(levels[i].At), float64(value(levels[i]))) }
	points := []vg.Point{place(0)}
	for i := 1; i < len(levels); {
		x, before := place(i).X, points[len(points)-1].Y
		low, high, after := before, before, before
		for ; i < len(levels) && place(i).X < x+resolution; i++ {
			after = place(i).Y
			low, high = min(low, after), max(high, after)
		}
		if low == high {
			continue
		}
		points = append(points, vg.Point{X: x, Y: before})
		for _, extreme := range []vg.Length{low, high} {
			if extreme != before && extreme != after {
				points = append(points, vg.Point{X: x, Y: extreme})
			}
		}
		points = append(points, vg.Point{X: x, Y: after})
	}
	return append(points, vg.Point{X: f.x(1), Y: points[len(points)-1].Y})
}
