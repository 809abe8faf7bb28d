package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A budgetBasis is the disruption budget of one workload.
type budgetBasis struct {
	Workload string
	Pools    []string `json:",omitempty"` // as the workload has them
	Object   string   `json:",omitempty"` // the PodDisruptionBudget, if it was imported
	Never    bool     `json:",omitempty"` // it can never allow an eviction
}

// budgetsOf returns those of a world, by cluster.
func budgetsOf(f *forecast.Forecast, world *spec.World) map[string][]budgetBasis {
	all := map[string][]budgetBasis{}
	add := func(cluster string, workloads []spec.Workload) {
		for _, w := range workloads {
			if w.HasBudget() {
				all[cluster] = append(all[cluster], budgetBasis{w.Name, w.Pools, f.Budgets[cluster+"/"+w.Name], w.NeverAllowsEviction()})
			}
		}
	}
	for _, c := range world.Clusters {
		add(c.Name, c.Workloads)
	}
	for _, c := range world.Windows {
		add(c.Name, c.Workloads)
	}
	return all
}

// nameBudgets tells a pool of the budgets that can never let its nodes drain. Where the run has
// named a workload as what blocks the pool, it adds the object that the user would edit.
func (v *variantBasis) nameBudgets(p *result.PoolPlan) {
	cluster, pool, _ := strings.Cut(p.Name, "/")
	for _, b := range v.Budgets[cluster] {
		workload := strconv.Quote(b.Workload)
		if b.Object != "" {
			p.Blocked = strings.Replace(p.Blocked, workload, fmt.Sprintf("%s (%s)", workload, b.Object), 1)
		}
		if w := (spec.Workload{Pools: b.Pools}); b.Never && w.RunsOn(pool) {
			p.Notes = append(p.Notes, cmp.Or(b.Object, "the budget of workload "+workload)+" can never allow an eviction, and its pods may run here")
		}
	}
}
