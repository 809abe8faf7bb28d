package simcmd

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

func TestAnInterruptedResultListsOnlyTheRunsThatThereIsTimeFor(t *testing.T) {
	resultOf := func(seeds int) *scenarios.Result {
		variant := scenarios.VariantResult{Seeds: seeds, Runs: make([]scenarios.RunResult, seeds)}
		return &scenarios.Result{Scenarios: []scenarios.ScenarioResult{{Variants: []scenarios.VariantResult{variant, variant}}}}
	}
	small, large := resultOf(mostListed/2), resultOf(mostListed/2+1)
	assert.Same(t, small, shortened(small))

	short := shortened(large)
	assert.True(t, short.Partial)
	assert.Len(t, short.Scenarios[0].Warnings, 1)
	for _, v := range short.Scenarios[0].Variants {
		assert.Len(t, v.Runs, mostListed/2)
		assert.Equal(t, mostListed/2+1, v.Seeds)
	}
	assert.Len(t, large.Scenarios[0].Variants[0].Runs, mostListed/2+1, "the original is as it was")
}

func TestAnInterruptedFileLeavesTheOldOneAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "trace.json")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o666))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	require.ErrorIs(t, writeFile(ctx, path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		interrupt()
		<-t.Context().Done()
		return err
	}), context.Canceled)

	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(got))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestNoWorkIsBegunAfterAnInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		begun := false
		_, err := unlessInterrupted(ctx, func() (int, error) {
			begun = true
			return 1, nil
		})
		synctest.Wait()
		require.ErrorIs(t, err, context.Canceled)
		assert.False(t, begun)
	})
}
