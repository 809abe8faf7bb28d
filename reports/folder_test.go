package reports_test

import (
	"context"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func files(t *testing.T, dir string) []string {
	t.Helper()
	var names []string
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func TestOneScenarioFillsTheFolderItself(t *testing.T) {
	r, dir := result("s", "a", "b"), filepath.Join(t.TempDir(), "new", "out")
	for i, value := range []string{"1", "3"} {
		r.Scenarios[0].Variants[i].Sweep = []scenarios.SweepPoint{{Key: "pool.max_surge", Value: value}}
	}
	require.NoError(t, reports.PrepareFolder(dir))
	require.Empty(t, files(t, dir))
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, replays(r)))
	want := []string{"report.html", "result.json"}
	for _, plot := range []string{"finish-spare", "violations", "rollout-time", "harm-cost", "sweep-1-pool-max-surge", "nodes", "timeline-1-a"} {
		want = append(want, plot+".png", plot+".svg")
	}
	assert.ElementsMatch(t, want, files(t, dir))
	stored, err := os.ReadFile(filepath.Join(dir, "result.json"))
	require.NoError(t, err)
	assert.Equal(t, write(t, reports.JSON, r, reports.Options{}), string(stored))
}

func TestNamesNeitherCollideNorLeaveTheFolder(t *testing.T) {
	r, parent := &scenarios.Result{}, t.TempDir()
	for _, name := range []string{"../../same", "SAME", awkward[3], awkward[6]} {
		r.Scenarios = append(r.Scenarios, result(name, name).Scenarios...)
	}
	require.NoError(t, reports.WriteFolder(t.Context(), filepath.Join(parent, "a", "b", "out"), r, replays(r)))
	names := files(t, parent)
	assert.Len(t, names, 2+4*5*2)
	for _, name := range names {
		assert.Regexp(t, `^a/b/out/([a-z0-9-]+/)?[a-z0-9-]+\.[a-z]+$`, name)
		if strings.HasSuffix(name, ".svg") {
			data, err := os.ReadFile(filepath.Join(parent, name))
			require.NoError(t, err)
			var picture struct {
				Title string `xml:"title"`
			}
			assert.NoError(t, xml.Unmarshal(data, &picture), name)
			assert.NotEmpty(t, picture.Title)
		}
	}
}

func TestAnInterruptedReportKeepsTheResultAndOnePlot(t *testing.T) {
	r, dir := result("s", "a"), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, reports.WriteFolder(ctx, dir, r, nil))
	assert.ElementsMatch(t, []string{"report.html", "result.json", "violations.png", "violations.svg"}, files(t, dir))
}

func TestAnUnwritableFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o666))
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "taken", "report.html"), 0o777))
	assert.ErrorContains(t, reports.PrepareFolder(filepath.Join(dir, "file")), "cannot create the folder")
	assert.ErrorContains(t, reports.PrepareFolder(filepath.Join(dir, "file", "out")), "cannot create the folder")
	assert.ErrorContains(t, reports.PrepareFolder(filepath.Join(dir, "taken")), "report.html")
}
