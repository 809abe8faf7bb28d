package chart

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rollsim/rollsim/reports/internal/human"
)

// A Rollout is the time for which one pool rolls, in seconds, and the spare machines that it has meanwhile.
type Rollout struct {
	Pool              string
	Start, End, Spare float64
}

// A Schedule is at least one rollout, in order of start.
type Schedule struct {
	// Origin is the date of time 0, or zero if that is not known.
	Origin   time.Time
	Rollouts []Rollout
}

// A schedule is drawn in this many slices of time, so that a picture's size does not grow with the fleet's.
const timeSlices = 400

func (s Schedule) end() (end float64) {
	for _, r := range s.Rollouts {
		end = max(end, r.End)
	}
	return end
}

// axis has ticks at round times of day if the date is known.
func (s Schedule) axis() axis {
	const day, mostTicks = 86400, 7
	high := s.end() * 1.03
	if s.Origin.IsZero() {
		return fromZero("time since the first change", Seconds, high, mostTicks)
	}
	step, layout := max(60, Seconds.step(high/mostTicks)), "Mon 15:04"
	if step >= day {
		layout = "Mon 2 Jan"
	}
	origin := s.Origin.UTC()
	a := axis{label: origin.Format("UTC, from Mon 2 Jan 2006 15:04"), high: high}
	round := min(step, day)
	for at := math.Mod(round-math.Mod(float64(origin.Unix()), round), round); at <= high; at += step {
		a.ticks = append(a.ticks, plot.Tick{Value: at, Label: origin.Add(time.Duration(at) * time.Second).Format(layout)})
	}
	return a
}

// Waves draws when pools roll: a bar for each if they are few, and else how many have started and finished.
func Waves(title, caption string, s Schedule) *Figure {
	const mostBars = 24
	if len(s.Rollouts) <= mostBars {
		return &Figure{title: title, caption: caption, height: 44 + 18*vg.Length(len(s.Rollouts)), body: s.paintBars}
	}
	done := tint(palette[0], 0.2)
	figure := &Figure{title: title, caption: caption, height: 200, legend: []key{swatch("rolling", palette[0]), swatch("done", done)}}
	var starts, ends []float64
	for _, r := range s.Rollouts {
		starts, ends = append(starts, r.Start), append(ends, r.End)
	}
	slices.Sort(ends)
	figure.body = func(c draw.Canvas) {
		x := s.axis()
		// A pool counts as rolling in every slice that its rollout touches, so that a short one still shows.
		started, finished := make([]float64, timeSlices), make([]float64, timeSlices)
		for i := range timeSlices {
			begun, _ := slices.BinarySearch(starts, x.high*float64(i+1)/timeSlices)
			ended, _ := slices.BinarySearch(ends, x.high*float64(i)/timeSlices)
			started[i], finished[i] = float64(begun), float64(ended)
		}
		panel(c, "", x, fromZero("pools", Count, float64(len(starts))*1.05, 5), func(f frame) {
			f.FillPolygon(palette[0], area(f, x.high, started))
			f.FillPolygon(done, area(f, x.high, finished))
		})
	}
	return figure
}

func (s Schedule) paintBars(c draw.Canvas) {
	var pools []Variant
	for _, r := range s.Rollouts {
		pools = append(pools, Variant{Name: r.Pool})
	}
	room := labelWidth(plain, names(pools))
	panel(draw.Crop(c, room, 0, 0, 0), "", s.axis(), rows(len(pools)), func(f frame) {
		nameRows(f, pools, room)
		for i, r := range s.Rollouts {
			const thinnest = 2
			y := f.y(-float64(i))
			box(f.Canvas, palette[0], f.x(r.Start), y-5, max(f.x(r.End), f.x(r.Start)+thinnest), y+5)
		}
	})
}

// Spare draws the spare machines of all the rollouts together, under a measured peak that it never exceeds.
func Spare(title, caption string, s Schedule, peak float64) *Figure {
	limit := pen(ink, 1, 4, 3)
	legend := []key{swatch("estimate", palette[1]), stroke("the most at once in any seed: "+human.Number(peak), limit)}
	return &Figure{title: title, caption: caption, height: 150, legend: legend, body: func(c draw.Canvas) {
		x := s.axis()
		levels := s.spare(x.high)
		for i := range levels {
			levels[i] = min(levels[i], peak)
		}
		panel(c, "", x, fromZero("spare machines", Count, peak*1.1, 4), func(f frame) {
			f.FillPolygon(palette[1], area(f, x.high, levels))
			f.StrokeLine2(limit, f.Min.X, f.y(peak), f.Max.X, f.y(peak))
		})
	}}
}

// spare returns the most spare machines at once in each slice of the time until end.
func (s Schedule) spare(end float64) []float64 {
	changes := map[float64]float64{}
	var times []float64
	for _, r := range s.Rollouts {
		changes[r.Start] += r.Spare
		changes[r.End] -= r.Spare
		times = append(times, r.Start, r.End)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	levels := make([]float64, timeSlices)
	var level float64
	for i, from := range times[:len(times)-1] {
		level += changes[from]
		last := min(timeSlices-1, int(times[i+1]/end*timeSlices))
		for slice := int(from / end * timeSlices); slice <= last; slice++ {
			levels[slice] = max(levels[slice], level)
		}
	}
	return levels
}

// area outlines what lies under levels that divide the time until end equally.
func area(f frame, end float64, levels []float64) []vg.Point {
	points := []vg.Point{f.at(0, 0)}
	var last float64
	for i, level := range levels {
		if at := end * float64(i) / float64(len(levels)); level != last {
			points = append(points, f.at(at, last), f.at(at, level))
		}
		last = level
	}
	return append(points, f.at(end, last), f.at(end, 0))
}
