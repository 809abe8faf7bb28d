package reports

import (
	"bufio"
	"fmt"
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
	failuresInComment = 10
	// A comment holds 65,536 characters, which the statistics of a wide sweep or a whole folder would fill.
	mostVariantsWithStatistics = 12
)

// scenarios puts those that failed first, since the last are the first to be left out.
func (c comment) scenarios(r *result.Result) {
	var variants int
	for _, s := range r.Scenarios {
		variants += len(s.Variants)
	}
	if len(r.Scenarios) > 1 {
		c.table(outline.Overview(r), 2)
	}
	statistics := variants <= mostVariantsWithStatistics
	for _, s := range outline.FailedFirst(r) {
		c.scenario(r, s, statistics)
	}
	if !statistics {
		c.omitted("the full statistics of " + human.Plural(variants, "variant"))
	}
}

func (c comment) omitted(what string) {
	fmt.Fprintf(c, "*Left out: %s, which `--out` has.*\n\n", what)
}

func (c comment) policies(s *result.ScenarioResult) {
	if table := outline.PolicyTable(s); len(table.Rows) > 0 {
		c.table(table, len(table.Header))
	}
}

func (c comment) gates(gates []Gate) {
	for _, gate := range gates {
		if len(gate.Failures) == 0 {
			fmt.Fprint(c, bold("Passed: "+gate.Name+".")+"\n\n")
			continue
		}
		fmt.Fprint(c, bold("FAILED: "+gate.Name+".")+"\n\n")
		c.bullets(gate.Failures)
	}
}

func (c comment) scenario(r *result.Result, s *result.ScenarioResult, statistics bool) {
	fmt.Fprintf(c, "### %s (%s)\n\n", safe.Markdown(human.Prose(s.Name)), outline.Seeds(s))
	c.paragraph(s.Description)
	c.policies(s)
	if sweep := outline.SweepOf(r, s); sweep != nil {
		c.sweep(sweep)
	} else if len(s.Variants) > outline.MostSideBySide {
		c.table(outline.ByVariant(s), 1)
	} else if len(s.Variants) > 0 {
		c.table(outline.Comparison(s, true), 1)
		c.verdicts(s)
	}
	failures := outline.Failures(s)
	c.items("Failed expectations", failures[:min(len(failures), failuresInComment)])
	if rest := len(failures) - failuresInComment; rest > 0 {
		c.omitted(human.Plural(rest, "more failed expectation"))
	}
	findings, rest := outline.Findings(s, findingsInComment)
	c.items("First findings", findings)
	if rest > 0 {
		c.omitted(human.Plural(rest, "more finding"))
	}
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
