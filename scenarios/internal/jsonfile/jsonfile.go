// Package jsonfile writes JSON that reads well in a diff, and reads JSON with
// errors that a user can act on.
package jsonfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Write writes v indented down to depth; what lies deeper stays on its parent's line.
func Write[T any](w io.Writer, v T, depth int) error {
	out := &indenter{out: bufio.NewWriterSize(w, 64<<10), limit: depth}
	if err := json.NewEncoder(out).Encode(v); err != nil {
		return err
	}
	return out.out.Flush()
}

// An indenter spreads compact JSON over lines. Its writer holds any error until Flush.
type indenter struct {
	out             *bufio.Writer
	limit, depth    int
	quoted, escaped bool
	opened          bool // the last byte opened an object or array that is to be spread
}

func (in *indenter) Write(compact []byte) (int, error) {
	written := 0
	insert := func(at int, text string) {
		_, _ = in.out.Write(compact[written:at])
		_, _ = in.out.WriteString(text)
		written = at
	}
	newline := func(at int) {
		insert(at, "\n")
		for range in.depth {
			insert(at, "  ")
		}
	}
	for i, c := range compact {
		if in.quoted {
			in.quoted = in.escaped || c != '"'
			in.escaped = !in.escaped && c == '\\'
			continue
		}
		spread, first := in.depth <= in.limit, in.opened
		in.opened = false
		if c == '}' || c == ']' {
			if in.depth--; spread && !first {
				newline(i)
			}
			continue
		}
		if first {
			newline(i)
		}
		switch {
		case c == '"':
			in.quoted = true
		case c == '{' || c == '[':
			in.depth++
			in.opened = in.depth <= in.limit
		case c == ',' && spread:
			newline(i + 1)
		case c == ':' && spread:
			insert(i+1, " ")
		}
	}
	insert(len(compact), "")
	return len(compact), nil
}

// Text returns a file as UTF-8. PowerShell's ">" adds a byte-order mark, and may write UTF-16.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Read decodes one JSON value into v.
func Read[T any](text []byte, v *T) error {
	err := json.Unmarshal(text, v)
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("the file is empty")
	case errors.As(err, &syntax) && errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is truncated: it ends after %d bytes, in the middle of its JSON", len(text))
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: not JSON, as --format json writes it: %w", line(syntax.Offset), err)
	case errors.As(err, &mistyped) && mistyped.Field == "":
		return fmt.Errorf("not a result: it holds a JSON %s", mistyped.Value)
	case errors.As(err, &mistyped):
		return fmt.Errorf("%s cannot be a %s", mistyped.Field, mistyped.Value)
	}
	return err
}
