package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
)

// A clock lays virtual time along an axis from 0 to 1, and folds its quiet stretches:
// a rollout takes minutes, and its harm may come half a day later.
type clock []stretch

// A stretch is a time in which things happen, and its place on the axis.
type stretch struct {
	from, to    time.Duration
	left, right float64
}

const (
	mostFolds = 8
	foldWidth = 0.02
)

func newClock(moments []time.Duration) clock {
	moments = slices.Compact(slices.Sorted(slices.Values(moments)))
	if len(moments) == 0 {
		moments = []time.Duration{0}
	}
	folds, busy := chooseFolds(moments)
	pad := max(busy/25, time.Minute)
	var c clock
	var total time.Duration
	first := 0
	for _, last := range append(folds, len(moments)-1) {
		s := stretch{from: max(0, moments[first]-pad), to: moments[last] + pad}
		c, total, first = append(c, s), total+s.to-s.from, last+1
	}
	var at float64
	for i := range c {
		c[i].left = at
		c[i].right = at + (1-foldWidth*float64(len(folds)))*float64(c[i].to-c[i].from)/float64(total)
		at = c[i].right + foldWidth
	}
	return c
}

// chooseFolds returns the moments after which to fold, and the time that is left. A gap
// is folded if it would otherwise take a third of the room that the busy time gets.
func chooseFolds(moments []time.Duration) (folds []int, busy time.Duration) {
	gap := func(i int) time.Duration { return moments[i+1] - moments[i] }
	for i := range len(moments) - 1 {
		if gap(i) > 25*time.Minute {
			folds = append(folds, i)
		}
	}
	slices.SortStableFunc(folds, func(a, b int) int { return int(gap(b)/time.Second - gap(a)/time.Second) })
	for folds = folds[:min(len(folds), mostFolds)]; ; folds = folds[:len(folds)-1] {
		busy = moments[len(moments)-1] - moments[0]
		for _, i := range folds {
			busy -= gap(i)
		}
		if len(folds) == 0 || gap(folds[len(folds)-1]) > busy/3 {
			slices.Sort(folds)
			return folds, busy
		}
	}
}

// place returns where t lies, or the nearer end of the axis.
func (c clock) place(t time.Duration) float64 {
	for i, s := range c {
		switch {
		case t < s.from && i == 0:
			return 0
		case t < s.from:
			return s.left - foldWidth*float64(s.from-t)/float64(s.from-c[i-1].to)
		case t <= s.to:
			return s.left + (s.right-s.left)*float64(t-s.from)/float64(s.to-s.from)
		}
	}
	return 1
}

// axis puts ticks at round times, with at least one in each stretch that has room.
func (c clock) axis(width vg.Length) axis {
	a := axis{label: "virtual time", high: 1}
	if len(c) > 1 {
		a.label += " (grey: idle time, shortened)"
	}
	room := float64(44 / width)
	perUnit := (c[0].to - c[0].from).Seconds() / (c[0].right - c[0].left)
	step := time.Duration(Seconds.step(max(room*perUnit, 60))) * time.Second
	add := func(t time.Duration) {
		if !slices.ContainsFunc(a.ticks, func(tick plot.Tick) bool { return math.Abs(tick.Value-c.place(t)) < room*0.8 }) {
			a.ticks = append(a.ticks, plot.Tick{Value: c.place(t), Label: tickTime(t)})
		}
	}
	var later []time.Duration
	for _, s := range c {
		first := (s.from + step - 1).Truncate(step)
		if first > s.to {
			first = (s.from + (s.to-s.from)/2).Round(time.Minute)
		}
		add(first)
		for t := first + step; t <= s.to; t += step {
			later = append(later, t)
		}
	}
	for _, t := range later {
		add(t)
	}
	return a
}

func tickTime(t time.Duration) string {
	if t%time.Hour == 0 {
		return fmt.Sprintf("%dh", t/time.Hour)
	}
	return fmt.Sprintf("%dh%02d", t/time.Hour, t/time.Minute%60)
}

func (c clock) shadeFolds(f frame) {
	for _, s := range c[1:] {
		box(f.Canvas, shade, f.x(s.left-foldWidth), f.Min.Y, f.x(s.left), f.Max.Y)
		for _, x := range []float64{s.left - foldWidth, s.left} {
			f.StrokeLine2(pen(rule, 0.5), f.x(x), f.Min.Y, f.x(x), f.Max.Y)
		}
	}
}

// marks are the changes and faults of a figure, numbered in order of time.
type marks []record.Mark

const mostMarks = 10

func markPen(m record.Mark) draw.LineStyle {
	if m.Fault {
		return pen(rgb(0x8a4b08), 0.8, 1.5, 1.5)
	}
	return pen(ink, 0.8)
}

func badge(m record.Mark, number int) func(draw.Canvas, vg.Point) {
	return func(c draw.Canvas, at vg.Point) {
		style := draw.GlyphStyle{Color: markPen(m).Color, Radius: 6, Shape: draw.CircleGlyph{}}
		if m.Fault {
			style.Shape, style.Radius = draw.BoxGlyph{}, 6.6
		}
		c.DrawGlyphNoClip(style, at)
		reversed.centre(c, at.X, at.Y, strconv.Itoa(number))
	}
}

func (ms marks) shown() marks { return ms[:min(len(ms), mostMarks)] }

func (ms marks) notes() []note {
	var notes []note
	for i, m := range ms.shown() {
		notes = append(notes, note{badge(m, i+1), "At " + human.Duration(m.From) + ", " + m.Label})
	}
	if rest := len(ms) - mostMarks; rest > 0 {
		notes = append(notes, note{nil, fmt.Sprintf("Ticks along the top: %s later changes and faults", human.Count(rest))})
	}
	return notes
}

// paint draws a line for each mark and, along the top, a bar for as long as a fault lasts.
func (ms marks) paint(f frame, c clock) {
	last := f.Min.X
	for _, m := range ms[len(ms.shown()):] {
		if x := f.x(c.place(m.From)); x >= last+1.5 {
			f.StrokeLine2(pen(markPen(m).Color, 0.8), x, f.Max.Y-4, x, f.Max.Y+2)
			last = x
		}
	}
	for _, m := range ms.shown() {
		from, style := f.x(c.place(m.From)), markPen(m)
		f.StrokeLine2(style, from, f.Min.Y, from, f.Max.Y+2)
		if m.To > m.From {
			f.StrokeLine2(pen(style.Color, 2), from, f.Max.Y+1, f.x(c.place(m.To)), f.Max.Y+1)
		}
	}
}

// number puts the marks' badges above the frame, moved aside where they would overlap.
func (ms marks) number(f frame, c clock) {
	const pitch = 13.5
	shown := ms.shown()
	next := f.Min.X
	for i, m := range shown {
		line := f.x(c.place(m.From))
		x := min(max(line, next), f.Max.X-vg.Length(len(shown)-1-i)*pitch)
		f.StrokeLine2(pen(markPen(m).Color, 0.8), line, f.Max.Y+2, x, f.Max.Y+7)
		badge(m, i+1)(f.Canvas, vg.Point{X: x, Y: f.Max.Y + 12})
		next = x + pitch
	}
}

func (ms marks) moments() []time.Duration {
	var moments []time.Duration
	for _, m := range ms.shown() {
		moments = append(moments, m.From)
	}
	return moments
}
