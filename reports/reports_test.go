package reports_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios"
	results "github.com/rollsim/rollsim/scenarios/result"
)

func TestText(t *testing.T) {
	assert.Equal(t, `leak (20 seeds)
About leak

mean per run             today        ours
missing_secrets      0.5 (50%)           0
violations           0.5 (50%)           0
  against the first             -0.5 ±0.24
rollout_seconds            25m         26m
  p95                      25m         26m
  against the first                    +1m
Not shown: 24 metrics that are always zero, and 1 minor one. (%) is the share of
seeds affected; ± is a paired 95% interval.

today  FAILED       missing_secrets in 10 of 20 seeds
ours   as expected  no violation in 20 seeds (95% bound: 17%)

today: missing_secrets at 1h02m05s, token-today
  today lost its token
  sim explain leak.toml --variant today --seed 2

FAILED today: wanted violations = 0
  got 1 in seed 2; met in 10 of 20 seeds
  sim run leak.toml --variant today --seed 2

Assumes cached-reads-fail, which upstream's source does not bear out.
Guessed durations, which [timing] can set: boot, drain.
1 of 2 expectations failed, in leak.
`, write(t, reports.Text, result("leak", "today", "ours"), reports.Options{}))
}

func TestTextKeepsTo80ColumnsAndOneScreen(t *testing.T) {
	for _, count := range []int{1, 3, 8, 20} {
		for _, pattern := range []string{"v%d", "split-hash-reviewed-%d", "日本語の長い名前-%d", "keep-while-pool-has-source-and-then-some-%d"} {
			var names []string
			for i := range count {
				names = append(names, fmt.Sprintf(pattern, i))
			}
			got := write(t, reports.Text, result("s", names...), reports.Options{})
			lines := strings.Split(got, "\n")
			assert.Less(t, len(lines), 50, got)
			for _, line := range lines {
				assert.LessOrEqual(t, human.Width(line), 80, got)
			}
			if count <= 8 {
				assert.Equal(t, 1, strings.Count(got, "mean per run"), "the table is in bands:\n%s", got)
				assert.Contains(t, got, names[count-1])
			}
		}
	}
}

func TestAVerdictCountsTheSeedsOfEachHarm(t *testing.T) {
	r := result("s", "today")
	r.Scenarios[0].Variants[0].Metrics[record.SpuriousRollouts] = scenarios.Summary{
		Range: scenarios.Range{Mean: 0.05, Max: 1}, Affected: scenarios.Affected{Seeds: 1, Share: 0.05},
	}
	assert.Contains(t, write(t, reports.Text, r, reports.Options{}), "missing_secrets in 10 of 20 seeds; spurious_rollouts in 1\n")
}

func TestAWideTableKeepsItsNamesAndIntervals(t *testing.T) {
	r := result("s", "legacy-counters", "conversion-annotation", "template-crosscheck", "native-counters", "observed-machines")
	out := write(t, reports.Text, r, reports.Options{})
	assert.Regexp(t, `legacy- +conversion- +template- +native- +observed-\nmean per run +counters +annotation +crosscheck +counters +machines\n`, out)
	assert.Contains(t, out, "±0.24")
}

func TestColourAddsNothingButColour(t *testing.T) {
	r := result(awkward[3], awkward...)
	plain, coloured := write(t, reports.Text, r, reports.Options{}), write(t, reports.Text, r, reports.Options{Color: true})
	assert.Equal(t, plain, safe.Lines(plain), "a control character got through")
	assert.Contains(t, coloured, "\x1b[31m")
	bare := regexp.MustCompile(" +\n").ReplaceAllString(regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, ""), "\n")
	assert.Equal(t, plain, bare)
}

func TestMarkdownRendersNamesAsText(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	render := func(r *scenarios.Result) (page string, tags []string) {
		var out bytes.Buffer
		require.NoError(t, markdown.Convert([]byte(write(t, reports.Markdown, r, reports.Options{})), &out))
		return out.String(), regexp.MustCompile("<[^>]*>").FindAllString(out.String(), -1)
	}
	_, want := render(result("s", "a", "b"))
	require.Contains(t, want, "<table>")
	for _, name := range append(awkward, "# h", "- i", "1. j", "http://example.com", "k\\", "~~l~~", "```", "*") {
		page, tags := render(result(name, name, "b"))
		assert.Equal(t, want, tags, "%q changed the page's structure", name)
		assert.Contains(t, strings.ReplaceAll(html.UnescapeString(page), "\u200b", ""), ">"+safe.Line(name)+"</th>")
	}
}

func TestCSVHasARowPerRunAndNoFormula(t *testing.T) {
	r := result("=s", awkward...)
	r.Scenarios[0].Variants[1].Sweep = []scenarios.SweepPoint{{Key: "pool.max_surge", Value: "+3"}}
	rows, err := csv.NewReader(strings.NewReader(write(t, reports.CSV, r, reports.Options{}))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+20*len(awkward))
	row := map[string]string{}
	for i, column := range rows[0] {
		row[column] = rows[22][i]
	}
	assert.Subset(t, row, map[string]string{
		"scenario": "'=s", "variant": awkward[1], "seed": "2", "rollout_seconds": "1560", "partial": "false", "pool.max_surge": "'+3",
	})
	for _, row := range rows {
		for _, cell := range row {
			assert.NotRegexp(t, `^\s*[=+@-]|[\x00-\x1f]`, cell)
		}
	}
}

func TestCSVNamesEachColumnOnce(t *testing.T) {
	for _, c := range []struct {
		name, swept, invariant string
		want                   map[string]string
	}{
		{"a swept engine", "engine", "mine", map[string]string{"engine": "fake", "mine": "0"}},
		{"an invariant named engine", "patience", "engine", map[string]string{"engine": "fake", "invariant.engine": "0"}},
		{"an invariant named as a swept key", "patience", "patience", map[string]string{"patience": "fake", "invariant.patience": "0"}},
		{"an invariant named as a fixed column", "patience", "seed", map[string]string{"seed": "1", "invariant.seed": "0"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := result("s", "v")
			v := &r.Scenarios[0].Variants[0]
			v.Engine = "fake"
			v.Sweep = []scenarios.SweepPoint{{Key: c.swept, Value: "fake"}}
			v.Invariants = []results.InvariantResult{{Name: c.invariant}}
			rows, err := csv.NewReader(strings.NewReader(write(t, reports.CSV, r, reports.Options{}))).ReadAll()
			require.NoError(t, err)
			row := map[string]string{}
			for i, column := range rows[0] {
				require.NotContains(t, row, column)
				row[column] = rows[1][i]
			}
			assert.Subset(t, row, c.want)
		})
	}
}

func TestJUnitHasACasePerExpectation(t *testing.T) {
	var file struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string  `xml:"name,attr"`
			Failure *string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(write(t, reports.JUnit, result("s", append([]string{"it's"}, awkward...)...), reports.Options{})), &file))
	require.Len(t, file.Cases, 9)
	assert.Equal(t, [2]int{9, 1}, [2]int{file.Tests, file.Failures})
	assert.Equal(t, "wanted violations = 0, got 1 in seed 2; met in 10 of 20 seeds\nsim run s.toml --variant 'it'\\''s' --seed 2", *file.Cases[0].Failure)
	for i, name := range awkward {
		assert.Equal(t, "s / "+safe.Line(name)+": violations = 0", file.Cases[i+1].Name)
		assert.Nil(t, file.Cases[i+1].Failure)
	}
}

func TestJUnitHasWhatItsSchemaRequires(t *testing.T) {
	r := result("s", "a", "b")
	r.Scenarios = append(r.Scenarios, result("ranked", "a", "b").Scenarios...)
	r.Scenarios[1].Ranking = &results.Ranking{Metric: record.RolloutSeconds, Best: "b"}
	out := write(t, reports.JUnit, r, reports.Options{Gates: []reports.Gate{{Name: "baseline", Failures: []string{"differs"}}}})
	for _, tag := range []string{
		`<testsuites name="rollsim" tests="6" failures="2" errors="0" time="0">`,
		`<testsuite name="s" tests="2" failures="1" errors="0" time="0" skipped="0">`,
		`<testsuite name="ranked" tests="3" failures="0" errors="0" time="0" skipped="1">`,
		`<testsuite name="rollsim" tests="1" failures="1" errors="0" time="0" skipped="0">`,
		`<testcase name="baseline" classname="rollsim" time="0">`,
		`<failure message="differs" type="gate">differs</failure>`,
		`of 20 seeds" type="expectation">wanted`,
	} {
		assert.Contains(t, out, tag)
	}
}

func TestJUnitTellsApartScenariosOfOneName(t *testing.T) {
	r := result("s", "a")
	r.Scenarios = append(r.Scenarios, r.Scenarios[0])
	assert.Regexp(t, `(?s)"s / a: violations = 0".*"s / a: violations = 0 \(2\)"`, write(t, reports.JUnit, r, reports.Options{}))
}

func TestASweepKeepsTheMinutesOfDays(t *testing.T) {
	r := result("s", "a", "b", "c")
	s := &r.Scenarios[0]
	s.Ranking = &results.Ranking{Metric: record.RolloutSeconds, Best: "b"}
	for i := range s.Variants {
		v := &s.Variants[i]
		v.Sweep = []results.SweepPoint{{Key: "pool.max_surge", Value: v.Name}}
		v.Metrics[record.RolloutSeconds] = scenarios.Summary{Range: scenarios.Range{Mean: 8*86400 + 300*float64(i)}}
	}
	assert.Regexp(t, `(?s)\n2 .* 8d5m .*\n3 .* 8d10m .*Best: .*\s8d5m,`, write(t, reports.Text, r, reports.Options{}))
}

func TestEveryFormatOwnsUpToAPartialResult(t *testing.T) {
	r := result("s", "a", "b")
	r.Partial = true
	for _, format := range reports.Formats() {
		assert.Regexp(t, `Partial result|"partial": ?true|,true,`, write(t, format, r, reports.Options{}), format)
		empty := write(t, format, &scenarios.Result{Partial: true}, reports.Options{})
		assert.Regexp(t, `(?i)partial`, empty, format)
		if format == reports.CSV { // that was only a column's name, as it has no row to mark
			assert.Equal(t, 1, strings.Count(empty, "\n"))
		} else {
			assert.Regexp(t, `Partial result|"partial": ?true`, empty, format)
		}
	}
}

func TestAShardWithoutSeedsClaimsNothing(t *testing.T) {
	r := result("s", "a")
	r.Shard = scenarios.Shard{Index: 30, Count: 40}
	r.Scenarios[0].Variants[0] = scenarios.VariantResult{Name: "a", Base: "a", Passed: true, PlannedSeeds: 20}
	got := write(t, reports.Text, r, reports.Options{})
	assert.Contains(t, got, "no seed ran")
	assert.Contains(t, got, "Shard 30/40 only")
	assert.NotContains(t, got, "no violation")
	assert.NoError(t, reports.WriteFolder(t.Context(), t.TempDir(), r, nil))
}

type brokenPipe struct{}

var errBroken = errors.New("broken pipe")

func (brokenPipe) Write([]byte) (int, error) { return 0, errBroken }

func TestEveryFormatReportsAFailedWrite(t *testing.T) {
	for _, format := range reports.Formats() {
		assert.ErrorIs(t, reports.Write(brokenPipe{}, format, result("s", "a"), reports.Options{}), errBroken, format)
	}
}
