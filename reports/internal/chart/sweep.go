package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Curve is one variant along a sweep. Each of its measures has a value for each
// point, whose mean is NaN if the point did not run.
type Curve struct {
	Variant
	// Dash tells apart the curves of one variant at different values of other keys.
	Dash     int
	Measures []Measure
}

var dashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}, {7, 2, 1.5, 2}, {3, 4}}

func (c Curve) pen() draw.LineStyle {
	return pen(c.colour(), 1.4, dashes[c.Dash%len(dashes)]...)
}

// Sweep draws a panel for each measure, with the swept key's values evenly spaced along it.
func Sweep(title, caption, sweptKey string, values []string, curves []Curve) *Figure {
	figure := &Figure{title: title, caption: caption, height: 240}
	for _, curve := range curves {
		figure.legend = append(figure.legend, key{curve.Name, func(c draw.Canvas, at vg.Point) {
			c.StrokeLine2(curve.pen(), at.X-8, at.Y, at.X+9, at.Y)
			curve.mark(c, at, 2.6)
		}})
	}
	figure.body = func(c draw.Canvas) {
		for i, cell := range columns(c, len(curves[0].Measures)) {
			var high float64
			for _, curve := range curves {
				high = max(high, curve.Measures[i].highest())
			}
			m := curves[0].Measures[i]
			y := fromZero("mean per run", m.Unit, high*1.1, 5).padded()
			panel(cell, m.Name, categories(sweptKey, values, cell.Size().X-60), y, func(f frame) {
				paintCurves(f, curves, i)
			})
		}
	}
	return figure
}

// categories spaces values evenly, and labels as many as there is room for.
func categories(label string, values []string, width vg.Length) axis {
	every := (len(values)-1)/int(width/34) + 1
	room := width / vg.Length(len(values)) * vg.Length(every)
	a := axis{label: small.fit(label, width), low: -0.5, high: float64(len(values)) - 0.5}
	for i := 0; i < len(values); i += every {
		a.ticks = append(a.ticks, plot.Tick{Value: float64(i), Label: small.fit(values[i], room-4)})
	}
	return a
}

// paintCurves sets each curve a little to the side of the last, since they often coincide.
func paintCurves(f frame, curves []Curve, measure int) {
	pitch := min(float64(7/(f.x(1)-f.x(0))), 0.6/float64(len(curves)))
	lines := make([][]vg.Point, len(curves))
	for j, curve := range curves {
		aside := pitch * (float64(j) - float64(len(curves)-1)/2)
		for i, e := range curve.Measures[measure].Values {
			if x := float64(i) + aside; !math.IsNaN(e.Mean) {
				lines[j] = append(lines[j], f.at(x, e.Mean))
				f.StrokeLines(pen(curve.colour(), 0.9), []vg.Point{f.at(x, max(0, e.Low)), f.at(x, e.High)})
			}
		}
		f.StrokeLines(curve.pen(), lines[j])
	}
	for j, line := range lines {
		for _, at := range line {
			curves[j].mark(f.Canvas, at, 3)
		}
	}
}
