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
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// Write writes v indented down to depth; what lies deeper stays on its parent's line.
// [json.Indent] has no such limit, and would give a line to each number of each run.
func Write[T any](w io.Writer, v T, depth int) error {
	compact, err := json.Marshal(v)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // it holds any error until Flush
	var level, written int
	// insert copies compact up to an offset, and adds white space.
	insert := func(offset int, space string) {
		_, _ = out.Write(compact[written:offset])
		_, _ = out.WriteString(space)
		written = offset
	}
	margin := "\n" + strings.Repeat("  ", depth)
	quoted := false
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			level++
			if level <= depth && compact[i+1] != '}' && compact[i+1] != ']' {
				insert(i+1, margin[:1+2*level])
			}
		case c == '}' || c == ']':
			level--
			if level < depth && compact[i-1] != '{' && compact[i-1] != '[' {
				insert(i, margin[:1+2*level])
			}
		case c == ',' && level <= depth:
			insert(i+1, margin[:1+2*level])
		case c == ':' && level <= depth:
			insert(i+1, " ")
		}
	}
	insert(len(compact), "\n")
	return out.Flush()
}

// FirstField returns whichever of fields comes first in a file's object, or "". It parses
// no further than that name, so the rest of the file may be missing.
func FirstField(data []byte, fields ...string) string {
	decoder := json.NewDecoder(bytes.NewReader(text.UTF8(data)))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return ""
	}
	for {
		token, err := decoder.Token()
		if name, _ := token.(string); slices.Contains(fields, name) {
			return name
		}
		if err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			return ""
		}
	}
}

// Read decodes a file that holds one JSON value into v.
func Read[T any](data []byte, v *T) error {
	data = text.UTF8(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the file is empty")
	}
	err := json.Unmarshal(data, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// Only a Decoder has a typed error for an early end.
		if errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF) {
			return fmt.Errorf("the file is truncated: it ends after %d bytes, in the middle of its JSON", len(data))
		}
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return fmt.Errorf("line %d: not JSON, as --format json writes it: %w", line, err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return fmt.Errorf("not a result: it holds a JSON %s", mistyped.Value)
		}
		return fmt.Errorf("%s cannot be a %s", mistyped.Field, mistyped.Value)
	}
	return err
}
