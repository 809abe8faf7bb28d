// Package lazy puts off building what only the import of a dump needs. A short run has almost
// no live memory of its own, so whatever a package builds at start-up is most of what each collection visits.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles an expression when it is first called.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
