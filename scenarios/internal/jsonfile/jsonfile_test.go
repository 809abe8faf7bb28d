package jsonfile

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const sample = `{"a":[],"b":{},"c":[{"d":[1,2],"e":"\\\"{[,:\\"},{}],"f":null}`

func TestDeepIndentationIsTheStandardOne(t *testing.T) {
	var got, want bytes.Buffer
	require.NoError(t, Write(&got, json.RawMessage(sample), 99))
	require.NoError(t, json.Indent(&want, []byte(sample+"\n"), "", "  "))
	assert.Equal(t, want.String(), got.String())
}

func TestWhatLiesDeeperStaysOnOneLine(t *testing.T) {
	var got bytes.Buffer
	require.NoError(t, Write(&got, json.RawMessage(sample), 2))
	assert.Contains(t, got.String(), "\n    "+`{"d":[1,2],"e":"\\\"{[,:\\"},`+"\n    {}\n  ],\n")
}

func TestFilesFromPowerShell(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for _, saved := range []string{sample, "\ufeff" + sample, wide} {
		text, err := Text([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, sample, string(text))
	}
}

func TestReadNamesTheCause(t *testing.T) {
	var v struct{ N int }
	for text, want := range map[string]string{
		" \n": "empty", `{"N": 1`: "truncated", "{}\n{}": "line 2", "name  mean": "not JSON",
		"[]": "holds a JSON array", `{"N": "x"}`: "N cannot be a string",
	} {
		assert.ErrorContains(t, Read([]byte(text), &v), want, text)
	}
}
