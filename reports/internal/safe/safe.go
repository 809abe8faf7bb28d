// Package safe keeps a user's text from being read as anything but text, in each
// medium that a report is written to. HTML and XML have the standard library for that.
package safe

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out, as Go would, whatever could move a cursor, reorder text or
// break an XML parser. Every other function here starts from it.
func Line(s string) string {
	if !hasUnsafe(s) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case unsafe(r):
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			b.WriteRune(r)
		}
		i += size
	}
	return b.String()
}

// Lines is [Line] for text that keeps its line breaks and tabs.
func Lines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Line(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func hasUnsafe(s string) bool { return !utf8.ValidString(s) || strings.ContainsFunc(s, unsafe) }

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// Markdown returns s as inline text that is also safe in a table cell. It breaks up
// what GitHub would turn into a link or a mention, too.
func Markdown(s string) string {
	s = Line(s)
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '>':
			b.WriteString("&gt;")
		case r == '&':
			b.WriteString("&amp;")
		case r == '@':
			b.WriteString("@&#8203;")
		case r == ':' && strings.HasPrefix(s[i:], "://"), r == '.' && strings.HasSuffix(strings.ToLower(s[:i]), "www"):
			b.WriteString("&#8203;" + string(r))
		case r == '_' && insideWord(s, i): // emphasis cannot start here, and metric names stay readable
			b.WriteRune(r)
		case strings.ContainsRune("\\`*_[]|~#$!", r), startsList(s, i):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func insideWord(s string, i int) bool {
	return i > 0 && i < len(s)-1 && alphanumeric(rune(s[i-1])) && alphanumeric(rune(s[i+1]))
}

// startsList reports whether s[i] would open a list or a rule if s began a line.
func startsList(s string, i int) bool {
	rest := s[i+1:]
	spaced := rest == "" || rest[0] == ' '
	switch s[i] {
	case '-', '+', '=':
		return strings.TrimSpace(s[:i]) == "" && (spaced || rest[0] == s[i])
	case '.', ')':
		return i > 0 && spaced && strings.Trim(s[:i], " 0123456789") == ""
	}
	return false
}

// Fence returns s as a Markdown code block that nothing in s can close.
func Fence(language, s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(Lines(s), "\n") + "\n" + fence + "\n"
}

// Cell returns s as a CSV field that no spreadsheet takes for a formula.
func Cell(s string) string {
	s = Line(s)
	if rest := strings.TrimSpace(s); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
		return "'" + s
	}
	return s
}

// Word returns s as one word of a POSIX shell command, on one line.
func Word(s string) string {
	special := func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("-_./:,+%@=", r) }
	switch {
	case s != "" && s[0] != '=' && !strings.ContainsFunc(s, special): // zsh expands a leading "="
		return s
	case !hasUnsafe(s):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '!' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

// Command joins words into a shell command.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Word(word)
	}
	return strings.Join(quoted, " ")
}

// Slug returns a short part of a file name that every file system accepts. It may be
// empty, and different names may share one.
func Slug(s string) string {
	const longest = 48
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !alphanumeric(r) })
	slug := strings.Join(words, "-")
	return strings.TrimRight(slug[:min(len(slug), longest)], "-")
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
