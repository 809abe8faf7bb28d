package gallery

import (
	"fmt"

	"github.com/rollsim/rollsim/reports/internal/chart"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/scenarios/result"
)

// PlanPlots returns the waves and the spare machines of a plan's first few variants. They need no trace.
func PlanPlots(r *result.Result) (plots []Plot) {
	if r.Plan == nil || len(r.Scenarios) != 1 {
		return nil
	}
	r, _ = outline.Featured(r) // of a sweep, one point
	const mostVariants = 6
	for i := range r.Plan.Variants[:min(mostVariants, len(r.Plan.Variants))] {
		plots = append(plots, variantPlanPlots(r, i)...)
	}
	return plots
}

// PlanPlotNames returns the names of the plots of one of a plan's variants.
func PlanPlotNames(plan *result.Plan, variant int) (waves, spare string) {
	if len(plan.Variants) == 1 {
		return "waves", "spare-machines"
	}
	name := plan.Variants[variant].Name
	return numbered("waves", variant, name), numbered("spare-machines", variant, name)
}

// variantPlanPlots returns the plots of one of a plan's variants, leaving out any that would be empty.
func variantPlanPlots(r *result.Result, variant int) []Plot {
	s := outline.ScheduleOf(r, &r.Plan.Variants[variant])
	if len(s.Rollouts) == 0 {
		return nil
	}
	drawn := chart.Schedule{Origin: s.Origin}
	var spare float64
	for _, rollout := range s.Rollouts {
		drawn.Rollouts = append(drawn.Rollouts, chart.Rollout{Pool: rollout.Pool, Start: rollout.Start, End: rollout.End, Spare: rollout.Spare})
		spare += rollout.Spare
	}
	var of string
	if len(r.Plan.Variants) > 1 {
		of = ": " + r.Plan.Variants[variant].Name
	}
	caption := s.Clock()
	if s.Unfinished > 0 {
		caption += fmt.Sprintf(" Not drawn: %s that may never finish.", human.Plural(s.Unfinished, "pool"))
	}
	wavesName, spareName := PlanPlotNames(r.Plan, variant)
	plots := []Plot{{wavesName, chart.Waves("Waves over time"+of, caption, drawn)}}
	if spare > 0 && s.PeakSpare > 0 {
		caption = "Machines above replicas in the whole fleet. The estimate gives each pool its average for as long as it rolls. " + caption
		plots = append(plots, Plot{spareName, chart.Spare("Spare machines"+of, caption, drawn, s.PeakSpare)})
	}
	return plots
}
