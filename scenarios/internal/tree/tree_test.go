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
