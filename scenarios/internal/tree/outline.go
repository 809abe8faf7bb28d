package tree

import (
	"strconv"
	"strings"
)

// MaxDepth is how deep tables and arrays may be nested.
const MaxDepth = 32

// A mark says where a value begins. The TOML library does not, for the
// elements of an array of tables.
type mark struct {
	line, offset int
	text         string // of a value without quotes
	keys         map[string]*mark
	items        []*mark
}

func (m *mark) key(name string) *mark {
	if child := m.keys[name]; child != nil {
		return child
	}
	return &mark{}
}

func (m *mark) item(i int) *mark {
	if i < len(m.items) {
		return m.items[i]
	}
	return &mark{}
}

// A scanner finds the marks of valid TOML. On anything else it only promises to end.
type scanner struct {
	source       string
	offset, line int
	tooDeep      int
}

// outline returns the marks of a document, and the line, if any, at which it
// passes [MaxDepth]. It runs first, because the library recurses without a bound.
func outline(source string) (root *mark, tooDeep int) {
	s := &scanner{source: source, line: 1}
	root = &mark{}
	table := root
	for s.more() {
		if !s.take("[") {
			s.entry(table, 0)
			continue
		}
		list := s.take("[")
		table, _ = s.path(root, 0, list)
		if list {
			table.items = append(table.items, s.here())
			table = table.items[len(table.items)-1]
			s.take("]")
		}
		s.take("]")
	}
	return root, s.tooDeep
}

func (s *scanner) here() *mark { return &mark{line: s.line, offset: s.offset} }

func (s *scanner) advance(n int) string {
	passed := s.source[s.offset:min(s.offset+n, len(s.source))]
	s.offset += len(passed)
	s.line += strings.Count(passed, "\n")
	return passed
}

// until advances by at least one byte, and up to one of stops.
func (s *scanner) until(stops string) string {
	rest := s.source[min(s.offset+1, len(s.source)):]
	if i := strings.IndexAny(rest, stops); i >= 0 {
		return s.advance(i + 1)
	}
	return s.advance(len(rest) + 1)
}

// more skips space and comments, and reports whether anything is left.
func (s *scanner) more() bool {
	for s.offset < len(s.source) && s.tooDeep == 0 {
		switch s.source[s.offset] {
		case ' ', '\t', '\n':
			s.advance(1)
		case '#':
			s.until("\n")
		default:
			return true
		}
	}
	return false
}

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.source[s.offset:], prefix) }

func (s *scanner) take(token string) bool { return s.more() && s.at(token) && s.advance(1) != "" }

func (s *scanner) deeper(depth int) int {
	if depth >= MaxDepth && s.tooDeep == 0 {
		s.tooDeep = s.line
	}
	return depth + 1
}

func (s *scanner) entry(table *mark, depth int) {
	if m, depth := s.path(table, depth, false); s.take("=") {
		s.value(m, depth)
	}
}

// path reads a dotted key. Each array of tables on the way stands for its last
// element, except for the one that a list's header is about to add to.
func (s *scanner) path(m *mark, depth int, list bool) (*mark, int) {
	for dotted := true; dotted && s.more(); {
		depth = s.deeper(depth)
		found, name := s.here(), s.name()
		if m.keys == nil {
			m.keys = map[string]*mark{}
		}
		if m.keys[name] == nil {
			m.keys[name] = found
		}
		m, dotted = m.keys[name], s.take(".")
		if len(m.items) > 0 && (dotted || !list) {
			m = m.items[len(m.items)-1]
		}
	}
	return m, depth
}

func (s *scanner) name() string {
	if !s.at(`"`) && !s.at("'") {
		return s.until(" \t\n.=]},#")
	}
	quoted := s.quoted()
	if name, err := strconv.Unquote(quoted); err == nil && quoted[0] == '"' {
		return name
	}
	return strings.Trim(quoted, quoted[:1])
}

func (s *scanner) quoted() string {
	start, quote := s.offset, s.source[s.offset:s.offset+1]
	closing := quote
	if triple := strings.Repeat(quote, 3); s.at(triple) {
		closing = triple
	}
	for s.advance(len(closing)); s.offset < len(s.source) && !s.at(closing); s.advance(1) {
		if quote == `"` && s.at(`\`) {
			s.advance(1)
		}
	}
	s.advance(len(closing))
	for len(closing) == 3 && s.at(quote) { // such a string may end in quotes of its own
		s.advance(1)
	}
	return s.source[start:s.offset]
}

func (s *scanner) value(m *mark, depth int) {
	switch {
	case !s.more():
	case s.at(`"`) || s.at("'"):
		s.quoted()
	case s.take("["):
		for depth = s.deeper(depth); s.more() && !s.take("]"); s.take(",") {
			m.items = append(m.items, s.here())
			s.value(m.items[len(m.items)-1], depth)
		}
	case s.take("{"):
		for ; s.more() && !s.take("}"); s.take(",") {
			s.entry(m, depth)
		}
	default:
		m.text = strings.TrimSpace(s.until("\n,]}#"))
	}
}
