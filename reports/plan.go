package reports

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

func writePlanText(w io.Writer, r *result.Result, options Options) error {
	page, plan := newPage(w, options), outline.PlanOf(r)
	page.Paragraph(text(plan.Title, terminal.Bold))
	page.Paragraph(text(plan.Description, terminal.Plain))
	for _, v := range plan.Variants {
		variantPlanText(page, v)
	}
	listText(page, plan.Assumed, terminal.Faint)
	if len(plan.Ending) > 0 {
		page.Line()
	}
	for _, phrase := range plan.Ending {
		page.Paragraph(styled(phrase))
	}
	return page.Flush()
}

// variantPlanText writes the plan under one variant.
func variantPlanText(page *terminal.Page, v outline.VariantPlan) {
	page.Line()
	if v.Title != "" {
		page.Paragraph(text(v.Title, terminal.Bold))
	}
	for _, line := range v.Answer {
		page.Paragraph(styled(line), text("- ", styles[line.Tone]))
	}
	if len(v.Waves.Rows) > 0 {
		page.Line()
		planTable(page, v.Waves)
		page.Paragraph(text(v.Waves.Caption, terminal.Faint))
	}
	listText(page, v.Last, terminal.Plain)
	page.Line()
	planTable(page, v.Pools.Table())
	page.Paragraph(text(v.Pools.Caption+everyPool(v.Pools), terminal.Faint))
	for _, l := range v.Lists {
		listText(page, l, styles[l.Tone])
	}
}

// everyPool says where to find the names that a table of pools leaves out, if it does.
func everyPool(t outline.PoolTable) string {
	if slices.ContainsFunc(t.Rows, func(row outline.PoolRow) bool { return len(row.Pools) > 1 }) {
		return " --format csv has a row for every pool."
	}
	return ""
}

func listText(page *terminal.Page, l outline.List, style terminal.Style) {
	if len(l.Items) > 0 {
		page.Line()
		page.Paragraph(text(l.Title+":", terminal.Bold))
	}
	for _, item := range l.Items {
		page.Paragraph(text(item, style), text("- ", style))
	}
}

// planTable keeps each pool on one line however wide that is, so that grep finds all of it.
func planTable(page *terminal.Page, t outline.Table) {
	rows := toTerminal(t)
	widths := make([]int, len(t.Header))
	for _, row := range rows {
		for i := range row {
			row[i].Words = safe.Line(row[i].Words)
			widths[i] = max(widths[i], human.Width(row[i].Words))
		}
	}
	widths[0] = usualWidth(rows)
	for _, row := range rows {
		for i := range row {
			if t.Header[i] == "note" { // it is last, and would only end in spaces
				break
			}
			pad := human.PadLeft
			if i < outline.PlanLabels {
				pad = human.PadRight
			}
			row[i].Words = pad(row[i].Words, widths[i])
			if i < len(row)-1 {
				row[i].Words += "  "
			}
		}
		page.Line(row...)
	}
}

// usualWidth is that of the longest name, apart from any that is far longer than
// most. Such a name pushes its own row to the right, and not the whole table.
func usualWidth(rows terminal.Table) int {
	var widths []int
	for _, row := range rows {
		widths = append(widths, human.Width(row[0].Words))
	}
	slices.Sort(widths)
	const slack = 20
	usual, _ := slices.BinarySearch(widths, widths[len(widths)/2]+slack)
	return widths[usual-1]
}

func writePlanCSV(w io.Writer, plan *result.Plan) error {
	rows := [][]string{strings.Fields(`variant pool rolls upgrade causes wanted_rollouts spurious_rollouts replicas replicas_after
		nodes_disrupted p50_seconds p95_seconds peak_unavailable extra_machines blocked unknown edits condition refused notes`)}
	joined := func(items []string) string { return safe.Cell(strings.Join(items, "; ")) }
	for _, v := range plan.Variants {
		for _, p := range v.Pools {
			var unknown, edits, figures []string
			for _, e := range p.Edits {
				edits = append(edits, outline.Edit(e))
			}
			for _, u := range p.Unknown {
				unknown = append(unknown, u.Why+": "+u.Supply)
			}
			for _, figure := range []float64{
				float64(p.Wanted), float64(p.Spurious), float64(p.Replicas), float64(p.ReplicasAfter), float64(p.Nodes),
				p.Rollout.P50, p.Rollout.P95, float64(p.PeakUnavailable), float64(p.ExtraMachines),
			} {
				figures = append(figures, strconv.FormatFloat(figure, 'f', -1, 64))
			}
			rows = append(rows, slices.Concat(
				[]string{safe.Cell(v.Name), safe.Cell(p.Name), string(p.Rolls), string(p.Upgrade), safe.Cell(strings.Join(p.Causes, " "))},
				figures, []string{safe.Cell(p.Blocked), joined(unknown), joined(edits), safe.Cell(p.Condition), safe.Cell(p.Refused), joined(outline.Remarks(&p))}))
		}
		for _, gap := range plan.Unknown { // a row with no pool
			row := make([]string, len(rows[0]))
			row[0], row[2] = safe.Cell(v.Name), string(result.RollsUnknown)
			row[slices.Index(rows[0], "unknown")] = safe.Cell(gap.Why + ": " + gap.Supply)
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
