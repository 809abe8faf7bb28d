package abridge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFit(t *testing.T) {
	const room = 10_000
	table := func(rows int) string { return "| a |\n|--:|\n" + strings.Repeat("| 1234567890 |\n", rows) + "\n" }
	code := "````sh\n```\n\n### not a heading\n````\n\n"
	for name, c := range map[string]struct{ markdown, want string }{
		"a long table":   {table(5000) + "End.\n", `\|\n\n\*Left out: 4,\d+ more rows\.\*\n\nEnd\.\n\n$`},
		"a long list":    {strings.Repeat("- item\n", 5000), `^(- item\n)+\n\*Left out: 3,\d+ more items`},
		"a long line":    {strings.Repeat("x", 2*room) + "\n\nEnd.\n", `^\*Left out: a passage that is too long\.\*\n\nEnd`},
		"many scenarios": {strings.Repeat("### s\n\n"+table(190)+code, 10), "````\n\n\\*Left out: the details of 7 more scenarios"},
		"open details":   {"### s\n\n<details>\n\n" + strings.Repeat(table(100), 50) + "</details>\n", `</details>\n\n\*Left out: the rest of this section`},
	} {
		fitted, abridged := Fit(c.markdown, room)
		assert.True(t, abridged, name)
		assert.LessOrEqual(t, len(fitted), room, name)
		assert.Regexp(t, c.want, fitted, name)
	}
	fitted, abridged := Fit(table(3), room)
	assert.False(t, abridged)
	assert.Equal(t, table(3), fitted)
}
