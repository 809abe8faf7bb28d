package jsonfile

import (
	"bytes"
	"encoding/json"
	"strings"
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
		var got json.RawMessage
		require.NoError(t, Read([]byte(saved), &got))
		assert.Equal(t, sample, string(got))
		assert.Equal(t, "f", FirstField([]byte(saved), "f"))
	}
}

func TestFirstField(t *testing.T) {
	for file, want := range map[string]string{
		`{"a": "` + strings.Repeat("-", 600) + `", "x" : {}}`: "x",

		`{"a": 1, "x": {"cut`: "x", `{"y": 1, "x": 2}`: "y", `{"a": {"x": 1}}`: "", `{"a": "x"}`: "",
		`["x"]`: "", `{"a": [`: "", `{} "x"`: "", "": "",
	} {
		assert.Equal(t, want, FirstField([]byte(file), "x", "y"), file)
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
