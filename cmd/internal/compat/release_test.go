// Package compat holds the tests that keep each release's promises: its Go API, flags, exit statuses,
// names and file formats. Each folder of testdata is one release, and testdata/README.md says how to add one.
package compat

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	record = flag.String("record", "", "write the samples of this `release`, in place of checking any")
	binary = flag.String("sim", "sim", "run this `program` as sim; the default is this tree's")
)

// A release is the folder that holds what one release offered.
type release string

// eachRelease runs a test for every release, or only for the one that is being recorded.
func eachRelease(t *testing.T, test func(*testing.T, release)) {
	entries, err := os.ReadDir("testdata")
	require.NoError(t, err)
	ran := false
	for _, entry := range entries {
		if entry.IsDir() && (*record == "" || *record == entry.Name()) {
			ran = true
			t.Run(entry.Name(), func(t *testing.T) { test(t, release(filepath.Join("testdata", entry.Name()))) })
		}
	}
	require.True(t, ran, "testdata has no such release")
}

func (r release) read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(string(r), name))
	require.NoError(t, err)
	return string(data)
}

// sample returns what the release stored under a name. When recording, it stores current first.
func (r release) sample(t *testing.T, name, current string) string {
	if *record != "" {
		require.NoError(t, os.WriteFile(filepath.Join(string(r), name), []byte(current), 0o644))
	}
	return r.read(t, name)
}
