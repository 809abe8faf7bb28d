package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A jsonReader builds nodes from the library's tokens. Unmarshal would lose the lines, and
// hold a whole List at once.
type jsonReader struct {
	*json.Decoder
	data    []byte
	at      tree.Place // of the last token
	counted int64      // the offset up to which lines are counted
	start   int64      // of the object being read
	nulls   bool       // keys whose value is null are kept
	visit   func(*tree.Node)
}

// readJSON reads any number of values, as ">>" leaves them.
func readJSON(file string, data []byte, nulls bool, visit func(*tree.Node)) error {
	r := &jsonReader{data: data, at: tree.Place{File: file, Line: 1}, nulls: nulls, visit: visit}
	r.Decoder = json.NewDecoder(bytes.NewReader(data))
	r.UseNumber()
	for len(bytes.TrimSpace(data[r.InputOffset():])) > 0 {
		r.start = r.InputOffset()
		n, err := r.value(0, true)
		if err == nil && n != nil {
			err = emit(n, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.Token()
	offset := r.InputOffset()
	r.at.Line += bytes.Count(r.data[r.counted:offset], []byte("\n"))
	r.counted = offset
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, r.at.Errorf("the JSON ends early, so the dump seems cut short")
	case err != nil:
		return nil, r.at.Errorf("not valid JSON: %w", err)
	case offset-r.start > MaxPiece:
		return nil, r.at.Errorf("an object is larger than the limit of %d MiB", MaxPiece>>20)
	}
	return token, nil
}

// value reads one value, which is nil for null. If it is an array of objects,
// they are visited as they come, and not kept.
func (r *jsonReader) value(depth int, objects bool) (*tree.Node, error) {
	token, err := r.token()
	if err != nil || token == nil {
		return nil, err
	}
	n := &tree.Node{Place: r.at, Kind: tree.String}
	switch {
	case depth > MaxDepth:
		return nil, tooDeep(r.at)
	case token == json.Delim('['):
		n.Kind = tree.Array
		return n, r.array(n, depth, objects)
	case token == json.Delim('{'):
		n.Kind = tree.Table
		return n, r.object(n, depth)
	}
	n.Text = fmt.Sprint(token)
	_, n.Quoted = token.(string)
	return n, nil
}

func (r *jsonReader) array(n *tree.Node, depth int, objects bool) error {
	for r.More() {
		item, err := r.value(depth+1, false)
		switch {
		case err != nil:
			return err
		case item == nil:
		case objects:
			if err := emit(item, r.visit); err != nil {
				return err
			}
			r.start = r.InputOffset()
		default:
			n.Items = append(n.Items, item)
		}
	}
	_, err := r.token()
	return err
}

func (r *jsonReader) object(n *tree.Node, depth int) error {
	for r.More() {
		key, err := r.token()
		if err != nil {
			return err
		}
		item, err := r.value(depth+1, depth == 0 && key == "items")
		if err != nil {
			return err
		}
		if item == nil && r.nulls {
			item = &tree.Node{Place: r.at, Kind: tree.Null}
		}
		if item != nil {
			item.Name = fmt.Sprint(key)
			n.Items = append(n.Items, item)
		}
	}
	if _, err := r.token(); err != nil {
		return err
	}
	return sortKeys(n)
}
