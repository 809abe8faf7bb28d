package manifest

import (
	"bytes"
	"iter"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

// alias matches what may be a YAML alias.
var alias = lazy.Regexp(`(?m)(?:[:-] +|[\[,] *)\*[\w-]+ *(?:[,\]}#]|$)`)

// pieces cuts YAML into documents, and a List into its items, each after the number of lines before it.
//
// No YAML library streams less than a document, and a fleet's List is one document that would
// take gigabytes to hold. kubectl starts each item with "- " at the margin, so cutting needs no parser.
func pieces(data []byte) iter.Seq2[int, []byte] {
	// An alias can name an anchor in another item, so its List stays whole if it may.
	keepWhole := len(data) <= MaxPiece && bytes.Contains(data, []byte("*")) && alias().Match(data)
	return func(yield func(int, []byte) bool) {
		var document []byte // so far, with empty items of as many lines in place of those cut out
		var line, documentLine int
		inItems := false
		for block := range blocks(data) {
			lines := bytes.Count(block, []byte("\n"))
			first, _, _ := bytes.Cut(block, []byte("\n"))
			isItem := inItems && (string(first) == "-" || bytes.HasPrefix(first, []byte("- ")))
			switch {
			case isItem:
				if !yield(line, block) {
					return
				}
				block = append([]byte("- []"), bytes.Repeat([]byte("\n"), lines)...)
			case bytes.HasPrefix(first, []byte("---")) && !bytes.HasPrefix(document, []byte("%")): // as in %YAML
				if !yield(documentLine, document) {
					return
				}
				document, documentLine = document[:0], line
			}
			document = append(document, block...)
			line += lines
			inItems = isItem || !keepWhole && string(bytes.TrimSpace(first)) == "items:"
		}
		yield(documentLine, document)
	}
}

// blocks yields each line that starts at the margin, with the indented lines and comments below it.
func blocks(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var start, end int
		for line := range bytes.Lines(data) {
			if !bytes.ContainsAny(line[:1], " \t\n#") {
				if !yield(data[start:end]) {
					return
				}
				start = end
			}
			end += len(line)
		}
		yield(data[start:])
	}
}
