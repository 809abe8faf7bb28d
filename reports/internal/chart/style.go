package chart

import (
	"fmt"
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	plotfont "gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var (
	ink   = rgb(0x1f2328)
	muted = rgb(0x59636e)
	rule  = rgb(0xaab2bb)
	grid  = rgb(0xe6e9ed)
	shade = rgb(0xf1f3f5)
	alarm = rgb(0xb3142b)

	// The Okabe-Ito colours, which people with any common colour blindness tell apart.
	// Their yellow is too pale for a line on white, and gives way to an indigo.
	palette = []color.RGBA{
		rgb(0x0072b2), rgb(0xe69f00), rgb(0x009e73), rgb(0xcc79a7), rgb(0x56b4e9), rgb(0xd55e00), rgb(0x332288), rgb(0x777777),
	}
	// Shapes repeat at another period than colours, so that the pairs stay distinct for longer.
	shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}}
)

func (v Variant) colour() color.RGBA { return palette[v.Colour%len(palette)] }

// CSS returns the variant's colour as a style sheet writes it.
func (v Variant) CSS() string {
	c := v.colour()
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// mark draws the variant's symbol, with a white rim that parts it from any beneath.
func (v Variant) mark(c draw.Canvas, at vg.Point, radius vg.Length) {
	shape := shapes[v.Colour%len(shapes)]
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: color.White, Radius: radius + 0.9, Shape: shape}, at)
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: v.colour(), Radius: radius, Shape: shape}, at)
}

func (v Variant) key() key {
	return key{v.Name, func(c draw.Canvas, at vg.Point) { v.mark(c, at, 4) }}
}

// tint mixes a colour with white. It is opaque, which is cheaper to draw than transparency.
func tint(c color.RGBA, strength float64) color.RGBA {
	mix := func(v uint8) uint8 { return uint8(255 - float64(255-v)*strength) }
	return color.RGBA{mix(c.R), mix(c.G), mix(c.B), 0xff}
}

type font struct{ text.Style }

var (
	heading  = newFont(14, xfont.WeightBold, ink)
	strong   = newFont(10, xfont.WeightBold, ink)
	plain    = newFont(10, xfont.WeightNormal, ink)
	small    = newFont(9, xfont.WeightNormal, muted)
	reversed = newFont(8, xfont.WeightBold, color.White)
)

func newFont(size vg.Length, weight xfont.Weight, colour color.Color) font {
	face := plotfont.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size}
	return font{text.Style{Color: colour, Font: face, Handler: plot.DefaultTextHandler}}
}

// Width allows a full em for each wide letter, which a browser takes from another font.
func (f font) Width(s string) vg.Length {
	wide := max(0, human.Width(s)-len([]rune(s)))
	return f.Style.Width(s) + vg.Length(wide)*f.Font.Size*0.3
}

// fit is the way in for every text that a user wrote.
func (f font) fit(s string, width vg.Length) string {
	return human.Shorten(safe.Line(s), func(s string) bool { return f.Width(s) <= width+0.01 })
}

func (f font) wrap(s string, width vg.Length) []string {
	var lines []string
	for word := range strings.FieldsSeq(s) {
		word = f.fit(word, width)
		if last := len(lines) - 1; last >= 0 && f.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// left, centre and right draw one line whose letters are centred on y.
func (f font) left(c draw.Canvas, x, y vg.Length, s string) {
	c.SetColor(f.Color)
	c.FillString(f.Handler.Cache().Lookup(f.Font, f.Font.Size), vg.Point{X: x, Y: y - f.Font.Size*0.35}, s)
}
func (f font) centre(c draw.Canvas, x, y vg.Length, s string) { f.left(c, x-f.Width(s)/2, y, s) }
func (f font) right(c draw.Canvas, x, y vg.Length, s string)  { f.left(c, x-f.Width(s), y, s) }

func box(c draw.Canvas, colour color.Color, left, bottom, right, top vg.Length) {
	c.FillPolygon(colour, []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
}

func pen(colour color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width, Dashes: dashes}
}

func swatch(label string, colour color.Color) key {
	return key{label, func(c draw.Canvas, at vg.Point) { box(c, colour, at.X-7, at.Y-4, at.X+7, at.Y+4) }}
}

func stroke(label string, style draw.LineStyle) key {
	return key{label, func(c draw.Canvas, at vg.Point) { c.StrokeLine2(style, at.X-7, at.Y, at.X+7, at.Y) }}
}
