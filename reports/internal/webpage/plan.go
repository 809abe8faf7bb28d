package webpage

import (
	"crypto/sha256"
	_ "embed" // for the template and the script
	"encoding/base64"
	"html/template"
	"slices"

	"github.com/rollsim/rollsim/reports/internal/gallery"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/scenarios/result"
)

var (
	//go:embed plan.html
	planSource string
	//go:embed pools.js
	poolsScript string
)

// A plan is what a plan's page leads with.
type plan struct {
	Variants []variantPlan
	Assumed  outline.List
	Script   template.JS
	// ScriptHash lets the page's policy allow this script and no other.
	ScriptHash string
}

type variantPlan struct {
	outline.VariantPlan
	Pictures []template.HTML
}

// newPlan takes the plan's own pictures, and returns the others.
func newPlan(r *result.Result, pictures []Picture) (*plan, []Picture) {
	worded, hash := outline.PlanOf(r), sha256.Sum256([]byte(poolsScript))
	p := &plan{Assumed: worded.Assumed, Script: template.JS(poolsScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:])}
	others := slices.Clone(pictures)
	for i, v := range worded.Variants {
		shown := variantPlan{VariantPlan: v}
		waves, spare := gallery.PlanPlotNames(r.Plan, i)
		for _, name := range []string{waves, spare} {
			if at := slices.IndexFunc(others, func(p Picture) bool { return p.Name == name }); at >= 0 {
				shown.Pictures = append(shown.Pictures, template.HTML(others[at].SVG))
				others = slices.Delete(others, at, at+1)
			}
		}
		p.Variants = append(p.Variants, shown)
	}
	return p, others
}
