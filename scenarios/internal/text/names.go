package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Fold drops what varies between spellings of one name: case, spaces, "-" and "_", and
// Unicode's compatibility forms, such as full-width letters.
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(s))
}

// Choose returns the name that s is a spelling of, such as "in-place" for "InPlace".
func Choose[S ~string](what, s string, names []S) (S, error) {
	if slices.Contains(names, S(s)) {
		return S(s), nil
	}
	folded := Fold(s)
	for _, name := range names {
		if Fold(string(name)) == folded {
			return name, nil
		}
	}
	return "", Unknown(what, s, names)
}

// Nearest returns the name that s is most likely a slip for, or "".
func Nearest[S ~string](s string, names []S) S {
	const longest = 100 // the distance takes quadratic time
	s = Fold(s)
	if s == "" || len(s) > longest {
		return ""
	}
	var best S
	tolerated := max(2, len(s)/3) // edits
	least := tolerated + 1
	for _, name := range names {
		folded := Fold(string(name))
		distance := levenshtein.ComputeDistance(s, folded)
		if distance >= min(len(s), len(folded)) {
			distance = longest // nothing in common
		}
		if len(s) >= 4 && len(folded) >= 4 && (strings.Contains(folded, s) || strings.Contains(s, folded)) {
			distance = min(distance, tolerated) // part of a name, such as "surge" for "max_surge"
		}
		if distance < least {
			best, least = name, distance
		}
	}
	return best
}

// Unknown is the error for a name that is not among names. It suggests the
// nearest, or else lists them if they are few.
func Unknown[S ~string](what, s string, names []S) error {
	const most = 32
	message := fmt.Sprintf("unknown %s %s", what, Quote(s))
	if nearest := Nearest(s, names); nearest != "" {
		return fmt.Errorf("%s; did you mean %q?", message, nearest)
	}
	if len(names) == 0 || len(names) > most {
		return fmt.Errorf("%s", message)
	}
	return fmt.Errorf("%s; choose from %s", message, Join(names))
}

// Join lists names, separated by commas.
func Join[S ~string](names []S) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = string(name)
	}
	return strings.Join(parts, ", ")
}

// Quote quotes s for a message, and shortens it if it is long.
func Quote(s string) string {
	const longest = 80
	if len(s) > longest {
		s = strings.ToValidUTF8(s[:longest], "") + "..."
	}
	return fmt.Sprintf("%q", s)
}

// Count returns n and its noun, as in "1 pool" and "2 pools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number puts a comma between each three digits.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > strings.Count(digits, "-"); i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
