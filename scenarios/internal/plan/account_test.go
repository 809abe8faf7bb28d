package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/result"
)

func TestAccountsDecideWhatTheRunCannot(t *testing.T) {
	made := []forecast.Edit{{Cause: "subnet", Field: "a"}, {Cause: "taints", Field: "b"}}
	ran := func(name string, nodes float64) result.PoolResult {
		return result.PoolResult{
			Name: name, Causes: []string{"subnet"}, End: &record.PoolEnd{Upgrade: api.Replace},
			Metrics: map[record.Metric]result.Range{record.NodesDisrupted: {Max: nodes}},
		}
	}
	paused := ran("paused", 0)
	paused.Blocked, paused.BlockedReason = "it is paused", record.Paused
	b := Basis{Variants: []variantBasis{{}}, Accounts: map[string]*forecast.Account{
		"rolls":   {Edits: made},
		"halted":  {Edits: made, Halted: "why", Condition: "ValidMachineConfig=False"},
		"refused": {Edits: made, Refused: "why"},
		"unborn":  {Refused: "why"},
		"noted":   {Notes: []string{"it has no answer to list"}},
	}}
	plan := b.Plan(&result.ScenarioResult{Variants: []result.VariantResult{
		{Seeds: 1, Pools: []result.PoolResult{ran("rolls", 3), ran("halted", 3), ran("refused", 0), paused}},
	}})
	type row struct {
		rolls        result.Rolls
		nodes, edits int
		condition    string
	}
	var got []row
	for _, p := range plan.Variants[0].Pools {
		got = append(got, row{p.Rolls, p.Nodes, len(p.Edits), p.Condition})
	}
	assert.Equal(t, []row{
		{result.RollsYes, 3, 1, ""}, {result.RollsBlocked, 0, 2, "ValidMachineConfig=False"}, {result.RollsRefused, 0, 2, ""},
		{result.RollsBlocked, 0, 0, "ReconciliationActive=False"}, {result.RollsRefused, 0, 0, ""},
	}, got)
}
