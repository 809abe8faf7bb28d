package gallery

import (
	"fmt"
	"strconv"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/chart"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/scenarios/result"
)

// front plots what each point of a sweep pays in spare machines for its speed.
func (g gallery) front() Plot {
	var points []chart.Point
	finish, best := outline.FinishMetric(g.s), outline.Best(g.s)
	for i := range g.s.Variants {
		v := &g.s.Variants[i]
		if v.Seeds == 0 || !outline.Finishes(g.s, v) {
			continue
		}
		p := chart.Point{
			Label: "#" + strconv.Itoa(i+1), Spare: v.Metrics[record.PeakExtraMachines].Max,
			Finish: measure("", finish, []*result.VariantResult{v}).Values[0], Missed: !v.Passed, Best: i == best,
		}
		p.Name = fmt.Sprintf("%s: %s, %s spare", outline.PointName(g.s, i), human.Elapsed(p.Finish.Mean), human.Number(p.Spare))
		points = append(points, p)
	}
	caption := "Mean time over " + g.seeds + ", with its 95% interval, against the worst seed's spare machines. " +
		"Lower left is better: to beat a point on the front takes more machines or a missed expectation. Numbers are the table's rows."
	if rest := len(g.ran) - len(points); rest > 0 {
		caption += " Not drawn: " + human.Plural(rest, "point") + " whose upgrade does not finish."
	}
	return Plot{"finish-spare", chart.Front(g.title("finish time against spare machines"), caption, points)}
}
