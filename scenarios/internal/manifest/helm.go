package manifest

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

// ErrTemplate is the cause of an error about a file that has yet to be rendered.
var ErrTemplate = errors.New(`this is a template; render it first, as with "helm template", and give the output`)

var (
	// bareAction matches a template's action that opens a line or stands in a value with no quotes.
	bareAction = lazy.Regexp(`(?m)^[ \t]*(?:- +)?(?:[\w./-]+: +[^\s"'#|>{]*)?\{[{%]`)
	// What "helm install --dry-run" and "helm get all" print before and after the manifests.
	helmOpening = lazy.Regexp(`(?ms)\A(?:[^\n]*\n){0,4}?NAME: [^\n]*\nLAST DEPLOYED: .*?^(?:HOOKS|MANIFEST):$`)
	helmHeading = lazy.Regexp(`(?m)^MANIFEST:$`)
	helmNotes   = lazy.Regexp(`(?ms)^NOTES:$.*?(?:\z|^---\n# Source: )`)
)

// withoutHelmProse blanks what Helm prints for people, and keeps the numbers of the lines.
func withoutHelmProse(data []byte) []byte {
	if !bytes.Contains(data, []byte("# Source: ")) { // Helm puts this above each manifest
		return data
	}
	blank := func(prose []byte) []byte {
		lines := bytes.Repeat([]byte("\n"), bytes.Count(prose, []byte("\n")))
		return append(lines, "--- # "...)
	}
	for _, prose := range []*regexp.Regexp{helmOpening(), helmHeading(), helmNotes()} {
		data = prose.ReplaceAllFunc(data, blank)
	}
	return data
}
