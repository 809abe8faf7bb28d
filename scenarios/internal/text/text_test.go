package text

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClean(t *testing.T) {
	const want = "a = \"é😀\"\nb\n"
	wide := func(s string, high int) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			pair := [2]byte{}
			pair[high], pair[1-high] = byte(unit>>8), byte(unit)
			out = append(out, pair[:]...)
		}
		return string(out)
	}
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean": want, "mark": "\ufeff" + want, "CRLF": crlf, "CR": strings.ReplaceAll(want, "\n", "\r"),
		"PowerShell": wide("\ufeff"+crlf, 1), "big-endian": wide("\ufeff"+want, 0),
		"joined": strings.Replace(want, "\n", "\n\ufeff", 1), "CRLF twice": strings.ReplaceAll(want, "\n", "\r\r\n"),
		"joined by PowerShell": wide("\ufeff\ufeff"+strings.Replace(crlf, "\n", "\n\ufeff", 1), 1), "copy a+b": want + "\x1a",
	} {
		assert.Equal(t, want, string(Clean([]byte(saved))), name)
	}
}

func TestReadStopsAtLimit(t *testing.T) {
	_, err := Read("f", strings.NewReader(strings.Repeat("x", 1<<20+1)), 1<<20)
	assert.EqualError(t, err, "f: larger than the limit of 1 MiB")
}

func TestDurations(t *testing.T) {
	for s, want := range map[string]time.Duration{
		"0": 0, "1d": 24 * time.Hour, "1h 30m": 90 * time.Minute, " 1.5H ": 90 * time.Minute, "5 minutes": 5 * time.Minute,
		"1m0.000000001s": time.Minute + 1, "1.5µs": 1500, "10y": 3650 * 24 * time.Hour,
	} {
		got, err := ParseDuration(s)
		require.NoError(t, err, s)
		assert.Equal(t, want, got, s)
		again, err := ParseDuration(FormatDuration(got))
		require.NoError(t, err, s)
		assert.Equal(t, want, again, s)
	}
	for s, want := range map[string]string{
		"": "not a duration", "5": "needs a unit", "1h30": "not a duration", "-1s": "negative", "soon": "not a duration",
		"1,5h": "not a duration", "99999999999999999999h": "limit", "10y 4d": "limit",
	} {
		_, err := ParseDuration(s)
		assert.ErrorContains(t, err, want, s)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"at", "for", "max_surge", "max_unavailable", "replicas"}
	for s, want := range map[string]string{"replcias": "replicas", "MaxSurge": "max_surge", "surge": "max_surge", "fro": "for", "zz": "", "colour": ""} {
		assert.Equal(t, want, Nearest(s, names), s)
	}
}

func TestChoose(t *testing.T) {
	for _, s := range []string{"in-place", "InPlace", "in place", "ｉｎ－ｐｌａｃｅ", "Ｉｎ\u3000Ｐｌａｃｅ", "𝐢𝐧_𝐩𝐥𝐚𝐜𝐞", "ⓘⓝplace"} {
		got, err := Choose("upgrade", s, []string{"replace", "in-place"})
		require.NoError(t, err, s)
		assert.Equal(t, "in-place", got, s)
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int]string{1: "1 node", 999: "999 nodes", 50_000: "50,000 nodes", 1_234_567: "1,234,567 nodes", -100: "-100 nodes"} {
		assert.Equal(t, want, Count(n, "node"))
	}
}
