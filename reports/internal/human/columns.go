package human

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Width returns how many columns of a terminal s takes.
func Width(s string) int { return uniseg.StringWidth(s) }

// PadRight fills s with spaces up to width columns.
func PadRight(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// PadLeft aligns s to the right of width columns.
func PadLeft(s string, width int) string { return strings.Repeat(" ", max(0, width-Width(s))) + s }

// Shorten cuts the middle out of s until it fits: related names differ at either end.
func Shorten(s string, fits func(string) bool) string {
	if fits(s) {
		return s
	}
	letters := graphemes(s)
	keep := func(n int) string {
		return strings.Join(letters[:n-n/2], "") + "…" + strings.Join(letters[len(letters)-n/2:], "")
	}
	low, high := 0, len(letters)-1
	for low < high {
		if middle := (low + high + 1) / 2; fits(keep(middle)) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return keep(low)
}

// Fit is [Shorten] to a number of columns.
func Fit(s string, width int) string {
	return Shorten(s, func(s string) bool { return Width(s) <= width })
}

// Wrap breaks s into lines of at most width columns: at spaces, and inside a word
// only if it fills a line.
func Wrap(s string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(s) {
		if line != "" && Width(line)+1+Width(word) <= width {
			line += " " + word
			continue
		}
		if line != "" {
			lines, line = append(lines, line), ""
		}
		for _, letter := range graphemes(word) {
			if line != "" && Width(line+letter) > width {
				lines, line = append(lines, line), ""
			}
			line += letter
		}
	}
	return append(lines, line)
}

func graphemes(s string) []string {
	var letters []string
	for g := uniseg.NewGraphemes(s); g.Next(); {
		letters = append(letters, g.Str())
	}
	return letters
}

// SplitAfterAny cuts s after each of the marks, which are where a name may be broken over lines.
func SplitAfterAny(s, marks string) []string {
	var parts []string
	for {
		i := strings.IndexAny(s, marks)
		if i < 0 || i == len(s)-1 {
			return append(parts, s)
		}
		parts, s = append(parts, s[:i+1]), s[i+1:]
	}
}
