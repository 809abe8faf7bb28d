package simcmd

import (
	"strings"

	"github.com/rollsim/rollsim/scenarios"
)

const (
	poolKeysFooter = "Each is a key of a [[cluster.pool]]. --set and --sweep take it as pool.KEY."
	changesFooter  = "Each is a key of a [[change]]. Selectors, such as pools, say what it acts on."
)

type keyRow struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func (r keyRow) cells() []string { return []string{r.Name, r.Summary} }

// keyRows lists the keys of one table that have a summary.
func keyRows(prefix string) []keyRow {
	var rows []keyRow
	for _, key := range scenarios.Keys() {
		if name, ok := strings.CutPrefix(key.Path, prefix); ok && key.Summary != "" {
			rows = append(rows, keyRow{name, key.Summary})
		}
	}
	return rows
}
