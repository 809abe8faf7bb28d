package terminal

import (
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
)

// A Table is rows of cells under a header. The first column names the row, and the rest are figures.
type Table [][]Text

const gutter = 2

func (t Table) widths() []int {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], human.Width(safe.Line(cell.Words)))
		}
	}
	return widths
}

// Fits reports whether the page can show the table's columns side by side.
func (p *Page) Fits(t Table) bool {
	total := -gutter
	for _, width := range t.widths() {
		total += width + gutter
	}
	return total <= p.Width
}

// Table writes a table, in several bands of columns if it does not fit.
func (p *Page) Table(t Table) {
	widths := t.widths()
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
