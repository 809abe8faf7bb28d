package reports

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

// WriteDiscoveries writes each shrunk scenario of a search, and the search's own JSON, to a folder.
func WriteDiscoveries(dir string, e *result.Exploration) error {
	if e == nil {
		return errNoExploration
	}
	for _, d := range e.Discoveries {
		err := WriteFile(filepath.Join(dir, filepath.Base(d.File)), func(w io.Writer) error {
			_, err := io.WriteString(w, d.Source)
			return err
		})
		if err != nil {
			return err
		}
	}
	return WriteFile(filepath.Join(dir, resultFile), e.WriteJSON)
}

// WriteExploration tells, for a terminal, what a search tried and found. If
// [WriteDiscoveries] has been called, dir is its folder.
func WriteExploration(w io.Writer, e *result.Exploration, dir string, options Options) error {
	if e == nil {
		return errNoExploration
	}
	page, s := newPage(w, options), &e.Search
	title := fmt.Sprintf("%s, variant %s: %s", s.Scenario, s.Variant, human.Plural(e.Runs, "run"))
	if e.Partial {
		title += " (partial: the search was interrupted)"
	}
	page.Paragraph(text(title, terminal.Bold))
	if len(s.Policies) > 0 {
		chosen := strings.Join(s.Policies, ", ")
		if len(s.Parameters) > 0 {
			chosen += "; with " + strings.Join(s.Parameters, ", ")
		}
		page.Paragraph(text("Policies: "+chosen+".", terminal.Plain))
	}
	for _, sentence := range scope(e) {
		page.Paragraph(text(sentence, terminal.Plain))
	}
	page.Line()
	if len(e.Discoveries) == 0 {
		writeCoverage(page, "change", "made", e.Changes)
		writeCoverage(page, "fault", "struck", e.Faults)
		page.Paragraph(text("No violation.", terminal.Good))
		return page.Flush()
	}
	for _, d := range e.Discoveries {
		rule := cmp.Or(d.Invariant, d.Metric.String())
		title := fmt.Sprintf("%s in %s pools: %s of %s", rule, d.Pools, human.Count(d.Runs), human.Plural(e.Runs, "run"))
		page.Paragraph(text(title, terminal.Bad))
		page.Paragraph(text(d.Finding.Object+": "+d.Finding.Message, terminal.Plain), terminal.Indent(2))
		page.Paragraph(text(fmt.Sprintf("Shrunk to %s and %s.", human.Plural(d.Changes, "change"), human.Plural(d.Faults, "fault")), terminal.Faint), terminal.Indent(2))
		if dir != "" {
			page.Command(2, []string{"sim", "explain", filepath.Join(dir, filepath.Base(d.File))})
		}
	}
	if dir == "" {
		page.Line()
		page.Paragraph(text("Add --out DIR to get each as a scenario.", terminal.Plain))
	}
	return page.Flush()
}

// scope says what the search was allowed to try.
func scope(e *result.Exploration) []string {
	s := &e.Search
	list := func(names []string) string {
		if len(names) == 0 {
			return "none"
		}
		return strings.Join(names, ", ")
	}
	span := func(seconds float64) string { return human.Duration(time.Duration(seconds * float64(time.Second))) }
	var sentences []string
	if v := s.Envelope; v != nil {
		sentences = append(sentences,
			fmt.Sprintf("Envelope, which an [explore] table sets: up to %d changes and %d faults in %s; "+
				"lag up to %s (%s for Cluster API's cache of Machines); downtime up to %s.",
				v.MaxChanges, v.MaxFaults, span(v.HorizonSeconds), span(v.MaxLagSeconds), span(v.MaxMachineLagSeconds), span(v.MaxDownSeconds)),
			"Changes: "+list(v.Changes)+".", "Faults: "+list(v.Faults)+".")
	} else {
		sentences = append(sentences, fmt.Sprintf(
			"%s: the scenario as written, each of its %s as failed and as applied but failed, and each of its %s as the last before a crash.",
			human.Plural(s.Cases, "case"), human.Plural(s.Calls, "API call"), human.Plural(s.Writes, "write")))
	}
	sentences = append(sentences, "Assumptions: "+list(s.Assumptions)+".")
	if len(s.Invariants) > 0 {
		sentences = append(sentences, "Invariants checked: "+list(s.Invariants)+".")
	}
	if e.Takeovers > 0 {
		sentences = append(sentences, fmt.Sprintf("%s began under upstream's policies, which did harm in %s before they were replaced.",
			human.Plural(e.Takeovers, "run"), human.Count(e.Inherited)))
	}
	if e.Invalid > 0 {
		sentences = append(sentences, fmt.Sprintf("%s more were ruled out by the scenario's own changes.", human.Count(e.Invalid)))
	}
	return sentences
}

func writeCoverage(page *terminal.Page, what, did string, list []result.Coverage) {
	if len(list) == 0 {
		return
	}
	table := terminal.Table{{text(what, terminal.Bold), text("in runs", terminal.Bold), text("times "+did, terminal.Bold)}}
	for _, c := range list {
		table = append(table, []terminal.Text{text(c.Kind, terminal.Plain), text(human.Count(c.Runs), terminal.Plain), text(human.Count(c.Times), terminal.Plain)})
	}
	page.Table(table)
	page.Line()
}
