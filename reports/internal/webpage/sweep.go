package webpage

import (
	_ "embed" // for the template
	"html/template"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

//go:embed sweep.html
var sweepSource string

type sweepSection struct {
	*outline.Sweep
	Several     bool // the page has other scenarios, so its banner is not this one's answer
	Front       template.HTML
	Policies    []string
	PlanHeading string
}

// addSweep gives the section of a sweep its table of points, which stands in for the verdicts and the comparison.
func (out *section) addSweep(r *result.Result, s *result.ScenarioResult) error {
	sweep := outline.SweepOf(r, s)
	if sweep == nil {
		return nil
	}
	data := sweepSection{Sweep: sweep, Several: len(r.Scenarios) > 1}
	_, data.PlanHeading = outline.Featured(r)
	for _, v := range outline.Bases(s) {
		data.Policies = append(data.Policies, v.Base+": "+outline.Policies(v))
	}
	if outline.HasFront(s) && len(out.Pictures) > 0 { // the gallery puts it first
		data.Front, out.Pictures = out.Pictures[0], out.Pictures[1:]
	}
	parts := func(heading string) []string { return human.SplitAfterAny(heading, "._") }
	page, err := template.New("sweep").Funcs(template.FuncMap{"line": safe.Line, "parts": parts}).Parse(sweepSource)
	if err != nil {
		return err
	}
	var html strings.Builder
	err = page.Execute(&html, data)
	out.Sweep = template.HTML(html.String())
	return err
}
