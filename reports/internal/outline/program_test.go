package outline

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/scenarios/result"
)

func TestACommandNamesTheProgramThatHasTheEngine(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	for _, c := range []struct{ running, engine, want string }{
		{"/tmp/build/sim-real", "cluster-api", "sim-real"},
		{"/tmp/build/sim-real", "", "sim"},
		{"/tmp/build/operator.test", "cluster-api", "sim"},
	} {
		os.Args = []string{c.running}
		s := &result.ScenarioResult{Name: "s", Variants: []result.VariantResult{{}, {Engine: c.engine}}}
		assert.Equal(t, c.want, command("explain", s, &s.Variants[0], 1)[0])
	}
}
