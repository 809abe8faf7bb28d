// Package abridge shortens the Markdown of a report to a number of bytes, and says where it did.
//
// It reads only what package reports writes: blocks between blank lines, in which a user's text never
// starts a line unescaped. It cuts between lines and between blocks, so what remains is valid Markdown.
package abridge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
)

const (
	// leastBlock is room for a table of a few dozen rows. Below that, it is better to give up the end.
	leastBlock = 4000
	// endingRoom is kept for closing what is open, and for saying that the end is left out.
	endingRoom = 200
)

// A block is the lines of one paragraph, heading, list, table or piece of code.
type block []string

// Fit returns markdown in at most room bytes, and whether it had to leave anything out. It
// shortens the longest tables and lists first, and drops blocks from the end if that is not enough.
func Fit(markdown string, room int) (fitted string, abridged bool) {
	if len(markdown) <= room {
		return markdown, false
	}
	blocks := split(markdown)
	for limit := room; ; limit = limit * 7 / 8 {
		var parts []string
		for _, b := range blocks {
			parts = append(parts, b.within(limit))
		}
		if fitted = strings.Join(parts, ""); len(fitted) <= room {
			return fitted, true
		}
		if limit <= leastBlock {
			return dropEnd(parts, room), true
		}
	}
}

func split(markdown string) (blocks []block) {
	var open block
	var fence string // the line that will close the code, while inside some
	for line := range strings.Lines(markdown + "\n") {
		switch {
		case fence == "" && line == "\n":
			if open != nil {
				blocks, open = append(blocks, open), nil
			}
			continue
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))] + "\n"
		case line == fence:
			fence = ""
		}
		open = append(open, line)
	}
	if open != nil {
		blocks = append(blocks, open)
	}
	return blocks
}

// within returns the block and its blank line, cut to about limit bytes.
func (b block) within(limit int) string {
	var kept, size int
	for kept < len(b) && size+len(b[kept]) <= limit {
		size += len(b[kept])
		kept++
	}
	const tableHeader = 2
	start := strings.Join(b[:kept], "") + "\n"
	switch {
	case kept == len(b):
		return start
	case strings.HasPrefix(b[0], "|") && kept > tableHeader:
		return start + leftOut(human.Plural(len(b)-kept, "more row"))
	case strings.HasPrefix(b[0], "- ") && kept > 0:
		return start + leftOut(human.Plural(len(b)-kept, "more item"))
	}
	return leftOut("a passage that is too long")
}

func leftOut(what string) string { return fmt.Sprintf("*Left out: %s.*\n\n", what) }

func dropEnd(parts []string, room int) string {
	var kept, size int
	for size+len(parts[kept]) <= room-endingRoom { // they do not all fit
		size += len(parts[kept])
		kept++
	}
	// A scenario goes whole, unless it is the first. No heading is left with nothing under it.
	isScenario := func(part string) bool { return strings.HasPrefix(part, "### ") }
	if first := slices.IndexFunc(parts, isScenario); first >= 0 {
		for i := kept; i > first; i-- {
			if isScenario(parts[i]) {
				kept = i
				break
			}
		}
	}
	for kept > 0 && strings.HasPrefix(parts[kept-1], "#") {
		kept--
	}
	fitted := strings.Join(parts[:kept], "")
	fitted += strings.Repeat("</details>\n\n", strings.Count(fitted, "<details>")-strings.Count(fitted, "</details>"))

	var rest []string
	if !isScenario(parts[kept]) {
		rest = append(rest, "the rest of this section")
	}
	if scenarios := len(slices.DeleteFunc(parts[kept:], func(part string) bool { return !isScenario(part) })); scenarios > 0 {
		rest = append(rest, "the details of "+human.Plural(scenarios, "more scenario"))
	}
	return fitted + leftOut(strings.Join(rest, ", and "))
}
