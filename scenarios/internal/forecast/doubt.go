package forecast

import (
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// A Doubt is something that the dumps do not show, and on which a pool's rollout may turn.
// Shards store it under these field names.
type Doubt struct {
	Pool string // "CLUSTER/POOL"; it is not in the scenario if it was left out
	// Inputs names those whose change in the scenario is a guess.
	Inputs []string
	// When, if not empty, names inputs of which a change must set one for the doubt to matter.
	When []string
	// IfReleaseRefused makes it matter only if the run ends with the operator refusing the pool's release.
	IfReleaseRefused bool `json:",omitempty"`
	// Decisive is true if it puts in doubt even a rollout whose cause is known.
	Decisive bool
	Why      string
	Supply   string // how to settle it

	// settledBy is the starting value that settles it, once somebody gives it.
	settledBy string
}

// OpenDoubts returns, by pool, the doubts that a variant's starting values do not settle.
func (f *Forecast) OpenDoubts(variant *document.Document) map[string][]Doubt {
	given := map[[2]string]bool{} // by cluster and input
	for _, c := range variant.Clusters {
		for _, v := range c.Inputs {
			given[[2]string{c.Name, v.Name}] = true
		}
	}
	open := map[string][]Doubt{}
	for _, d := range f.Doubts {
		cluster, _, _ := strings.Cut(d.Pool, "/")
		if !given[[2]string{cluster, d.settledBy}] {
			open[d.Pool] = append(open[d.Pool], d)
		}
	}
	return open
}
