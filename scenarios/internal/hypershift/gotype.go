package hypershift

import (
	"fmt"

	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// goType reads the outline of an upstream Go type, written as a manifest with a word of
// scalarKinds for each value. A list shows one item, and a map the key "each".
func goType(outline string) *tree.Node {
	n, err := new(decoder).decode(outline)
	if err != nil {
		panic(err) // outlines are constants
	}
	return n
}

// scalarKinds lacks the word "unchecked", which takes any value.
var scalarKinds = map[string]tree.Kind{`"string"`: tree.String, `"int"`: tree.Integer, `"bool"`: tree.Bool}

// fits says why a value cannot be decoded into a [goType], or is nil.
// Only strict decoding minds a field that the type lacks.
func (d *decoder) fits(value, outline *tree.Node, path string) error {
	if value == nil || value.Kind == null {
		return nil
	}
	want := outline.Kind
	if want == tree.String {
		if want = scalarKinds[outline.Text]; want == "" {
			return nil
		}
	}
	if value.Kind != want {
		return fmt.Errorf("has a %s that is %s, and not %s", path, value.Kind, want)
	}
	for _, item := range value.Items {
		var err error
		switch field := outline.Get(item.Name); {
		case want == tree.Array:
			err = d.fits(item, outline.Items[0], path+"[]")
		case outline.Get("each") != nil:
			err = d.fits(item, outline.Get("each"), path+"[]")
		case field != nil:
			err = d.fits(item, field, path+"."+item.Name)
		case d.strict:
			err = fmt.Errorf("has in %s a field that its kind does not know", path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
