package human

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFigures(t *testing.T) {
	for want, seconds := range map[string]float64{
		"0": 0, "<1ms": 0.0001, "850ms": 0.85, "1s": 0.9999, "2.5s": 2.5, "45s": 45, "1m": 59.7, "4m10s": 250,
		"1h": 3599.8, "11h5m": 39900, "36h": 129600, "3d2h": 266400, "-2m": -120, "11,574,074d": 1e12,
	} {
		assert.Equal(t, want, Seconds(seconds))
	}
	for want, seconds := range map[string]float64{
		"4m10s": 250, "47h59m": 172740, "2d": 172790, "2d1m": 172860, "8d15h46m": 747960, "9d": 777590, "120d1h": 10371600,
	} {
		assert.Equal(t, want, Elapsed(seconds))
	}
	for want, x := range map[string]float64{
		"0": 0, "0.0001": 0.0001, "0.35": 0.35, "1.5": 1.5, "10": 10, "12.3": 12.34, "100": 99.99, "-1,234": -1234, "-123": -123, "2.5M": 2.5e6,
	} {
		assert.Equal(t, want, Number(x))
	}
	for want, share := range map[string]float64{"0%": 0, "0.01%": 0.0001, "3.7%": 0.037, "50%": 0.5, "99.6%": 0.996, ">99.9%": 0.99999, "100%": 1} {
		assert.Equal(t, want, Percent(share))
	}
	assert.Equal(t, "26h03m04.050s", Instant(26*time.Hour+3*time.Minute+4050*time.Millisecond))
	assert.Equal(t, "a, b and c", List([]string{"a", "b", "c"}, 3))
	assert.Equal(t, "a and 2 more", List([]string{"a", "b", "c"}, 1))
}

func TestTextKeepsToItsColumns(t *testing.T) {
	assert.Equal(t, "abc…xyz", Fit("abcdefghijklmnopqrstuvwxyz", 7))
	for _, s := range []string{"a few short words", strings.Repeat("x", 50), strings.Repeat("日本語 ", 9), strings.Repeat("e\u0301", 30)} {
		for width := 2; width < 40; width++ {
			lines := Wrap(s, width)
			for _, line := range append(lines, Fit(s, width)) {
				assert.LessOrEqual(t, Width(line), width)
			}
			assert.Equal(t, strings.ReplaceAll(s, " ", ""), strings.ReplaceAll(strings.Join(lines, ""), " ", ""))
		}
	}
}
