package safe

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachMedium(t *testing.T) {
	for _, test := range []struct {
		escape   func(string) string
		in, want string
	}{
		{Line, "plain 日本語", "plain 日本語"},
		{Line, "a\x1b[2Jb\r\n", `a\x1b[2Jb\r\n`},
		{Line, "\u202eabc\u009b\xff\uffff", `\u202eabc\u009b\xff\uffff`},
		{Lines, "a\tb\r\nc\x00", "a\tb\nc\\x00"},
		{Markdown, "spurious_rollouts pool.max_surge=3", "spurious_rollouts pool.max_surge=3"},
		{Markdown, "a|b `c` *d* _e_ ![f](g)", "a\\|b \\`c\\` \\*d\\* \\_e\\_ \\!\\[f\\](g)"},
		{Markdown, "<b>&amp;", "&lt;b&gt;&amp;amp;"},
		{Markdown, "@team #1 http://x www.y", `@&#8203;team \#1 http&#8203;://x www&#8203;.y`},
		{Markdown, "- item", `\- item`},
		{Markdown, "1. item", `1\. item`},
		{Markdown, "-1.5", "-1.5"},
		{Cell, "=1+1", "'=1+1"},
		{Cell, " @SUM(A1)", "' @SUM(A1)"},
		{Cell, "\t=1", `\t=1`},
		{Cell, "a=b", "a=b"},
		{Word, "pool.max_surge=25%", "pool.max_surge=25%"},
		{Word, "it's", `'it'\''s'`},
		{Word, "", "''"},
		{Slug, "../../Etc/Passwd", "etc-passwd"},
		{Slug, "日本語", ""},
		{Slug, strings.Repeat("a", 300), strings.Repeat("a", 48)},
	} {
		assert.Equal(t, test.want, test.escape(test.in))
	}
}

func TestNothingClosesAFence(t *testing.T) {
	assert.Equal(t, "`````sh\n````\n`````\n", Fence("sh", "````"))
}

func TestAShellReadsBackEveryWord(t *testing.T) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	words := []string{"", "a b", "it's", `"q"`, "$(echo x)", "`echo x`", "a;b|c&d", "*", "~", "{a,b}", "#", "!!", `\`, "=x", "日本語", "a\nb'\\\x1b1", "\u202e"}
	command := Command(words...)
	assert.Equal(t, command, Line(command), "the command holds a control character")
	got, err := exec.Command(shell, "-c", `printf '%s\0' `+command).Output()
	require.NoError(t, err)
	assert.Equal(t, words, strings.Split(strings.TrimSuffix(string(got), "\x00"), "\x00"))
}
