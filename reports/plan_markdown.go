package reports

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

// The most that a plan's parts take of a comment's 65,536 characters. The rest is for what surrounds them.
const (
	planBytes    = 36_000
	assumedBytes = 4_000
)

func writePlanMarkdown(w io.Writer, r *result.Result, gates []Gate) error {
	c, plan := comment{bufio.NewWriter(w)}, outline.PlanOf(r)
	fmt.Fprintf(c, "### %s\n\n", safe.Markdown(plan.Title))
	c.paragraph(plan.Description)
	c.variantPlans(plan.Variants)
	fmt.Fprint(c, fitted(assumedBytes, func(c comment, items int) { c.planList(plan.Assumed, items) }))
	for _, phrase := range plan.Ending {
		fmt.Fprint(c, bold(phrase.Text)+"\n\n")
	}
	c.gates(gates)
	return c.Flush()
}

const (
	mostVariantPlans  = 12
	widestPlanLine    = 600
	widestPlanCell    = 160
	whereTheRestShows = "The report that `--out` writes has everything"
)

// variantPlans shares the room equally.
func (c comment) variantPlans(variants []outline.VariantPlan) {
	shown := variants[:min(len(variants), mostVariantPlans)]
	for _, v := range shown {
		fmt.Fprint(c, fitted(planBytes/len(shown), func(c comment, rows int) { c.variantPlan(v, rows) }))
	}
	if rest := len(variants) - len(shown); rest > 0 {
		c.leftOut(human.Plural(rest, "more variant"))
	}
}

// fitted has write give up more and more rows, until the rest fit so many bytes or none is left.
func fitted(room int, write func(c comment, rows int)) string {
	const mostRows = 200 // nobody scrolls through more in a comment
	for rows := mostRows; ; rows = rows * 3 / 4 {
		var out strings.Builder
		c := comment{bufio.NewWriter(&out)}
		write(c, rows)
		c.Flush() // a builder takes everything
		if out.Len() <= room || rows == 0 {
			return out.String()
		}
	}
}

// variantPlan always keeps the answer. Rows and items are in order of importance, so it keeps the first.
func (c comment) variantPlan(v outline.VariantPlan, rows int) {
	if v.Title != "" {
		fmt.Fprintf(c, "#### %s\n\n", safe.Markdown(v.Title))
	}
	for _, line := range v.Answer {
		words := human.Fit(line.Text, widestPlanLine)
		if line.Tone == outline.Bad {
			fmt.Fprint(c, "- "+bold(words)+"\n")
		} else {
			fmt.Fprint(c, "- "+safe.Markdown(words)+"\n")
		}
	}
	fmt.Fprint(c, "\n")
	if rows == 0 {
		c.leftOut("the waves, the pools and the reasons")
		return
	}
	if len(v.Waves.Rows) > 0 {
		c.table(v.Waves, outline.PlanLabels)
	}
	c.planList(v.Last, rows)
	c.pools(v.Pools, rows)
	for _, l := range v.Lists {
		if l.Tone == outline.Neutral { // edits and notes change no answer
			c.planList(l, rows/8)
		} else {
			c.planList(l, rows/2+1)
		}
	}
}

func (c comment) pools(t outline.PoolTable, most int) {
	rest := t.Rows[min(most, len(t.Rows)):]
	t.Caption += everyPool(t)
	t.Rows = t.Rows[:len(t.Rows)-len(rest)]
	table := t.Table()
	for _, row := range table.Rows {
		for i := range row {
			row[i].Text = human.Fit(row[i].Text, widestPlanCell)
		}
	}
	c.table(table, outline.PlanLabels)
	var pools, urgent int
	for _, row := range rest {
		pools += len(row.Pools)
		if row.Attention {
			urgent += len(row.Pools)
		}
	}
	if pools > 0 {
		c.leftOut(fmt.Sprintf("%s with %s, of which %s need attention",
			human.Plural(len(rest), "more row"), human.Plural(pools, "pool"), human.Count(urgent)))
	}
}

func (c comment) planList(l outline.List, most int) {
	if len(l.Items) == 0 {
		return
	}
	fmt.Fprint(c, bold(l.Title)+"\n\n")
	for _, item := range l.Items[:min(most, len(l.Items))] {
		fmt.Fprint(c, "- "+safe.Markdown(human.Fit(item, widestPlanLine))+"\n")
	}
	fmt.Fprint(c, "\n")
	if rest := len(l.Items) - most; rest > 0 {
		c.leftOut(human.Plural(rest, "more item"))
	}
}

func (c comment) leftOut(what string) {
	fmt.Fprintf(c, "_Left out to fit a comment: %s. %s._\n\n", what, whereTheRestShows)
}
