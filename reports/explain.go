package reports

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/narrate"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/perfetto"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

// WriteTrace writes a replay in Chrome's trace event format, which Perfetto opens.
func WriteTrace(w io.Writer, replay result.Replay) error {
	if replay.Outcome == nil || replay.Outcome.Trace == nil {
		return errors.New("the replay has no trace")
	}
	return perfetto.Write(w, replay.Outcome)
}

// WriteExplanation tells, for a terminal, how each kind of finding of one run came about.
func WriteExplanation(w io.Writer, e *result.Explanation, options Options) error {
	if err := checkExplanation(e); err != nil {
		return err
	}
	a := account{newPage(w, options), e}
	a.Paragraph(text(fmt.Sprintf("%s, variant %s, seed %d: %s", e.Scenario.Name, e.Variant.Name, e.Seed,
		tally(e.Outcome.Findings)), terminal.Bold))
	for _, note := range outline.Notes(&result.ScenarioResult{Assumptions: e.Assumptions}) {
		a.Paragraph(text(note, terminal.Wary))
	}
	if m := e.Variant.Model; m != nil && m.Engine() != nil {
		a.Paragraph(text("The engine "+m.Engine().Name+" ran Cluster API's controllers. It does not tell what woke a reconcile, "+
			"so a chain takes the last write that could have. The runs without each change and fault are exact.", terminal.Plain))
	}
	if e.Story != nil {
		a.turns()
		a.story()
	} else if len(e.Outcome.Trace.Stages) > 0 {
		a.stages()
	} else if len(e.Groups)+len(e.Excused) == 0 {
		a.Paragraph(text("Try another --seed or --variant, or --object NAME for the story of a pool, machine or Secret.", terminal.Plain))
	}
	for _, g := range e.Groups {
		a.group(g)
	}
	a.excused()
	return a.Flush()
}

func tally(findings []record.Finding) string {
	if len(findings) == 0 {
		return "no finding"
	}
	return human.Plural(len(findings), "finding")
}

// An account writes one explanation.
type account struct {
	*terminal.Page
	*result.Explanation
}

func (a account) stages() {
	a.Line()
	a.Paragraph(text("The campaign", terminal.Bold))
	for _, paragraph := range narrate.Stages(a.Replay) {
		a.Paragraph(text(paragraph, terminal.Plain), terminal.Indent(2))
	}
	a.Paragraph(text("--object POOL says why a pool started when it did.", terminal.Faint), terminal.Indent(2))
}

func (a account) turns() {
	for _, turn := range narrate.Turns(a.Replay, a.Story.Object) {
		a.Line()
		a.Paragraph(text(turn.Heading, terminal.Bold))
		a.Paragraph(text(turn.Text, terminal.Plain), terminal.Indent(2))
	}
}

func (a account) story() {
	a.Line()
	a.Paragraph(text("The story of "+a.Story.Object, terminal.Bold))
	if len(a.Story.Events) == 0 {
		a.Paragraph(text("Nothing happened to it in this run.", terminal.Plain), terminal.Indent(2))
	}
	a.links(a.Story.Events)
	if len(a.Story.Fate) > 0 {
		a.Line()
		fate := a.Outcome.Trace.Steps[a.Story.Fate[len(a.Story.Fate)-1].Step]
		a.Line(text(fmt.Sprintf("Why it was %sd", fate.Verb), terminal.Bold))
		a.links(a.Story.Fate)
	}
}

func (a account) group(g result.Group) {
	first, style := g.Findings[0], terminal.Bad
	if !first.Metric.IsViolation() {
		style = terminal.Wary
	}
	title := fmt.Sprintf("%s: %s", first.Rule(), outline.Place(first.Pool, first.Object))
	if more := len(g.Findings) - 1; more > 0 {
		title += fmt.Sprintf(", and %s more like it", human.Count(more))
		if pools := countPools(g.Findings); pools > 1 {
			title += " (" + human.Plural(pools, "pool") + ")"
		}
	}
	a.Line()
	a.Paragraph(text(title, terminal.Bold))
	a.links(g.Chain)
	a.Paragraph(text(first.Message, style), a.time(human.Instant(first.At)))
	sentences := confirmation(g)
	a.Paragraph(text(sentences[0], terminal.Plain), terminal.Indent(2))
	if len(sentences) > 1 {
		a.Paragraph(text(strings.Join(sentences[1:], " "), terminal.Faint), terminal.Indent(2))
	}
}

func (a account) excused() {
	if len(a.Excused) == 0 {
		return
	}
	a.Line()
	a.Paragraph(text("excused_acts: "+human.Plural(len(a.Excused), "act")+" past a limit, let pass for staleness", terminal.Bold))
	for _, act := range a.Excused {
		words := fmt.Sprintf("%s, %s: %s", act.Reason, outline.Place(act.Pool, act.Object), act.Message)
		a.Paragraph(text(words, terminal.Plain), a.time(human.Instant(act.At)))
	}
}

func countPools(findings []record.Finding) int {
	pools := map[string]bool{}
	for _, f := range findings {
		pools[f.Pool] = true
	}
	return len(pools)
}

// time returns the column of times, which is as wide as the run's last.
func (a account) time(instant string) terminal.Text {
	return text(human.PadLeft(instant, len(human.Instant(a.Outcome.End))+1)+"  ", terminal.Faint)
}

func (a account) links(links []result.Link) {
	for _, line := range narrate.Links(a.Replay, links) {
		lead, style := a.time(human.Instant(line.At)), terminal.Plain
		switch line.Role {
		case narrate.Origin:
			style = terminal.Wary
		case narrate.Aside:
			lead, style = a.time(""), terminal.Faint
		}
		// A write may change a dozen fields. The trace has them all.
		const most = 2
		lines := human.Wrap(safe.Line(line.Text), a.Width-len(lead.Words)-1)
		if len(lines) > most {
			lines = append(lines[:most-1], lines[most-1]+"…")
		}
		for _, words := range lines {
			a.Line(lead, text(words, style))
			lead = a.time("")
		}
	}
}

// confirmation says what the runs without each change and fault showed, its verdict first.
func confirmation(g result.Group) []string {
	var gone, stays, invalid []string
	for _, r := range g.Removals {
		switch name := narrate.Name(r.Mark.Fault, r.Mark.Label); {
		case r.Err != nil:
			invalid = append(invalid, name)
		case r.Left == 0:
			gone = append(gone, name)
		case r.Gone:
			gone = append(gone, fmt.Sprintf("%s (which leaves %s)", name, human.Plural(r.Left, "other")))
		default:
			stays = append(stays, name)
		}
	}
	var sentences []string
	say := func(format string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, oneOf(names)))
		}
	}
	say("Confirmed: it is gone without %s.", gone)
	switch {
	case len(g.Removals) == 0:
		sentences = append(sentences, "Not confirmed: the run has no change or fault to remove.")
	case len(gone) == 0:
		sentences = append(sentences, "Not confirmed: no single removal makes it vanish.")
	}
	say("It survives the removal of %s.", stays)
	say("Inconclusive: the scenario cannot run without %s.", invalid)
	if g.Untried > 0 {
		sentences = append(sentences, fmt.Sprintf("Not tried: %s more.", human.Count(g.Untried)))
	}
	return sentences
}

func oneOf(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("any of %s more", human.Count(len(names)-most+1)))
	}
	return strings.Join(names, " or ")
}
