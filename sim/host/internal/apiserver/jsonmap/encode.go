package jsonmap

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// Encode gives the bytes that encoding/json would, several times faster.
func Encode(m Map) []byte { return new(Encoder).appendMap(nil, m) }

// An Encoder encodes one state of an object after another. It remembers the bytes of fieldsV1 maps, which are
// half of a typical object and seldom differ between states. It goes by identity, so they must never change.
type Encoder struct {
	known  map[unsafe.Pointer][]byte
	buffer []byte
}

const mostKnown = 8192

// Encode is like the function of that name.
func (e *Encoder) Encode(m Map) []byte {
	if e.known == nil || len(e.known) >= mostKnown {
		e.known = map[unsafe.Pointer][]byte{}
	}
	e.buffer = e.appendMap(e.buffer[:0], m)
	return slices.Clone(e.buffer)
}

func (e *Encoder) appendFields(out []byte, fields Map) []byte {
	identity := reflect.ValueOf(fields).UnsafePointer()
	if e.known[identity] == nil {
		e.known[identity] = Encode(fields)
	}
	return append(out, e.known[identity]...)
}

func (e *Encoder) appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return appendString(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case bool:
		return strconv.AppendBool(out, value)
	case Map:
		return e.appendMap(out, value)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = e.appendValue(out, item)
		}
		return append(out, ']')
	default:
		return appendSlowly(out, value)
	}
}

func (e *Encoder) appendMap(out []byte, m Map) []byte {
	keys := make([]string, 0, 16)
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendString(out, key), ':')
		value := m[key]
		if fields, ok := value.(Map); ok && key == "fieldsV1" && e.known != nil && m["fieldsType"] == "FieldsV1" {
			out = e.appendFields(out, fields)
		} else {
			out = e.appendValue(out, value)
		}
	}
	return append(out, '}')
}

func appendString(out []byte, s string) []byte {
	start := len(out)
	out = append(out, '"')
	for i := range len(s) {
		switch b := s[i]; {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b < ' ' || b > '~' || b == '<' || b == '>' || b == '&':
			return appendSlowly(out[:start], s)
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}

func appendSlowly(out []byte, value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // What was decoded from JSON can be encoded.
	}
	return append(out, encoded...)
}
