package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/reports/internal/human"
)

// A Unit says how a quantity is worded and where its ticks fall.
type Unit uint8

// The units.
const (
	Count Unit = iota
	Seconds
)

// Format words a value.
func (u Unit) Format(x float64) string {
	if u == Seconds {
		return human.Seconds(x)
	}
	return human.Number(x)
}

// step returns the smallest round step that is at least least.
func (u Unit) step(least float64) float64 {
	const day = 86400
	unit := 1.0
	if u == Seconds && least > day {
		unit = day
	} else if u == Seconds && least > 1 {
		steps := []float64{2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, day}
		i, _ := slices.BinarySearch(steps, least)
		return steps[i]
	}
	power := unit * math.Pow(10, math.Floor(math.Log10(least/unit)))
	for _, factor := range []float64{1, 2, 5} {
		if power*factor >= least {
			return power * factor
		}
	}
	return power * 10
}

// An axis is a range with ticks. One without ticks or a label is not drawn.
type axis struct {
	label     string
	low, high float64
	ticks     []plot.Tick
}

// fromZero returns an axis that reaches high in at most steps round steps.
func fromZero(label string, unit Unit, high float64, steps int) axis {
	if high <= 0 {
		high, steps = 1, 1
	}
	step := unit.step(high / float64(steps))
	if unit == Count && high >= 1 {
		step = max(step, 1)
	}
	a := axis{label: label, high: high}
	for i := 0.0; i*step <= high*1.001; i++ {
		a.ticks = append(a.ticks, plot.Tick{Value: i * step, Label: unit.Format(i * step)})
	}
	return a
}

// A frame is the data area of a panel, and its scales.
type frame struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

func (f frame) at(x, y float64) vg.Point { return vg.Point{X: f.x(x), Y: f.y(y)} }

// A painter draws a panel's data.
type painter func(frame)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	paint(frame{c, x, y})
}

const titleHeight vg.Length = 18

// panel draws a pair of axes with a grid, and the data inside them. The title may be empty.
func panel(c draw.Canvas, title string, x, y axis, paint painter) {
	p := plot.New()
	p.BackgroundColor = nil
	x.apply(&p.X)
	y.apply(&p.Y)
	p.Y.Width, p.Y.Tick.Length, p.Y.Tick.Width, p.Y.Padding = 0, 0, 0, 3
	p.Add(painter(func(f frame) {
		if title != "" {
			strong.left(f.Canvas, f.Min.X, c.Max.Y-5, strong.fit(title, c.Max.X-f.Min.X))
		}
		for _, tick := range x.ticks {
			f.StrokeLine2(pen(grid, 0.6), f.x(tick.Value), f.Min.Y, f.x(tick.Value), f.Max.Y)
		}
		for _, tick := range y.ticks {
			f.StrokeLine2(pen(grid, 0.6), f.Min.X, f.y(tick.Value), f.Max.X, f.y(tick.Value))
		}
		paint(f)
	}))
	if title != "" {
		p.Draw(draw.Crop(c, 0, 0, 0, -titleHeight))
	} else {
		p.Draw(c)
	}
}

func (a axis) apply(to *plot.Axis) {
	to.Min, to.Max, to.Padding = a.low, a.high, 0
	to.LineStyle, to.Tick.LineStyle, to.Tick.Length = pen(rule, 0.7), pen(rule, 0.7), 3
	to.Tick.Marker = plot.ConstantTicks(a.ticks)
	to.Label.Text, to.Label.Padding = a.label, 4
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = small.Font, muted
	to.Tick.Label.Font, to.Tick.Label.Color = small.Font, muted
}

// rows returns an axis on which row i of n, counted from the top, is centred on -i.
func rows(n int) axis { return axis{low: 0.4 - float64(n), high: 0.6} }
