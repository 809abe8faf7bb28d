package document

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// Matches reports whether a selector's glob takes a name. No glob takes all, and a bad one none.
func Matches(glob, name string) bool {
	ok, _ := path.Match(glob, name)
	return ok || glob == ""
}

// literalPrefix returns what every name that a glob takes begins with.
func literalPrefix(glob string) string { return glob[:strings.IndexAny(glob+"*", `*?[\`)] }

// sortedNames finds the names that globs take, without trying those that begin otherwise.
type sortedNames []string

// matching yields the names that all the globs take.
func (s sortedNames) matching(globs ...string) iter.Seq[string] {
	var prefix string
	for _, glob := range globs {
		if own := literalPrefix(glob); len(own) > len(prefix) {
			prefix = own
		}
	}
	return func(yield func(string) bool) {
		first, _ := slices.BinarySearch(s, prefix)
		for _, name := range s[first:] {
			if !strings.HasPrefix(name, prefix) {
				return
			}
			if !slices.ContainsFunc(globs, func(glob string) bool { return !Matches(glob, name) }) && !yield(name) {
				return
			}
		}
	}
}

// has reports whether a glob takes some name.
func (s sortedNames) has(glob string) bool {
	for range s.matching(glob) {
		return true
	}
	return false
}
