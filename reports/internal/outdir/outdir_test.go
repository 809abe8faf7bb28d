//go:build unix && !aix && !solaris

package outdir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// contents holds files by name. A link is "-> TARGET".
type contents map[string]string

func draftOf(t *testing.T, dir string, files contents) *Draft {
	d, err := Begin(dir)
	require.NoError(t, err)
	for name, text := range files {
		require.NoError(t, d.Write(t.Context(), name, Text(text)))
	}
	return d
}

func publish(t *testing.T, dir string, files contents, options Options) Published {
	d := draftOf(t, dir, files)
	defer d.Close()
	published, err := d.Publish(t.Context(), options)
	require.NoError(t, err)
	return published
}

func put(t *testing.T, dir string, files contents) {
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

// shown returns all that a folder has but its list.
func shown(t *testing.T, dir string) contents {
	all := contents{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(filepath.Join(dir, name)); notLink == nil {
			all[name] = "-> " + target
		} else if err == nil && !e.IsDir() && name != listFile {
			data, err := os.ReadFile(filepath.Join(dir, name))
			all[name] = string(data)
			return err
		}
		return err
	}))
	return all
}

var (
	first  = contents{ResultFile: "1", "01-a/nodes.svg": "1", "02-b/nodes.svg": "1", "found.toml": "1"}
	second = contents{ResultFile: "2", "nodes.svg": "2"}
)

func TestARunRemovesOnlyWhatIsAsTheOneBeforeWroteIt(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, first, Options{})
	put(t, dir, contents{"found.toml": "edited", "01-a/violations.svg": "mine"})
	assert.Empty(t, publish(t, dir, second, Options{}).Warnings)
	assert.Equal(t, contents{ResultFile: "2", "nodes.svg": "2", "found.toml": "edited", "01-a/violations.svg": "mine"}, shown(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "02-b"))
}

func TestLinksAreNeitherFollowedNorLost(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	publish(t, dir, first, Options{})
	// The user moves things away, within the folder and out of it, and leaves links.
	for name, target := range map[string]string{"01-a": "../moved", "02-b": "kept", ResultFile: "../result.json"} {
		require.NoError(t, os.Rename(filepath.Join(dir, name), filepath.Join(dir, target)))
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	assert.Len(t, publish(t, dir, contents{ResultFile: "2", "01-a/nodes.svg": "2"}, Options{}).Warnings, 2)
	assert.Equal(t, contents{
		"moved/nodes.svg": "1", "result.json": "1", "out/kept/nodes.svg": "1", "out/01-a": "-> ../moved", "out/02-b": "-> kept",
		"out/result.json.bak": "-> ../result.json", "out/result.json": "2", "out/" + listFile: shown(t, parent)["out/"+listFile],
	}, shown(t, parent))
}

func TestAnEditedListRemovesNothingElse(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	mine := contents{"a.toml": "mine", "out/notes.txt": "mine", "out/docs/a.svg": "mine"}
	put(t, parent, mine)
	list := "not a line\n"
	for _, name := range []string{"../a.toml", filepath.Join(parent, "a.toml"), "01-a/../../a.toml", "notes.txt", "docs/a.svg", "docs", "."} {
		list += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte("mine")), name)
	}
	put(t, dir, contents{listFile: list})
	publish(t, dir, second, Options{})
	assert.Subset(t, shown(t, parent), mine)
}

func TestAPartialRunReplacesOnlyAPartialOne(t *testing.T) {
	dir, partial := t.TempDir(), Options{Partial: true}
	assert.Equal(t, dir, publish(t, dir, contents{ResultFile: `{"partial": true}`, "a.svg": "0"}, partial).Dir)
	assert.Equal(t, dir, publish(t, dir, contents{ResultFile: `{"partial": true, "n": 2}`}, partial).Dir)
	assert.Len(t, shown(t, dir), 1)

	publish(t, dir, second, Options{})
	publish(t, dir, first, partial)
	assert.Equal(t, filepath.Join(dir, "partial"), publish(t, dir, contents{ResultFile: "3"}, partial).Dir)
	assert.Equal(t, contents{ResultFile: "2", "nodes.svg": "2", "partial/result.json": "3"}, shown(t, dir))

	publish(t, dir, first, Options{})
	assert.Equal(t, first, shown(t, dir))
}

func TestADraftThatFailsChangesNothing(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, first, Options{})
	d := draftOf(t, dir, second)
	err := d.Write(t.Context(), ReportFile, func(w io.Writer) error { return errors.Join(Text("half")(w), syscall.ENOSPC) })
	require.ErrorIs(t, err, syscall.ENOSPC)
	assert.ErrorContains(t, err, ReportFile)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	never := func(io.Writer) error { cancel(); <-t.Context().Done(); return nil }
	require.ErrorIs(t, d.Write(ctx, ReportFile, never), context.Canceled)
	_, err = d.Publish(ctx, Options{})
	require.ErrorIs(t, err, context.Canceled)
	d.Close()
	assert.Equal(t, first, shown(t, dir))
}

func TestTheNextRunClearsUpAfterOneThatWasKilled(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, first, Options{})
	killed := draftOf(t, dir, second)
	defer killed.Close()
	require.NoError(t, killed.handle.Close()) // as the system does
	assert.Subset(t, shown(t, dir), first)
	publish(t, dir, first, Options{})
	assert.Equal(t, first, shown(t, dir))
}

func TestTheNextRunClearsUpAfterOneThatStoppedWhilePublishing(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, first, Options{})
	d := draftOf(t, dir, contents{"nodes.svg": "2"})
	require.NoError(t, d.Write(t.Context(), ResultFile, Text("2")))
	require.NoError(t, d.root.Remove(d.files[1].temporary))
	_, err := d.Publish(t.Context(), Options{})
	require.Error(t, err)
	d.Close()
	assert.Subset(t, shown(t, dir), contents{ResultFile: "1", "nodes.svg": "2"})

	publish(t, dir, contents{ResultFile: "3"}, Options{})
	assert.Equal(t, contents{ResultFile: "3"}, shown(t, dir))
}

func TestRunsAtTheSameTimeLeaveOneOfThem(t *testing.T) {
	dir := t.TempDir()
	var runs sync.WaitGroup
	for _, d := range []*Draft{draftOf(t, dir, first), draftOf(t, dir, second)} {
		runs.Go(func() {
			defer d.Close()
			_, err := d.Publish(t.Context(), Options{})
			assert.NoError(t, err)
		})
	}
	runs.Wait()
	assert.Contains(t, []contents{first, second}, shown(t, dir))
}

func TestEditedFilesAreKeptThoughTheyStillLookLikeOurs(t *testing.T) {
	const result, report = `{"format": 1, "version": "v1", "scenarios": []}`, `<footer class="quiet">Simulated by rollsim`
	dir := t.TempDir()
	publish(t, dir, contents{ResultFile: result, ReportFile: report}, Options{})
	put(t, dir, contents{ResultFile: result + "\n", ReportFile: report + " and signed"})
	assert.Len(t, publish(t, dir, contents{ResultFile: "2", ReportFile: "2"}, Options{}).Warnings, 2)
	assert.Equal(t, contents{
		ResultFile: "2", ReportFile: "2", "result.json.bak": result + "\n", "report.html.bak": report + " and signed",
	}, shown(t, dir))
}

func TestAUsersCopyOfAScenarioStaysTheirs(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, contents{"found.toml": first["found.toml"]})
	publish(t, dir, first, Options{})
	publish(t, dir, second, Options{})
	assert.Contains(t, shown(t, dir), "found.toml")
}

func TestAnInputOutlivesANewFileOfItsName(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, first, Options{})
	publish(t, dir, contents{ResultFile: "2", "found.toml": "2"}, Options{Keep: []string{filepath.Join(dir, "found.toml")}})
	assert.Equal(t, contents{ResultFile: "2", "found.toml": "2", "found.toml.bak": "1"}, shown(t, dir))
}
