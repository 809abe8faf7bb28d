package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplayCommandKeepsTheTestsOwnFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"":                           {"-test.paniconexit0", "-test.timeout=10m0s", "-test.v=true"},
		" -args -mistake early":      {"-test.run", "TestA", "-test.v", "-mistake", "early"},
		" -args -test.short=true -x": {"-test.short=true", "-x", "--test.count", "2"},
		` -args '-a=it'\''s $x' ''`:  {"-a=it's $x", ""},
	} {
		assert.Equal(t, "HOST_REPLAY=1 go test -v -run '^TestA$' ."+want, replayCommand("1", "TestA", args))
	}
}

func TestWrap(t *testing.T) {
	full := strings.Repeat("é", maxColumns-2) + " a"
	for text, want := range map[string]string{
		"  a  b\n\nc\n": "  a  b\n\nc\n",
		full:            full,
		full + " b c":   full + "\n" + continuation + "b c",
		full + "a":      strings.TrimSuffix(full, " a") + "\n" + continuation + "aa",
	} {
		assert.Equal(t, want, wrap(text))
	}
}
