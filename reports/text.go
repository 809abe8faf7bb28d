package reports

import (
	"fmt"
	"io"
	"slices"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

var styles = map[outline.Tone]terminal.Style{
	outline.Good: terminal.Good, outline.Bad: terminal.Bad, outline.Wary: terminal.Wary, outline.Quiet: terminal.Faint,
}

func text(words string, style terminal.Style) terminal.Text {
	return terminal.Text{Words: words, Style: style}
}

func styled(p outline.Phrase) terminal.Text { return text(p.Text, styles[p.Tone]) }

func newPage(w io.Writer, options Options) *terminal.Page {
	const widest = 120 // longer lines of prose are hard to follow
	return terminal.New(w, min(options.Width, widest), options.Color)
}

func writeText(w io.Writer, r *result.Result, options Options) error {
	page := newPage(w, options)
	for i := range r.Scenarios {
		if i > 0 {
			page.Line()
			page.Line()
		}
		screen{page, r, &r.Scenarios[i]}.write()
	}
	conclusion, caveat := outline.Conclusion(r), outline.Caveat(r)
	if len(r.Scenarios) > 1 {
		page.Line()
	}
	if conclusion.Text != "" {
		page.Paragraph(styled(conclusion))
	}
	if caveat != "" {
		page.Paragraph(text(caveat, terminal.Wary))
	}
	return page.Flush()
}

// A screen writes one scenario.
type screen struct {
	*terminal.Page
	r *result.Result
	s *result.ScenarioResult
}

const (
	findingsOnScreen = 3
	failuresOnScreen = 10
)

func (p screen) title() {
	p.Paragraph(text(fmt.Sprintf("%s (%s)", p.s.Name, outline.Seeds(p.s)), terminal.Bold))
	if p.s.Description != "" {
		p.Paragraph(text(human.Prose(p.s.Description), terminal.Plain))
	}
	p.Line()
}

func (p screen) write() {
	p.title()
	if sweep := outline.SweepOf(p.r, p.s); sweep != nil {
		p.sweep(sweep)
		if len(p.r.Scenarios) > 1 && sweep.Answer.Text != "" {
			p.Paragraph(styled(sweep.Answer))
		}
	} else if len(p.s.Variants) > outline.MostSideBySide {
		p.byVariant()
	} else if len(p.s.Variants) > 0 {
		p.sideBySide()
	}
	findings, rest := outline.Findings(p.s, findingsOnScreen)
	p.items(findings, rest, "", terminal.Bold)
	failures := outline.Failures(p.s)
	p.items(failures[:min(len(failures), failuresOnScreen)], len(failures)-failuresOnScreen, "FAILED ", terminal.Bad)
	p.Line()
	for _, note := range outline.Notes(p.s) {
		p.Paragraph(text(note, terminal.Faint))
	}
}

// sideBySide takes the first layout that fits the page. Numbers for names are the last resort.
func (p screen) sideBySide() {
	comparison := outline.Comparison(p.s, true)
	inline, stacked := toTerminal(comparison), toTerminal(comparison.Stacked())
	table, numbered := stacked.Numbered(), true
	for _, named := range []terminal.Table{inline, inline.Wrapped(), stacked, stacked.Wrapped()} {
		if p.Fits(named) {
			table, numbered = named, false
			break
		}
	}
	p.Table(table)
	p.Paragraph(text(comparison.Caption+" "+comparison.Key(), terminal.Faint))
	p.Line()
	p.verdicts(numbered)
}

func (p screen) byVariant() {
	rows := outline.ByVariant(p.s)
	table := toTerminal(rows)
	p.Table(p.Narrow(table))
	p.Paragraph(text(rows.Caption+" "+rows.Key(), terminal.Faint))
}

func toTerminal(t outline.Table) terminal.Table {
	table := terminal.Table{nil}
	for _, name := range t.Header {
		table[0] = append(table[0], text(name, terminal.Bold))
	}
	for _, row := range t.Rows {
		var cells []terminal.Text
		for _, cell := range row {
			cell.Text = cell.Full()
			cells = append(cells, styled(cell.Phrase))
		}
		table = append(table, cells)
	}
	return table
}

// verdicts writes a line for each variant. Names too long to share it get a line of their own.
func (p screen) verdicts(numbered bool) {
	var names []string
	var nameWidth, statusWidth int
	for i, v := range p.s.Variants {
		name := safe.Line(v.Name)
		if numbered {
			name = fmt.Sprintf("#%d %s", i+1, name)
		}
		names, nameWidth = append(names, name), max(nameWidth, human.Width(name)+2)
		if status := outline.Status(&v).Text; status != "" {
			statusWidth = max(statusWidth, len(status)+2)
		}
	}
	const leastRoom = 36
	for i := range p.s.Variants {
		v := &p.s.Variants[i]
		name, status := text(human.PadRight(names[i], nameWidth), terminal.Bold), styled(outline.Status(v))
		if p.Width-nameWidth-statusWidth < leastRoom {
			p.Paragraph(name)
			name = terminal.Indent(3)
		}
		status.Words = human.PadRight(status.Words, statusWidth)
		p.Paragraph(styled(outline.Verdict(v, 3)), name, status)
	}
}

func (p screen) items(items []outline.Item, rest int, prefix string, style terminal.Style) {
	if len(items) > 0 {
		p.Line()
	}
	for i, item := range items {
		p.Paragraph(text(prefix+item.Title, style))
		p.Paragraph(text(item.Text, terminal.Plain), terminal.Indent(2))
		if prefix != "" || i+1 == len(items) || !slices.Equal(item.Command, items[i+1].Command) {
			p.Command(2, item.Command)
		}
	}
	if rest > 0 {
		p.Paragraph(text(fmt.Sprintf("And %s more, which the report of --out lists.", human.Count(rest)), terminal.Faint))
	}
}
