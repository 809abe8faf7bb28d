package simcmd

import (
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/policies"
)

type engineRow struct {
	Name        string `json:"name"`
	MaxMachines int    `json:"max_machines,omitempty"`
	Summary     string `json:"summary"`
}

func (r engineRow) cells() []string {
	if r.MaxMachines == 0 {
		return []string{r.Name, "-", r.Summary}
	}
	return []string{r.Name, strconv.Itoa(r.MaxMachines), r.Summary}
}

func engineRows(registry policies.Registry) []engineRow {
	rows := []engineRow{{Name: engine.Model, Summary: "rollsim's own model of every controller (the default)"}}
	for _, e := range registry.Engines() {
		rows = append(rows, engineRow{e.Name, e.MaxMachines, e.Summary})
	}
	return rows
}

func enginesFooter(rows []engineRow) string {
	footer := `Choose one with --engine NAME, or with engine = "NAME" in a variant.`
	if !slices.ContainsFunc(rows, func(r engineRow) bool { return r.Name == "cluster-api" }) {
		footer += "\nThe engine cluster-api runs Cluster API's own controllers. In a clone of rollsim:\n" +
			"  go -C cmd/sim-real run . run SCENARIO --engine cluster-api"
	}
	return footer
}
