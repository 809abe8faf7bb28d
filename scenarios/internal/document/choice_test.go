package document

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

const onePool = "cluster = [{ name = \"c\", pool = [{ name = \"p\", replicas = 1 }] }]\n[[variant]]\nname = \"v\"\n"

var withMine = policies.Builtin().With(policies.Policy{
	Point: policies.Planner, Name: "mine", Install: func(*policy.Set, policies.Params) {},
	Parameters: []policies.Parameter{
		policies.Param[time.Duration]{Name: "patience", Default: time.Minute},
		policies.Param[int]{Name: "step", Default: 1, Check: func(n int) error {
			if n == 0 {
				return errors.New("cannot be zero")
			}
			return nil
		}},
		policies.Param[float64]{Name: "ratio"},
		policies.Param[bool]{Name: "eager", Default: true},
		policies.Param[string]{Name: "label"},
		policies.Param[string]{Name: "order", Default: "oldest", Choices: []string{"oldest", "newest"}},
	},
})

// withFlags resolves variant "v", and compiles the file that it is written as.
func withFlags(source, choice string, sets ...string) (*Compiled, error) {
	d, err := Parse("s.toml", []byte(onePool+source))
	if err != nil {
		return nil, err
	}
	var choices []string
	if choice != "" {
		choices = append(choices, choice)
	}
	flags, err := ParseFlags("s.toml", "", choices, sets)
	if err != nil {
		return nil, err
	}
	flags.Registry = withMine
	if d, err = d.Resolve("v", flags); err != nil {
		return nil, err
	}
	direct, err := d.Compile(withMine)
	if err != nil {
		return nil, err
	}
	if d, err = Parse("written.toml", d.TOML()); err != nil {
		return nil, err
	}
	again, err := d.Compile(withMine)
	if err == nil && !assert.ObjectsAreEqual(direct.Selection, again.Selection) {
		err = errors.New("the written file chooses other policies")
	}
	return direct, err
}

func TestOwnParameters(t *testing.T) {
	for _, c := range []struct {
		source, choice string
		sets           []string
		want           map[string]string
	}{
		{source: `policies.planner = "mine"`},
		{
			source: `policies.planner = { use = "mine", patience = "1h 30m", step = -2, ratio = 2.5, eager = false, label = "x", order = "Newest" }`,
			want:   map[string]string{"patience": "1h30m0s", "step": "-2", "ratio": "2.5", "eager": "false", "label": "x", "order": "newest"},
		},
		{choice: `planner={ use = "mine", step = 3 }`, sets: []string{"policies.planner.eager=false"}, want: map[string]string{"step": "3", "eager": "false"}},
		{source: "policies.planner = { use = \"mine\", step = 2 }\noverride.policies.planner.step = 3", want: map[string]string{"step": "3"}},
		{source: "policies.planner = \"mine\"\noverride.policies.planner.step = 3", sets: []string{"policies.planner.step=4"}, want: map[string]string{"step": "4"}},
		{source: "policies.planner = \"mine\"\noverride.policies.planner.step = 3", choice: "planner=mine"},
	} {
		want := map[string]string{"patience": "1m0s", "step": "1", "ratio": "0", "eager": "true", "label": "", "order": "oldest"}
		for name, value := range c.want {
			want[name] = value
		}
		out, err := withFlags(c.source, c.choice, c.sets...)
		require.NoError(t, err, c)
		assert.Equal(t, want, out.Selection.Base.Choices[0].Params.Own(), c)
	}
}

func TestAParameterIsSetInEveryLayerThatTakesIt(t *testing.T) {
	out, err := withFlags(`release."4.20".policies.planner = "mine"`+"\nwmco.v1.preset = \"recommended\"", "",
		"policies.planner.step=7", "policies.windows.max_parallel=3")
	require.NoError(t, err)
	limited := func(name string) []policies.Choice {
		return []policies.Choice{{Point: policies.Windows, Name: name, Params: policies.Params{MaxParallel: 3}}}
	}
	assert.Equal(t, limited("per-machineset"), out.Selection.Base.Choices)
	assert.Equal(t, limited("ledger"), out.Selection.WMCO[0].Choices)
	require.Len(t, out.Selection.Release[0].Choices, 1)
	assert.Equal(t, "7", out.Selection.Release[0].Choices[0].Params.Own()["step"])
	assert.Empty(t, out.Warnings)
}

func TestAParameterThatOnlyAnotherVariantTakesIsAWarning(t *testing.T) {
	out, err := withFlags("[[variant]]\nname = \"w\"\npolicies.planner = \"mine\"", "", "policies.planner.step=7")
	require.NoError(t, err)
	assert.Equal(t, []string{`s.toml: --set policies.planner.step: no policy of variant "v" takes it, so it changes nothing there`}, out.Warnings)
}

func TestParameterErrors(t *testing.T) {
	mine := func(keys string) string { return "[variant.policies.planner]\nuse = \"mine\"\n" + keys }
	for _, c := range []struct{ source, set, want string }{
		{mine(`patiense = "1m"`), "", `s.toml:6: variant.policies.planner.patiense: unknown planner parameter "patiense"; did you mean "patience"?`},
		{mine(`patience = 5`), "", `s.toml:6: variant.policies.planner.patience: 5 needs a unit`},
		{mine(`patience = 5`), "policies.planner.step=2", `s.toml:6: variant.policies.planner.patience: 5 needs a unit`},
		{mine(`step = 1.5`), "", `s.toml:6: variant.policies.planner.step: want a whole number`},
		{mine(`step = 1e12`), "", `does not fit`},
		{mine(`step = 0`), "", `s.toml:6: variant.policies.planner.step: cannot be zero`},
		{mine(`ratio = nan`), "", `want a number`},
		{mine(`eager = "yes"`), "", `want true or false`},
		{mine(`label = [1]`), "", `want a string`},
		{mine(`order = "newst"`), "", `unknown order "newst"; did you mean "newest"?`},
		{mine(`order = []`), "", `want one of oldest, newest`},
		{mine(""), "policies.planner.patience=soon", `s.toml: --set policies.planner.patience: "soon" is not a duration`},
		{mine(""), "policies.planner.patiense=1m", `did you mean "patience"?`},
		{mine(""), "policies.planer.patience=1m", `did you mean "planner"?`},
		{mine(""), "policies.planner=classic", `want policies.POINT.PARAMETER`},
		{`policies.planner = "mien"`, "policies.planner.step=2", `s.toml:4: variant.policies.planner: unknown planner policy "mien"`},
		{"", "policies.planner.step=2", `it is a parameter of planner = "mine", which is not chosen`},
		{"", "policies.windows.max_parallel=0", `--set policies.windows.max_parallel: must be more than zero`},
		{"", "policies.rollout.ignore=haproxy", `--set policies.rollout.ignore: unknown input "haproxy"`},
		{`policies.secrets = { use = "delete-eagerly", janitor = "of" }`, "", `did you mean "off"?`},
		{`policies.planner = { step = 2 }`, "", `the key "use" is missing`},
	} {
		var sets []string
		if c.set != "" {
			sets = append(sets, c.set)
		}
		_, err := withFlags(c.source, "", sets...)
		assert.ErrorContains(t, err, c.want)
	}
}
