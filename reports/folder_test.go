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
		if err == nil && !entry.IsDir() && entry.Name() != ".sim-files" {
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

// The first release wrote the same files, and no list of them.
func TestAFolderWithNoListIsToldApartByContent(t *testing.T) {
	stored := func(r *scenarios.Result) *scenarios.Result { r.Format, r.Version = 1, "v0"; return r }
	r, dir := stored(result("one: of two", "a: b")), t.TempDir()
	r.Scenarios = append(r.Scenarios, result("two", "c").Scenarios...)
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, replays(r)))
	require.NoError(t, os.Remove(filepath.Join(dir, ".sim-files")))
	mine := map[string]string{
		"02-two/timeline-1-c-old.svg": "02-two/timeline-1-c.svg", "02-two-old/nodes.svg": "02-two/nodes.svg",
		"02-two/nodes.png": "report.html", "report-old.html": "report.html",
	}
	want := []string{"result.json", "found.toml"}
	for name, original := range mine {
		data, err := os.ReadFile(filepath.Join(dir, original))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		want = append(want, name)
	}
	search := &scenarios.Exploration{
		Format: 1, Search: scenarios.Search{Digest: "0"}, Discoveries: []scenarios.Discovery{{File: "found.toml", Source: "seeds = 1"}},
	}
	require.NoError(t, reports.WriteDiscoveries(dir, search))
	assert.ElementsMatch(t, want, files(t, dir))

	require.NoError(t, os.Remove(filepath.Join(dir, ".sim-files")))
	search.Discoveries = nil
	require.NoError(t, reports.WriteDiscoveries(dir, search))
	assert.NoFileExists(t, filepath.Join(dir, "found.toml"))
}

func TestAReportThatLacksPlotsDoesNotReplaceAWholeOne(t *testing.T) {
	r, dir := result("s", "a"), t.TempDir()
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, replays(r)))
	want := append(files(t, dir), "partial/report.html", "partial/result.json", "partial/violations.png", "partial/violations.svg")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, reports.WriteFolder(ctx, dir, r, nil))
	assert.ElementsMatch(t, want, files(t, dir))
}
