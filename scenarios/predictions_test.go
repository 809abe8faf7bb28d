package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A prediction is the smallest situation that tells some variants of a pull request
// apart. These are the ones too narrow to be built-in scenarios.
type prediction struct {
	name  string
	world string // a scenario without variants
	// expect maps variants, several to a key, to the inside of their expect table.
	expect map[string]string
}

// checkPredictions takes the TOML of each variant by name. Wherever "ours" runs, it must have no violation.
func checkPredictions(t *testing.T, variants map[string]string, predictions []prediction) {
	t.Helper()
	for _, p := range predictions {
		t.Run(p.name, func(t *testing.T) {
			source := p.world
			for _, names := range slices.Sorted(maps.Keys(p.expect)) {
				for name := range strings.FieldsSeq(names) {
					require.Contains(t, variants, name)
					own := p.expect[names]
					if name == "ours" && !strings.HasPrefix(own, "violations = 0") {
						own = "violations = 0, " + own
					}
					source += fmt.Sprintf("\n[[variant]]\nname = %q\n%s\nexpect = { %s }\n", name, variants[name], own)
				}
			}
			s, err := Parse("prediction.toml", []byte(source), LoadOptions{})
			require.NoError(t, err)
			meetExpectations(t, s)
		})
	}
}
