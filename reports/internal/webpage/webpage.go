// Package webpage writes a report as one HTML file that needs nothing else.
package webpage

import (
	_ "embed" // for the template
	"html/template"
	"io"

	"github.com/rollsim/rollsim/reports/internal/gallery"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

//go:embed report.html
var source string

// A Picture is a plot whose text package chart has escaped. It is empty if the plot was not drawn.
type Picture struct{ Name, SVG string }

type report struct {
	Title, Version, Caveat string
	Conclusion             outline.Phrase
	Sections               []section
	Plan                   *plan // nil unless the result is a plan
}

type section struct {
	Name, Seeds, Description, Source, Flags string
	Passed                                  bool
	Sweep                                   template.HTML
	Verdicts                                []verdict
	Comparison, Statistics                  outline.Table
	Failures, Findings                      []outline.Item
	MoreFindings                            int
	Pictures                                []template.HTML
	Notes                                   []string
}

type verdict struct {
	Name, Policies  string
	Colour          template.CSS
	Status, Verdict outline.Phrase
}

// Write writes the page, given each scenario's pictures.
func Write(w io.Writer, r *result.Result, pictures [][]Picture) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"line": safe.Line, "lines": safe.Lines, "command": func(words []string) string { return safe.Command(words...) },
	}).Parse(planSource + source)
	if err != nil {
		return err
	}
	data := report{Title: human.Plural(len(r.Scenarios), "scenario"), Version: r.Version, Caveat: outline.Caveat(r), Conclusion: outline.Conclusion(r)}
	for i := range r.Scenarios {
		shown := pictures[i]
		if r.Plan != nil && len(r.Scenarios) == 1 {
			featured, _ := outline.Featured(r)
			data.Plan, shown = newPlan(featured, shown)
		}
		data.Sections = append(data.Sections, newSection(&r.Scenarios[i], shown))
		if err := data.Sections[i].addSweep(r, &r.Scenarios[i]); err != nil {
			return err
		}
	}
	if len(r.Scenarios) == 1 {
		data.Title = r.Scenarios[0].Name
	}
	return page.Execute(w, data)
}

func newSection(s *result.ScenarioResult, pictures []Picture) section {
	const mostFindings = 40
	out := section{
		Name: s.Name, Seeds: outline.Seeds(s), Description: human.Prose(s.Description), Source: s.Source, Flags: safe.Command(s.Flags...),
		Statistics: outline.Statistics(s), Failures: outline.Failures(s), Notes: append(outline.Notes(s), s.Warnings...),
	}
	out.Passed = len(out.Failures) == 0
	out.Findings, out.MoreFindings = outline.Findings(s, mostFindings)
	if len(s.Variants) > outline.MostSideBySide {
		out.Comparison = outline.ByVariant(s)
	} else if len(s.Variants) > 0 {
		out.Comparison = outline.Comparison(s, false)
	}
	for i := range s.Variants {
		v := &s.Variants[i]
		colour := template.CSS(gallery.Variant(s, v.Name, v.Base).CSS())
		out.Verdicts = append(out.Verdicts, verdict{v.Name, outline.Policies(v), colour, outline.Status(v), outline.Verdict(v, 5)})
	}
	for _, picture := range pictures {
		if picture.SVG != "" {
			out.Pictures = append(out.Pictures, template.HTML(picture.SVG))
		}
	}
	return out
}
