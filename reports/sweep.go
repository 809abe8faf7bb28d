package reports

import (
	"io"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

// writePointsAndPlan writes a plan, after the table of its points if it is a sweep.
func writePointsAndPlan(w io.Writer, r *result.Result, options Options) error {
	featured, heading := outline.Featured(r)
	if heading != "" {
		p := screen{newPage(w, options), r, &r.Scenarios[0]}
		p.title()
		p.sweep(outline.SweepOf(r, p.s))
		p.Line()
		if conclusion := outline.Conclusion(r); conclusion.Text != "" {
			p.Paragraph(styled(conclusion))
		}
		p.Paragraph(text(heading, terminal.Plain))
		p.Line()
		if err := p.Flush(); err != nil {
			return err
		}
	}
	return writePlanText(w, featured, options)
}

func (p screen) sweep(sweep *outline.Sweep) {
	p.pointTable(sweep)
	p.Paragraph(text(sweep.Table.Caption+" "+sweep.Table.Key(), terminal.Faint))
	if len(sweep.Remarks) > 0 {
		p.Line()
		p.Paragraph(text("About the best point, "+outline.PointName(p.s, sweep.Best)+":", terminal.Bold))
	}
	for _, remark := range sweep.Remarks {
		p.Paragraph(text(remark, terminal.Plain), text("- ", terminal.Plain))
	}
}

// pointTable keeps each point on one line however wide that is, so that grep finds all of it.
func (p screen) pointTable(sweep *outline.Sweep) {
	rows := toTerminal(sweep.Table)
	if !p.Fits(rows[:1]) {
		rows = rows.WrappedAfter("._ ")
	}
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			row[i].Words = safe.Line(row[i].Words)
			widths[i] = max(widths[i], human.Width(row[i].Words))
		}
	}
	for _, row := range rows {
		for i, width := range widths {
			pad := human.PadLeft
			if i < sweep.Labels {
				pad = human.PadRight
			}
			row[i].Words = pad(strings.TrimSpace(row[i].Words), width) + "  "
		}
		p.Line(row...)
	}
}

func (c comment) sweep(sweep *outline.Sweep) {
	c.bullets(sweep.Remarks)
	table := sweep.Table
	if sweep.Best > 0 { // it comes first, so that it is never among the rows that are left out
		table.Rows = slices.Concat(table.Rows[sweep.Best:sweep.Best+1], table.Rows[:sweep.Best], table.Rows[sweep.Best+1:])
	}
	c.table(table, sweep.Labels)
}
