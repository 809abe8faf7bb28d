package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Point is one setting of a sweep, by what it costs and how long it takes.
type Point struct {
	Label  string // a few characters, for the plot
	Name   string // for the notes beneath
	Spare  float64
	Finish Estimate
	// Missed marks one that misses an expectation. It has no part in the front.
	Missed, Best bool
}

// paretoFront returns the points that no other beats on one axis while equalling it on the other, from left to right.
func paretoFront(points []Point) (front []Point) {
	sorted := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Missed })
	slices.SortStableFunc(sorted, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Spare, b.Spare), cmp.Compare(a.Finish.Mean, b.Finish.Mean))
	})
	for _, p := range sorted {
		if len(front) == 0 {
			front = append(front, p)
			continue
		}
		last := front[len(front)-1]
		if p.Finish.Mean < last.Finish.Mean || p.Finish.Mean == last.Finish.Mean && p.Spare == last.Spare {
			front = append(front, p)
		}
	}
	return front
}

var (
	frontGlyph  = draw.GlyphStyle{Color: palette[0], Radius: 4, Shape: draw.CircleGlyph{}}
	behindGlyph = draw.GlyphStyle{Color: rule, Radius: 3.2, Shape: draw.CircleGlyph{}}
	bestGlyph   = draw.GlyphStyle{Color: palette[2], Radius: 7.5, Shape: draw.CircleGlyph{}}
	frontPen    = pen(palette[0], 1.2)
)

func glyph(style draw.GlyphStyle) func(draw.Canvas, vg.Point) {
	return func(c draw.Canvas, at vg.Point) { c.DrawGlyphNoClip(style, at) }
}

func missMark(c draw.Canvas, at vg.Point) {
	const arm = 3.5
	c.StrokeLine2(pen(palette[5], 1.5), at.X-arm, at.Y-arm, at.X+arm, at.Y+arm)
	c.StrokeLine2(pen(palette[5], 1.5), at.X-arm, at.Y+arm, at.X+arm, at.Y-arm)
}

// Front plots finish time against spare machines, and joins the points of the Pareto front.
func Front(title, caption string, points []Point) *Figure {
	const mostNotes = 10
	front := paretoFront(points)
	figure := &Figure{title: title, caption: caption, height: 290}
	var spare, finish float64
	var best, missed int
	for _, p := range points {
		spare, finish = max(spare, p.Spare), max(finish, p.Finish.Mean, p.Finish.High)
		if p.Best {
			best++
		}
		if p.Missed {
			missed++
		}
	}
	legend := func(count int, label string, sample func(draw.Canvas, vg.Point)) {
		if count > 0 {
			figure.legend = append(figure.legend, key{label, sample})
		}
	}
	legend(best, "best", glyph(bestGlyph))
	legend(len(front), "on the Pareto front", glyph(frontGlyph))
	legend(len(points)-len(front)-missed, "beaten by a point on the front", glyph(behindGlyph))
	legend(missed, "misses an expectation", missMark)
	for _, p := range front[:min(len(front), mostNotes)] {
		figure.notes = append(figure.notes, note{glyph(frontGlyph), p.Name})
	}
	if len(front) > mostNotes {
		figure.notes = append(figure.notes, note{text: "The table has the other points of the front."})
	}
	x := fromZero("spare machines at once, fleet-wide", Count, max(spare, 1)*1.1, 8).padded()
	y := fromZero("time to finish", Seconds, finish*1.1, 6)
	figure.body = func(c draw.Canvas) {
		panel(draw.Crop(c, 0, 0, 6, 0), "", x, y, func(f frame) { paintFront(f, points, front) })
	}
	return figure
}

func paintFront(f frame, points, front []Point) {
	place := func(p Point) vg.Point { return f.at(p.Spare, p.Finish.Mean) }
	var steps []vg.Point // a staircase, since nothing between two points was tried
	for i, p := range front {
		if i > 0 {
			steps = append(steps, f.at(p.Spare, front[i-1].Finish.Mean))
		}
		steps = append(steps, place(p))
	}
	if len(steps) > 1 {
		f.StrokeLines(frontPen, steps)
	}
	var best []Point
	for _, p := range points {
		f.StrokeLines(pen(rule, 0.9), []vg.Point{f.at(p.Spare, p.Finish.Low), f.at(p.Spare, p.Finish.High)})
		if p.Best {
			best = append(best, p)
			f.DrawGlyphNoClip(bestGlyph, place(p))
		}
	}
	for _, p := range points {
		if p.Missed {
			missMark(f.Canvas, place(p))
		} else {
			f.DrawGlyphNoClip(behindGlyph, place(p))
		}
	}
	for _, p := range front {
		f.DrawGlyphNoClip(frontGlyph, place(p))
	}
	// A label that would cover another is left off, so those that matter most go first.
	var labelled []vg.Point
	for _, p := range slices.Concat(best, front, points) {
		at := place(p)
		covers := func(other vg.Point) bool {
			return max(at.X-other.X, other.X-at.X) < 28 && max(at.Y-other.Y, other.Y-at.Y) < 10
		}
		if !slices.ContainsFunc(labelled, covers) {
			labelled = append(labelled, at)
			small.left(f.Canvas, at.X+7, at.Y+7, p.Label)
		}
	}
}
