package clusterapi

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramThatHasMovedLooksInTheModuleCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GOMODCACHE", cache)
	const trimmed = upstreamModule + "@v1.2.3"

	_, err := upstreamCRDFolder(trimmed, "v1.2.3")
	assert.ErrorContains(t, err, "fetch them with: go mod download sigs.k8s.io/cluster-api@v1.2.3")

	want := filepath.Join(cache, trimmed, "config/crd/bases")
	require.NoError(t, os.MkdirAll(want, 0o700))
	got, err := upstreamCRDFolder(trimmed, "v1.2.3")
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
