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

// A comment writes Markdown. Its writer keeps the first error.
type comment struct{ *bufio.Writer }

const (
	findingsInComment = 6
	// A comment holds 65,536 characters, which the statistics of a wide sweep or a whole folder would fill.
	mostVariantsWithStatistics = 12
)

func writeMarkdown(w io.Writer, r *result.Result, options Options) error {
	gates := options.Gates
	if r.Plan != nil && len(r.Scenarios) == 1 {
		featured, heading := outline.Featured(r)
		if heading != "" {
			c := comment{bufio.NewWriter(w)}
			c.paragraph(outline.Conclusion(r).Text)
			c.sweep(outline.SweepOf(r, &r.Scenarios[0]))
			c.paragraph(heading)
			if err := c.Flush(); err != nil {
				return err
			}
		}
		return writePlanMarkdown(w, featured, gates)
	}
	c := comment{bufio.NewWriter(w)}
	if caveat := outline.Caveat(r); caveat != "" {
		fmt.Fprintf(c, "> **%s**\n\n", safe.Markdown(caveat))
	}
	var variants int
	for _, s := range r.Scenarios {
		variants += len(s.Variants)
	}
	for i := range r.Scenarios {
		c.scenario(r, &r.Scenarios[i], variants <= mostVariantsWithStatistics)
	}
	if conclusion := outline.Conclusion(r); conclusion.Text != "" {
		fmt.Fprintf(c, "**%s**\n", safe.Markdown(conclusion.Text))
	}
	c.gates(gates)
	return c.Flush()
}

func (c comment) gates(gates []Gate) {
	for _, gate := range gates {
		if len(gate.Failures) == 0 {
			fmt.Fprint(c, "\n"+bold("Passed: "+gate.Name+".")+"\n")
			continue
		}
		fmt.Fprint(c, "\n"+bold("FAILED: "+gate.Name+".")+"\n\n")
		for _, failure := range gate.Failures {
			fmt.Fprint(c, "- "+safe.Markdown(failure)+"\n")
		}
	}
}

func (c comment) scenario(r *result.Result, s *result.ScenarioResult, statistics bool) {
	fmt.Fprintf(c, "### %s (%s)\n\n", safe.Markdown(human.Prose(s.Name)), outline.Seeds(s))
	c.paragraph(s.Description)
	if sweep := outline.SweepOf(r, s); sweep != nil {
		c.sweep(sweep)
	} else if len(s.Variants) > outline.MostSideBySide {
		c.table(outline.ByVariant(s), 1)
	} else if len(s.Variants) > 0 {
		c.table(outline.Comparison(s, true), 1)
		c.verdicts(s)
	}
	c.items("Failed expectations", outline.Failures(s))
	findings, _ := outline.Findings(s, findingsInComment)
	c.items("First findings", findings)
	if statistics {
		fmt.Fprint(c, "<details><summary>Statistics</summary>\n\n")
		c.table(outline.Statistics(s), 2)
		fmt.Fprint(c, "</details>\n\n")
	}
	for _, note := range append(outline.Notes(s), s.Warnings...) {
		c.paragraph(note)
	}
}

func (c comment) paragraph(words string) {
	if words = human.Prose(words); words != "" {
		fmt.Fprint(c, safe.Markdown(words)+"\n\n")
	}
}

func (c comment) bullets(items []string) {
	for _, item := range items {
		fmt.Fprint(c, "- "+safe.Markdown(item)+"\n")
	}
	if len(items) > 0 {
		fmt.Fprint(c, "\n")
	}
}

func bold(words string) string { return "**" + safe.Markdown(strings.TrimSpace(words)) + "**" }

func (c comment) verdicts(s *result.ScenarioResult) {
	for _, v := range s.Variants {
		fmt.Fprintf(c, "- %s: %s", bold(v.Name), safe.Markdown(outline.Verdict(&v, 4).Text))
		if status := outline.Status(&v); status.Tone == outline.Bad {
			fmt.Fprint(c, "; "+bold(status.Text))
		} else if status.Text != "" {
			fmt.Fprint(c, "; "+status.Text)
		}
		fmt.Fprint(c, "\n")
	}
	fmt.Fprint(c, "\n")
}

// table writes a table whose first columns hold labels, and the rest figures.
func (c comment) table(t outline.Table, labels int) {
	for _, name := range t.Header {
		fmt.Fprint(c, "| "+safe.Markdown(name)+" ")
	}
	fmt.Fprint(c, "|\n"+strings.Repeat("|:--", labels)+strings.Repeat("|--:", len(t.Header)-labels)+"|\n")
	for _, row := range t.Rows {
		for _, cell := range row {
			words := safe.Markdown(cell.Full())
			if cell.Tone == outline.Bad {
				words = bold(cell.Full())
			} else if rest, indented := strings.CutPrefix(words, "  "); indented {
				words = "&emsp;" + rest
			}
			fmt.Fprint(c, "| "+words+" ")
		}
		fmt.Fprint(c, "|\n")
	}
	fmt.Fprint(c, "\n")
	c.paragraph(t.Caption + " " + t.Key())
}

func (c comment) items(title string, items []outline.Item) {
	if len(items) > 0 {
		fmt.Fprint(c, "#### "+title+"\n\n")
	}
	for _, item := range items {
		fmt.Fprintf(c, "%s\\\n%s\n\n%s\n", bold(item.Title), safe.Markdown(human.Prose(item.Text)), safe.Fence("sh", safe.Command(item.Command...)))
	}
}
