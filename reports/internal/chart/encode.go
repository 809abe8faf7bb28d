package chart

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"git.sr.ht/~sbinet/gg"
	plotfont "gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/rollsim/rollsim/reports/internal/safe"
)

const dpi = 120 // sharp on a screen; a PNG's cost grows with its square

// SVG returns the figure as an svg element, which is valid as a file and inside HTML.
func (f *Figure) SVG() string {
	canvas := &vector{Canvas: vgsvg.New(pageWidth, f.pageHeight())}
	f.draw(canvas)
	var buffer bytes.Buffer
	canvas.WriteTo(&buffer) //nolint:errcheck // a buffer takes everything
	_, element, _ := strings.Cut(buffer.String(), "<svg")
	attributes, content, _ := strings.Cut(element, ">")
	// Few machines have the font that the text was measured in, but Arial has its metrics.
	content = strings.ReplaceAll(content, `"font-family:Liberation Sans;`, `"`)
	return `<svg role="img" font-family="Liberation Sans, Arial, Helvetica, sans-serif"` + attributes +
		">\n<title>" + html.EscapeString(safe.Line(f.title)) + "</title>" + canvas.withWidths(content)
}

// vector remembers how wide each text was measured, so that a browser
// with only a wider font squeezes it into the same room.
type vector struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (v *vector) FillString(face plotfont.Face, at vg.Point, s string) {
	v.widths = append(v.widths, face.Width(s))
	v.Canvas.FillString(face, at, s)
}

func (v *vector) withWidths(svg string) string {
	var out strings.Builder
	for _, width := range v.widths {
		var before string
		before, svg, _ = strings.Cut(svg, "<text ") // escaping keeps this out of names
		fmt.Fprintf(&out, `%s<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, before, width)
	}
	return out.String() + svg
}

// All PNGs are drawn on the same pixels, one at a time. Those of a few would outweigh a small run.
var pixels struct {
	sync.Mutex
	memory []byte
}

// PNG writes the figure as a PNG image.
func (f *Figure) PNG(w io.Writer) error {
	pixels.Lock()
	defer pixels.Unlock()
	width, height := int(math.Round(pageWidth.Dots(dpi))), int(math.Round(f.pageHeight().Dots(dpi)))
	pixels.memory = slices.Grow(pixels.memory[:0], 4*width*height)
	picture := &image.RGBA{Pix: pixels.memory[:4*width*height], Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}
	context := gg.NewContextForRGBA(picture) // vgimg's own would copy the picture
	context.SetLineCapButt()
	context.InvertY()
	canvas := vgimg.NewWith(vgimg.UseImageWithContext(picture, context), vgimg.UseDPI(dpi))
	f.draw(raster{canvas})
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return encoder.Encode(w, canvas.Image())
}

// raster draws a box for each letter that the font lacks, which would otherwise vanish.
type raster struct{ *vgimg.Canvas }

func (r raster) FillString(face plotfont.Face, at vg.Point, s string) {
	r.Canvas.FillString(face, at, strings.Map(func(letter rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, letter); glyph == 0 {
			return '□'
		}
		return letter
	}, s))
}
