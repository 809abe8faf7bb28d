package reports

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/terminal"
	"github.com/rollsim/rollsim/scenarios/result"
)

// WriteExploration tells, for a terminal, what a search tried and found. If
// [WriteDiscoveries] has been called, dir is its folder.
func WriteExploration(w io.Writer, e *result.Exploration, dir string, options Options) error {
	if e == nil {
		return errNoExploration
	}
	page, s := newPage(w, options), &e.Search
	title := fmt.Sprintf("%s, variant %s", s.Scenario, s.Variant)
	if s.Engine != "" {
		title += " on the engine " + s.Engine
	}
	if s.Against != nil {
		title += " against " + s.Against.Variant
	}
	title += ": " + human.Plural(e.Runs, "run")
	if e.Partial {
		title += " (partial: the search was interrupted)"
	}
	page.Paragraph(text(title, terminal.Bold))
	writeChoices(page, "Policies", s.Policies, s.Parameters)
	if s.Against != nil {
		writeChoices(page, "Policies of "+s.Against.Variant, s.Against.Policies, s.Against.Parameters)
	}
	for _, sentence := range scope(e) {
		page.Paragraph(text(sentence, terminal.Plain))
	}
	page.Line()
	writeCoverage(page, "Cluster API's own, which no policy can prevent", "found", e.Apart)
	writeLeftOut(page, e)
	if len(e.Discoveries) == 0 {
		writeCoverage(page, "change", "made", e.Changes)
		writeCoverage(page, "fault", "injected", e.Faults)
		page.Paragraph(text(nothingFound(e), terminal.Good))
		return page.Flush()
	}
	for i := range e.Discoveries {
		writeDiscovery(page, e, &e.Discoveries[i], dir)
	}
	if dir == "" {
		page.Line()
		page.Paragraph(text("Add --out DIR to get each as a scenario.", terminal.Plain))
	}
	return page.Flush()
}

func writeChoices(page *terminal.Page, label string, policies, parameters []string) {
	if len(policies) == 0 {
		return
	}
	chosen := strings.Join(policies, ", ")
	if len(parameters) > 0 {
		chosen += "; with " + strings.Join(parameters, ", ")
	}
	page.Paragraph(text(label+": "+chosen+".", terminal.Plain))
}

func nothingFound(e *result.Exploration) string {
	s, sentence := &e.Search, "No violation"
	if len(s.Seek) > 0 {
		sentence += " or finding of " + sought(s)
	}
	if s.Against != nil {
		sentence += " that " + s.Against.Variant + " does not have too"
	}
	if len(e.Apart) > 0 {
		sentence += ", apart from Cluster API's own"
	}
	return sentence + "."
}

// kindOfFinding names a kind as in "missing_secrets (token-gone) in replace pools". The reason may be empty.
func kindOfFinding(metric record.Metric, reason record.Reason, pools string) string {
	finding := record.Finding{Metric: metric, Reason: reason}
	rule := finding.Rule()
	if reason != "" && finding.Invariant() == "" {
		rule += " (" + string(reason) + ")"
	}
	return rule + " in " + pools + " pools"
}

func writeDiscovery(page *terminal.Page, e *result.Exploration, d *result.Discovery, dir string) {
	kind := kindOfFinding(d.Metric, cmp.Or(d.Reason, record.Reason(d.Invariant)), d.Pools)
	title := fmt.Sprintf("%s: %s of %s", kind, human.Count(d.Runs), human.Plural(e.Runs, "run"))
	page.Paragraph(text(title, terminal.Bad))
	page.Paragraph(text(d.Finding.Object+": "+d.Finding.Message, terminal.Plain), terminal.Indent(2))
	note := fmt.Sprintf("Shrunk to %s and %s.", human.Plural(d.Changes, "change"), human.Plural(d.Faults, "fault"))
	if d.Rare && e.Search.Against != nil && e.Search.Envelope != nil {
		note += fmt.Sprintf(" It depends on timing, so a longer search may show it under %s too.",
			e.Search.Against.Variant)
	}
	page.Paragraph(text(note, terminal.Faint), terminal.Indent(2))
	if dir != "" {
		page.Command(2, []string{outline.Program(e.Search.Engine != ""), "explain", filepath.Join(dir, filepath.Base(d.File))})
	}
}

// writeLeftOut lists what a search against a baseline did not report.
func writeLeftOut(page *terminal.Page, e *result.Exploration) {
	if e.Search.Against == nil {
		return
	}
	baseline := e.Search.Against.Variant
	table := terminal.Table{{text("left out, since "+baseline+" has it too", terminal.Bold), text("in runs", terminal.Bold)}}
	for _, c := range e.Comparisons {
		if runs := c.LeftOut(); runs > 0 {
			kind := kindOfFinding(c.Metric, c.Reason, c.Pools)
			table = append(table, []terminal.Text{text(kind, terminal.Plain), text(human.Count(runs), terminal.Plain)})
		}
	}
	if len(table) == 1 {
		page.Paragraph(text("Nothing was left out as shared with "+baseline+".", terminal.Plain))
	} else {
		page.Table(table)
	}
	page.Line()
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
		lag := span(v.MaxLagSeconds)
		if v.MaxMachineLagSeconds != v.MaxLagSeconds {
			lag += " (" + span(v.MaxMachineLagSeconds) + " for Cluster API's cache of Machines)"
		}
		sentences = append(sentences,
			fmt.Sprintf("Search limits, which an [explore] table sets: up to %d changes and %d faults in %s; lag up to %s; downtime up to %s.",
				v.MaxChanges, v.MaxFaults, span(v.HorizonSeconds), lag, span(v.MaxDownSeconds)),
			"Changes: "+list(v.Changes)+".", "Faults: "+list(v.Faults)+".")
	} else {
		sentences = append(sentences, fmt.Sprintf(
			"%s: the scenario as written, each of its %s as failed and as applied but failed, and each of its %s as the last before a crash.",
			human.Plural(s.Cases, "case"), human.Plural(s.Calls, "API call"), human.Plural(s.Writes, "write")))
	}
	if s.Envelope != nil && s.Envelope.SparesMachineCreation {
		sentences = append(sentences, "No response is lost when Cluster API creates a Machine.")
	}
	if s.Envelope != nil && s.Envelope.RandomFleets {
		sentences = append(sentences, "Each run adds a small random fleet to the scenario's.")
	}
	if len(s.Seek) > 0 {
		sentences = append(sentences, "Sought besides violations: "+sought(s)+".")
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
		by := "the scenario's own changes"
		if e.Search.Engine != "" {
			by += ", or by the engine's limits"
		}
		sentences = append(sentences, fmt.Sprintf("%s more were ruled out by %s.", human.Count(e.Invalid), by))
	}
	if e.ExcusedActs != nil {
		sentences = append(sentences, excusedActs(e))
	}
	return sentences
}

func sought(s *result.Search) string {
	var names []string
	for _, metric := range s.Seek {
		names = append(names, metric.String())
	}
	return strings.Join(names, ", ")
}

func excusedActs(e *result.Exploration) string {
	if *e.ExcusedActs == 0 {
		return "Excused acts: none."
	}
	var reasons []string
	for _, c := range e.Excused {
		reasons = append(reasons, fmt.Sprintf("%s %s in %s", human.Count(c.Times), c.Kind, human.Plural(c.Runs, "run")))
	}
	return fmt.Sprintf("Excused acts, in which a controller passed a limit on what its cache showed: %s (%s).",
		human.Count(*e.ExcusedActs), strings.Join(reasons, "; "))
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
