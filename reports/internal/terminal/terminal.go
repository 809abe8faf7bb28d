// Package terminal lays text out in a terminal's columns. All text that passes
// through it is made safe, so the only escape sequences are its own colours.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
)

// A Style is how text is set off when there is colour.
type Style string

// The styles.
const (
	Plain Style = ""
	Bold  Style = "1"
	Faint Style = "2"
	Bad   Style = "31"
	Good  Style = "32"
	Wary  Style = "33"
	Typed Style = "36"
)

// A Text is words in one style.
type Text struct {
	Words string
	Style Style
}

// A Page writes lines of at most Width columns.
type Page struct {
	Width  int
	colour bool
	out    *bufio.Writer // keeps its first error
}

// New returns a page. A width of zero means 80.
func New(w io.Writer, width int, colour bool) *Page {
	if width <= 0 {
		width = 80
	}
	return &Page{Width: max(width, 50), colour: colour, out: bufio.NewWriter(w)}
}

// Flush ends the page, and returns the first error in writing it.
func (p *Page) Flush() error { return p.out.Flush() }

// Line writes texts side by side, however wide they are.
func (p *Page) Line(texts ...Text) {
	var line strings.Builder
	for _, t := range texts {
		if words := safe.Line(t.Words); p.colour && t.Style != Plain && strings.TrimSpace(words) != "" {
			line.WriteString("\x1b[" + string(t.Style) + "m" + words + "\x1b[0m")
		} else {
			line.WriteString(words)
		}
	}
	fmt.Fprintln(p.out, strings.TrimRight(line.String(), " "))
}

// Paragraph wraps text to the right of a lead, which only its first line has.
func (p *Page) Paragraph(text Text, lead ...Text) {
	var indent int
	for _, t := range lead {
		indent += human.Width(safe.Line(t.Words))
	}
	for _, line := range human.Wrap(safe.Line(text.Words), p.Width-indent) {
		p.Line(append(lead[:len(lead):len(lead)], Text{line, text.Style})...)
		lead = []Text{Indent(indent)}
	}
}

// Indent returns so many spaces.
func Indent(columns int) Text { return Text{Words: strings.Repeat(" ", columns)} }

// Command writes a command that can be pasted into a shell. One that is too wide
// continues after a backslash, which never parts a flag from its value.
func (p *Page) Command(indent int, words []string) {
	var parts []string
	for i, word := range words {
		if i > 0 && strings.HasPrefix(words[i-1], "--") && !strings.HasPrefix(word, "--") {
			parts[len(parts)-1] += " " + safe.Word(word)
		} else {
			parts = append(parts, safe.Word(word))
		}
	}
	line, margin := parts[0], indent
	for i, part := range parts[1:] {
		room := p.Width - margin - len(` \`)
		if i == len(parts)-2 {
			room = p.Width - margin
		}
		if i > 0 && human.Width(line+" "+part) > room {
			p.Line(Indent(margin), Text{line + ` \`, Typed})
			line, margin = part, indent+2
		} else {
			line += " " + part
		}
	}
	p.Line(Indent(margin), Text{line, Typed})
}
