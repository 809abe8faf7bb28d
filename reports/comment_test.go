package reports_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
	results "github.com/rollsim/rollsim/scenarios/result"
)

func TestCommentHasVerdictPoliciesAndCommand(t *testing.T) {
	r := result("s", "a", "b")
	r.Scenarios[0].Variants[1].Layers = []scenarios.PolicyLayer{{Operator: "v2", Policies: []scenarios.PolicyChoice{
		{Point: "secrets", Name: "keep", TokenGrace: new(3600.0), Parameters: map[string]string{"patience": "5m"}},
	}}}
	comment := write(t, reports.Markdown, r, reports.Options{Command: []string{"sim", "run", "it's ```.toml"}})
	verdict, _, _ := strings.Cut(comment, "\n")
	assert.Equal(t, "**FAILED: 1 of 2 expectations failed, in s; violations in a (missing_secrets).**", verdict)
	assert.Contains(t, comment, "| b | operator v2: secrets = keep (token_grace = 1h, patience = 5m) |")
	assert.True(t, strings.HasSuffix(comment, "````sh\nsim run 'it'\\''s ```.toml'\n````\n"), comment)
}

func TestCommentFitsGitHub(t *testing.T) {
	names := func(n int) (all []string) {
		for i := range n {
			all = append(all, fmt.Sprintf("%s %d", awkward[i%len(awkward)], i))
		}
		return all
	}
	folder := result("first", "a", "b")
	for _, name := range names(300) {
		folder.Scenarios = append(folder.Scenarios, result(name, "a", "b").Scenarios...)
	}
	sweep := result("s", names(1000)...)
	for i := range sweep.Scenarios[0].Variants {
		sweep.Scenarios[0].Variants[i].Sweep = []scenarios.SweepPoint{{Key: "k", Value: fmt.Sprint("v", i)}}
	}
	sweep.Scenarios[0].Ranking = &results.Ranking{Metric: record.RolloutSeconds, Best: names(1000)[999]}

	for name, c := range map[string]struct {
		result *scenarios.Result
		want   string
	}{
		"many variants":  {result("s", names(1000)...), `Left out: \d+ more rows`},
		"many scenarios": {folder, `Left out: the details of \d+ more scenarios`},
		"many points":    {sweep, `(?s)>v999</td>.*Left out: \d+ more rows`},
		"a huge name":    {result("s", strings.Repeat("<", 70_000), "b"), `Left out: a passage`},
	} {
		comment := write(t, reports.Markdown, c.result, reports.Options{Command: []string{"sim", "run", "all"}})
		assert.Less(t, len(comment), 65_536, name)
		var page bytes.Buffer
		require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(comment), &page))
		assert.Regexp(t, c.want, page.String(), name)
		assert.NotContains(t, page.String(), "<p>|", "%s: a table broke", name)
		assert.True(t, strings.HasSuffix(page.String(), "\">sim run all\n</code></pre>\n"), name)
	}
}
