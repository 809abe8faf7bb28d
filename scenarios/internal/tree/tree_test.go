package tree

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each integer is the number of its own line.
const numbered = `z = 1 # [[not]] a = "header
s = """
[[a]] \""" = 0
""""
'q.[' = 5
"\u0041" = 6
l = [ '''x'''', # ]
  8, { k = 8 },
  [9],
]
d = 1979-05-27 07:32:00
[[a]]
x.y = 13
[[a.b]]
n = 15
[[a]]
[[ a . b ]]
[[a.b]]
n = 19
[a.c]
i = { j = "}", k = 21 }
`

func TestEveryValueKnowsItsLine(t *testing.T) {
	root, err := Parse("f", []byte(numbered))
	require.NoError(t, err)
	var checked int
	var walk func(*Node)
	walk = func(n *Node) {
		if n.Kind == Integer {
			checked++
			assert.Equal(t, n.Text, strconv.Itoa(n.Line), n.Key)
		}
		for _, item := range n.Items {
			walk(item)
		}
	}
	walk(root)
	assert.Equal(t, 10, checked)
	assert.Equal(t, "z", root.Items[0].Name, "keys keep their order")
	assert.Equal(t, Place{"f", 16, "a.absent"}, root.Get("a").Items[1].Find("absent"))
}

func TestParseValue(t *testing.T) {
	for s, want := range map[string]string{"4.20": `"4.20"`, `"a b"`: `"a b"`, "": `""`, "[1,'a']": `[1, "a"]`, "{a.b=true}": "{ a = { b = true } }"} {
		n, err := ParseValue(Place{}, s)
		require.NoError(t, err)
		assert.Equal(t, want, n.String())
	}
	_, err := ParseValue(Place{Key: "--set k"}, "'a'\nother = 1")
	assert.ErrorContains(t, err, "--set k: ")
}

func TestHintsAtBareValues(t *testing.T) {
	for source, want := range map[string]string{
		"a = True": "as in a = true", "a = NO": "as in a = false", "t = { a = true, b = on }": "as in b = true", "a = Truly": `as in a = "Truly"`,
	} {
		_, err := Parse("f", []byte(source))
		assert.ErrorContains(t, err, want)
	}
}

func TestAcceptedForms(t *testing.T) {
	for source, want := range map[string]string{
		"t = {\n  a = 1, # TOML 1.1\n}":      `{ t = { a = 1 } }`,
		`s = "\x41\e"`:                       `{ s = "A\u001B" }`,
		"n = [0x10, 0o10, +1_000, 1_0.50]":   `{ n = [16, 8, 1000, 10.50] }`,
		"[a.b]\n[a]\nc = true":               `{ a = { b = {}, c = true } }`,
		"t = { a = 1 }\nt.b = 2\n[t.c]\nd=3": `{ t = { a = 1, b = 2, c = { d = 3 } } }`,
	} {
		root, err := Parse("f", []byte(source))
		require.NoError(t, err, source)
		assert.Equal(t, want, root.String())
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"a = 1\na = 2":              "f:2: a: already defined on line 1, as an integer",
		"a = [1]\na = [2]":          "f:2: a: already defined on line 1, as a list",
		"a.b.c = 1\na.b = 2":        "f:2: a.b: already defined on line 1, as a table",
		"a = 1\na.b = 2":            "f:2: a: already defined on line 1, as an integer",
		"t = { a = 1, a = 2 }":      "f:1: t.a: already defined on line 1",
		"[a]\n[a]":                  "f:2: a: already defined on line 1, as a table",
		"[a]\n[[a]]":                "f:2: a: already defined on line 1, as a table",
		"[[a]]\n[a]":                "f:2: a: already defined on line 1, as a list",
		"a = []\n[[a]]":             "f:2: a: already defined on line 1, as a list",
		"a = []\n[a.b]":             "f:2: a: already defined on line 1, as a list",
		"\na = 9223372036854775808": `f:2: a: "9223372036854775808" is out of range`,
		"\na = 010":                 "f:2: ",
		"\na = [\n":                 "f:2: ",
		"é = 1":                     "f:1: unexpected character 'é'",
		"a =\n1":                    "a value must follow on the same line",
		"a\x00 \x00=\x00":           "save the file as UTF-8",
	} {
		_, err := Parse("f", []byte(source))
		assert.ErrorContains(t, err, want, source)
	}
}
