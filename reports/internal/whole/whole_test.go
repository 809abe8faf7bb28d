package whole

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "result.json")
	require.NoError(t, Check(path))
	require.NoError(t, Write(path, func(w io.Writer) error { _, err := io.WriteString(w, "old"); return err }))

	full := errors.New("the disk is full")
	err := Write(path, func(w io.Writer) error { _, err := w.Write(make([]byte, 1<<20)); return errors.Join(err, full) })
	require.ErrorIs(t, err, full)
	assert.ErrorContains(t, err, "result.json")

	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(got))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestCheckNamesThePathAndTheCause(t *testing.T) {
	dir := t.TempDir()
	assert.ErrorContains(t, Check(dir), "not a plain file")
	err := Check(filepath.Join(dir, "absent", "trace.json"))
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "trace.json")
	assert.NotContains(t, err.Error(), ".sim-")
}

func TestALinkAndAModeAreKept(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
	before, err := os.Stat(target)
	require.NoError(t, err)
	if err := os.Symlink("target", link); err != nil {
		t.Skip(err)
	}
	require.NoError(t, Write(link, func(w io.Writer) error { _, err := io.WriteString(w, "new"); return err }))

	got, err := os.ReadFile(target)
	require.NoError(t, err)
	assert.Equal(t, "new", string(got))
	after, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}
