// Package chart draws a report's plots with gonum/plot. Text is measured and
// shortened to the room that it has, so no name overlaps another or leaves the page.
package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	pageWidth  vg.Length = 720
	margin     vg.Length = 18
	bodyWidth            = pageWidth - 2*margin
	lineHeight vg.Length = 14
)

// A Figure is one plot, which several goroutines may render at once.
type Figure struct {
	title, caption string
	legend         []key
	height         vg.Length // of the body
	body           func(draw.Canvas)
	notes          []note // under the body
}

// Blank returns a figure of words alone.
func Blank(title, caption string) *Figure { return &Figure{title: title, caption: caption} }

// IsBlank reports whether the figure has no plot.
func (f *Figure) IsBlank() bool { return f.body == nil }

// A key is one entry of a legend.
type key struct {
	label  string
	sample func(c draw.Canvas, centre vg.Point)
}

// A note explains a numbered marker.
type note struct {
	badge func(c draw.Canvas, centre vg.Point) // may be nil
	text  string
}

func (f *Figure) pageHeight() vg.Length {
	lines := len(small.wrap(f.caption, bodyWidth)) + len(f.legendRows()) + len(f.notes)
	return 2*margin + 38 + vg.Length(lines)*lineHeight + f.height
}

func (f *Figure) draw(target vg.CanvasSizer) {
	c := draw.New(target)
	box(c, color.White, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
	y := c.Max.Y - margin - 7
	heading.left(c, margin, y, heading.fit(f.title, bodyWidth))
	y -= 5
	for _, line := range small.wrap(f.caption, bodyWidth) {
		y -= lineHeight
		small.left(c, margin, y, line)
	}
	y -= 6
	for _, row := range f.legendRows() {
		y -= lineHeight
		x := margin
		for _, k := range row {
			k.sample(c, vg.Point{X: x + 7, Y: y})
			plain.left(c, x+19, y, k.label)
			x += k.width()
		}
	}
	y -= 16
	if !f.IsBlank() {
		f.body(region(c, margin, y-f.height, margin+bodyWidth, y))
	}
	y -= f.height
	for _, n := range f.notes {
		y -= lineHeight
		if n.badge != nil {
			n.badge(c, vg.Point{X: margin + 7, Y: y})
		}
		small.left(c, margin+19, y, small.fit(n.text, bodyWidth-19))
	}
}

func (k key) width() vg.Length { return plain.Width(k.label) + 33 }

func (f *Figure) legendRows() [][]key {
	var rows [][]key
	var used vg.Length
	for _, k := range f.legend {
		k.label = plain.fit(k.label, bodyWidth/vg.Length(min(2, len(f.legend)))-33)
		if rows == nil || used+k.width() > bodyWidth {
			rows, used = append(rows, nil), 0
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], k)
		used += k.width()
	}
	return rows
}

func region(c draw.Canvas, left, bottom, right, top vg.Length) draw.Canvas {
	return draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}}
}

// columns splits c into n equal parts, side by side.
func columns(c draw.Canvas, n int) []draw.Canvas {
	const gap = 20
	width := (c.Size().X - gap*vg.Length(n-1)) / vg.Length(n)
	parts := make([]draw.Canvas, n)
	for i := range parts {
		left := c.Min.X + vg.Length(i)*(width+gap)
		parts[i] = region(c, left, c.Min.Y, left+width, c.Max.Y)
	}
	return parts
}

// A Variant is a name, and the place in the palette that it has in every figure.
type Variant struct {
	Name   string
	Colour int
}

// labelWidth returns the room to leave for these labels at the left of a figure.
func labelWidth(style font, labels []string) vg.Length {
	widths := []vg.Length{0}
	for _, label := range labels {
		widths = append(widths, style.Width(style.fit(label, bodyWidth*0.36)))
	}
	return slices.Max(widths) + 12
}

func names(variants []Variant) []string {
	all := make([]string, len(variants))
	for i, v := range variants {
		all[i] = v.Name
	}
	return all
}
