package jsonmap

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Encode gives the bytes that encoding/json would, several times faster.
func Encode(m Map) []byte { return appendValue(make([]byte, 0, 2048), m) }

func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return appendString(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case bool:
		return strconv.AppendBool(out, value)
	case Map:
		return appendMap(out, value)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, item)
		}
		return append(out, ']')
	default:
		return appendSlowly(out, value)
	}
}

func appendMap(out []byte, m Map) []byte {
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
		out = appendValue(out, m[key])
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
