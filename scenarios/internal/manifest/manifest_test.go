package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// In each of these files, the kind of the one object is on line 4.
const (
	yamlList   = "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: A\n# note\n  data: |\n    ---\n    - x\nkind: List\n"
	yamlObject = "apiVersion: v1\n\n\nkind: A\n"
	jsonList   = "{\n\"items\": [\n{\n\"kind\": \"A\"\n}], \"kind\": \"List\"}\n"
)

func TestAppendedFiles(t *testing.T) {
	powerShell := func(s string) string {
		encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		wide, err := encoder.String(strings.ReplaceAll(s, "\n", "\r\n"))
		require.NoError(t, err)
		return wide
	}
	for _, c := range []struct{ first, second string }{
		{yamlList, yamlList}, {yamlList + "---\n", yamlList}, {yamlObject, yamlObject}, {yamlObject + "---\n", yamlObject},
		{yamlList, yamlObject}, {yamlObject, yamlList}, {jsonList, jsonList},
	} {
		want := []string{"A:4", fmt.Sprint("A:", 4+strings.Count(c.first, "\n"))}
		for name, saved := range map[string]string{
			"plain":      c.first + c.second,
			"marks":      "\ufeff" + c.first + "\ufeff" + c.second,
			"PowerShell": powerShell(c.first) + powerShell(c.second),
		} {
			var got []string
			err := Read("f", []byte(saved), func(n *tree.Node) {
				got = append(got, fmt.Sprint(Text(n, "kind"), ":", n.Get("kind").Line))
			})
			require.NoError(t, err, name)
			assert.ElementsMatch(t, want, got, "%s: %q", name, c)
		}
	}
}

func TestAListIsParsedItemByItem(t *testing.T) {
	var got []string
	for before, piece := range pieces([]byte("items:\n- a: 1\n  b: 2\n-\n  c: 3\nkind: List\n---\nd:\n- 4\n")) {
		got = append(got, fmt.Sprintf("%d %s", before, piece))
	}
	assert.Equal(t, []string{
		"1 - a: 1\n  b: 2\n", "3 -\n  c: 3\n", "0 items:\n- []\n\n- []\n\nkind: List\n", "6 ---\nd:\n- 4\n",
	}, got)
}
