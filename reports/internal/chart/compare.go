package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// An Estimate is a mean with its interval.
type Estimate struct{ Mean, Low, High float64 }

// A Measure is one quantity, with an estimate for each variant or point.
type Measure struct {
	Name   string
	Unit   Unit
	Values []Estimate
}

func (m Measure) highest() float64 {
	var high float64
	for _, e := range m.Values {
		if !math.IsNaN(e.Mean) { // a point of a sweep that did not run
			high = max(high, e.High, e.Mean)
		}
	}
	return high
}

// IsZero reports whether the measure has nothing to draw.
func (m Measure) IsZero() bool { return m.highest() == 0 }

const (
	rowHeight  vg.Length = 20
	axisHeight vg.Length = 34
)

// Bars draws each measure as a bar for each variant, with its interval.
func Bars(title, caption string, variants []Variant, measures []Measure) *Figure {
	labels := labelWidth(plain, names(variants))
	across := min(len(measures), int((bodyWidth-labels)/165))
	down := (len(measures) + across - 1) / across
	across = (len(measures) + down - 1) / down // four make a square
	bands := slices.Collect(slices.Chunk(measures, across))
	height := titleHeight + vg.Length(len(variants))*rowHeight + axisHeight + 12
	body := func(c draw.Canvas) {
		for i, band := range bands {
			top := c.Max.Y - vg.Length(i)*height
			cells := columns(region(c, c.Min.X+labels, top-height+12, c.Max.X, top), across)
			for j, m := range band {
				width := cells[j].Size().X
				x := fromZero("mean per run", m.Unit, m.highest()*float64(width/(width-44)), int(width/50))
				panel(cells[j], m.Name, x, rows(len(variants)), func(f frame) {
					if j == 0 {
						nameRows(f, variants, labels)
					}
					paintBars(f, variants, m)
				})
			}
		}
	}
	return &Figure{title: title, caption: caption, height: height*vg.Length(len(bands)) - 12, body: body}
}

// nameRows writes the variants' names into the room that is left for them beside the frame.
func nameRows(f frame, variants []Variant, room vg.Length) {
	for i, v := range variants {
		plain.right(f.Canvas, margin+room-6, f.y(float64(-i)), plain.fit(v.Name, room-12))
	}
}

func paintBars(f frame, variants []Variant, m Measure) {
	for i, e := range m.Values {
		y := f.y(float64(-i))
		box(f.Canvas, variants[i].colour(), f.x(0), y-6.5, max(f.x(e.Mean), f.x(0)+1), y+6.5)
		if e.High > e.Low {
			whisker(f.Canvas, ink, f.x(max(e.Low, 0)), f.x(e.High), y)
		}
		plain.left(f.Canvas, f.x(max(e.High, e.Mean))+5, y, m.Unit.Format(e.Mean))
	}
}

func whisker(c draw.Canvas, colour color.Color, left, right, y vg.Length) {
	style := pen(colour, 0.9)
	c.StrokeLine2(style, left, y, right, y)
	c.StrokeLine2(style, left, y-3, left, y+3)
	c.StrokeLine2(style, right, y-3, right, y+3)
}

// Samples holds a time from each run, and the quantiles that the tables give for it.
type Samples struct {
	Values   []float64
	P50, P95 float64
}

// Spread draws each variant's samples as a box under their histogram. It sorts them.
func Spread(title, caption, label string, variants []Variant, samples []Samples) *Figure {
	const row = 40
	var high float64
	for _, s := range samples {
		if slices.Sort(s.Values); len(s.Values) > 0 {
			high = max(high, s.Values[len(s.Values)-1])
		}
	}
	labels := labelWidth(plain, names(variants))
	x := fromZero(label, Seconds, high*1.04, 7)
	body := func(c draw.Canvas) {
		panel(draw.Crop(c, labels, -92, 0, 0), "", x, rows(len(variants)), func(f frame) {
			nameRows(f, variants, labels)
			for i, sample := range samples {
				s := sample.Values
				if len(s) == 0 {
					continue
				}
				y := f.y(float64(-i))
				quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, s, nil) }
				paintHistogram(f, tint(variants[i].colour(), 0.45), s, x.high, y-2)
				whisker(f.Canvas, variants[i].colour(), f.x(s[0]), f.x(s[len(s)-1]), y-9)
				box(f.Canvas, variants[i].colour(), f.x(quantile(0.25)), y-13, f.x(quantile(0.75)), y-5)
				f.StrokeLine2(pen(ink, 1.6), f.x(sample.P50), y-14.5, f.x(sample.P50), y-3.5)
				plain.left(f.Canvas, c.Max.X-80, y+6, "p50  "+Seconds.Format(sample.P50))
				plain.left(f.Canvas, c.Max.X-80, y-7, "p95  "+Seconds.Format(sample.P95))
			}
		})
	}
	return &Figure{title: title, caption: caption, height: vg.Length(len(variants))*row + axisHeight + 6, body: body}
}

func paintHistogram(f frame, colour color.Color, samples []float64, high float64, base vg.Length) {
	const bins = 90
	counts := make([]int, bins)
	for _, s := range samples {
		counts[min(bins-1, int(s/high*bins))]++
	}
	most := vg.Length(slices.Max(counts))
	for i, n := range counts {
		if n > 0 {
			left, right := f.x(float64(i)*high/bins), f.x(float64(i+1)*high/bins)
			box(f.Canvas, colour, left, base, right-0.6, base+max(0.7, 18*vg.Length(n)/most))
		}
	}
}

// Scatter draws harm against each cost, with a symbol for each variant.
func Scatter(title, caption string, variants []Variant, harm Measure, costs []Measure) *Figure {
	figure := &Figure{title: title, caption: caption, height: 220}
	for i, v := range variants {
		if !slices.Contains(variants[:i], v) {
			figure.legend = append(figure.legend, v.key())
		}
	}
	y := fromZero(harm.Name, harm.Unit, harm.highest()*1.15, 5).padded()
	figure.body = func(c draw.Canvas) {
		for i, cell := range columns(c, len(costs)) {
			cost := costs[i]
			x := fromZero(cost.Name, cost.Unit, cost.highest()*1.15, int(cell.Size().X/55)).padded()
			panel(cell, "", x, y, func(f frame) { paintPoints(f, variants, cost.Values, harm.Values) })
		}
	}
	return figure
}

// padded leaves room for symbols that sit on zero.
func (a axis) padded() axis {
	a.low -= a.high * 0.08
	return a
}

// paintPoints nests symbols that coincide, as those of variants often do, so that each shows.
func paintPoints(f frame, variants []Variant, xs, ys []Estimate) {
	for i, v := range variants {
		x, y := xs[i], ys[i]
		style := pen(v.colour(), 1)
		f.StrokeLines(style, []vg.Point{f.at(max(0, x.Low), y.Mean), f.at(x.High, y.Mean)})
		f.StrokeLines(style, []vg.Point{f.at(x.Mean, max(0, y.Low)), f.at(x.Mean, y.High)})
	}
	for i, v := range variants {
		at := f.at(xs[i].Mean, ys[i].Mean)
		var above vg.Length
		for j := i + 1; j < len(variants); j++ {
			if d := at.Sub(f.at(xs[j].Mean, ys[j].Mean)); math.Hypot(float64(d.X), float64(d.Y)) < 4 {
				above++
			}
		}
		v.mark(f.Canvas, at, 4+2.6*min(above, 4))
	}
}
