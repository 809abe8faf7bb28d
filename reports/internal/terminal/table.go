package terminal

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
)

// A Table is rows of cells under a header. The first column names the row, and the rest are figures.
type Table [][]Text

func (t Table) widths() []int {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], human.Width(safe.Line(cell.Words)))
		}
	}
	return widths
}

func (t Table) width(gutter int) int {
	total := -gutter
	for _, width := range t.widths() {
		total += width + gutter
	}
	return total
}

const usualGutter = 2

// Fits reports whether the page has room for the table's columns side by side.
func (p *Page) Fits(t Table) bool { return t.width(usualGutter) <= p.Width }

// Narrow shortens the names of a table's rows, if that makes it fit, and returns it.
func (p *Page) Narrow(t Table) Table {
	const leastRoom = 16
	room := max(leastRoom, p.Width-t.width(usualGutter)+t.widths()[0])
	for _, row := range t {
		row[0].Words = human.Fit(safe.Line(row[0].Words), room)
	}
	return t
}

// Numbered returns the table with numbers at the head of its figures.
func (t Table) Numbered() Table {
	header := slices.Clone(t[0])
	for i := 1; i < len(header); i++ {
		header[i].Words = "#" + strconv.Itoa(i)
	}
	return append(Table{header}, t[1:]...)
}

// Wrapped returns the table with each heading broken after its hyphens, where that narrows its column.
func (t Table) Wrapped() Table { return t.WrappedAfter("-") }

// WrappedAfter is [Table.Wrapped] for any marks.
func (t Table) WrappedAfter(marks string) Table {
	const mostLines = 3
	header := Table{}
	widths := t.Numbered().widths()
	for i, cell := range t[0] {
		lines := joinUpTo(human.SplitAfterAny(safe.Line(cell.Words), marks), widths[i])
		if len(lines) > mostLines {
			lines = append(lines[:mostLines-1:mostLines-1], strings.Join(lines[mostLines-1:], ""))
		}
		for len(header) < len(lines) {
			header = slices.Insert(header, 0, make([]Text, len(t[0])))
		}
		for j, line := range lines {
			header[len(header)-len(lines)+j][i] = Text{line, cell.Style}
		}
	}
	return append(header, t[1:]...)
}

// joinUpTo fills lines as wide as width, or as the widest word.
func joinUpTo(words []string, width int) []string {
	for _, word := range words {
		width = max(width, human.Width(word))
	}
	lines := words[:1:1]
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; human.Width(*last+word) <= width {
			*last += word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Table writes a table, in several bands of columns if it does not fit.
func (p *Page) Table(t Table) {
	widths, gutter := t.widths(), usualGutter
	if !p.Fits(t) && t.width(1) <= p.Width {
		gutter = 1
	}
	for first := 1; first < len(widths); {
		end, used := first+1, widths[0]+gutter+widths[first]
		for ; end < len(widths) && used+gutter+widths[end] <= p.Width; end++ {
			used += gutter + widths[end]
		}
		if first > 1 {
			p.Line()
		}
		for _, row := range t {
			line := []Text{{human.PadRight(safe.Line(row[0].Words), widths[0]), row[0].Style}}
			for i := first; i < min(end, len(row)); i++ {
				line = append(line, Text{human.PadLeft(safe.Line(row[i].Words), gutter+widths[i]), row[i].Style})
			}
			p.Line(line...)
		}
		first = end
	}
}
