package document

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Flags is what the command line imposes on every variant.
type Flags struct {
	Layer
	Set Overrides
	// Registry tells which policies take the parameters that overrides name.
	Registry policies.Registry

	engine *tree.Node // nil to leave each variant its own
}

// ParseFlags reads the values of --preset, --policy and --set. Errors also
// name the file that they are for.
func ParseFlags(file, preset string, choices, sets []string) (Flags, error) {
	var flags Flags
	if preset != "" {
		value := &tree.Node{Place: flagPlace(file, "--preset", ""), Kind: tree.String, Text: preset}
		if err := read(value, &flags.Preset); err != nil {
			return flags, err
		}
	}
	for _, arg := range choices {
		key, value, err := cutFlag(file, "--policy", "POINT=NAME", arg)
		if err != nil {
			return flags, err
		}
		point, err := text.Choose("decision point", key, policies.Points())
		if err != nil {
			return flags, value.Wrap(err)
		}
		choice, err := readChoice(point, value)
		if err != nil {
			return flags, err
		}
		flags.Policies = append(flags.Policies.without(Choices{choice}), choice)
	}
	for _, arg := range sets {
		path, value, err := cutFlag(file, "--set", "KEY=VALUE", arg)
		if err != nil {
			return flags, err
		}
		flags.Add(Override{path, value})
	}
	return flags, nil
}

func flagPlace(file, flag, key string) tree.Place {
	return tree.Place{File: file, Key: strings.TrimSpace(flag + " " + key)}
}

func cutFlag(file, flag, form, arg string) (string, *tree.Node, error) {
	key, value, found := strings.Cut(arg, "=")
	key = strings.TrimSpace(key)
	if !found || key == "" {
		return "", nil, flagPlace(file, flag, "").Errorf("want %s; got %s", form, text.Quote(arg))
	}
	n, err := tree.ParseValue(flagPlace(file, flag, key), value)
	return key, n, err
}

// A SweepValue is one of the values of a --sweep.
type SweepValue struct {
	Override
	Text string // as it was typed
}

// ParseSweep reads "KEY=A,B,C".
func ParseSweep(file, arg string) ([]SweepValue, error) {
	key, list, found := strings.Cut(arg, "=")
	key = strings.TrimSpace(key)
	if !found || key == "" {
		return nil, flagPlace(file, "--sweep", "").Errorf("want KEY=A,B,C; got %s", text.Quote(arg))
	}
	place := flagPlace(file, "--sweep", key)
	parts := splitList(list)
	if len(parts) > MaxVariants {
		return nil, place.Errorf("%d values are more than the limit of %d", len(parts), MaxVariants)
	}
	var values []SweepValue
	for i, part := range parts {
		if part == "" {
			return nil, place.Errorf(`a value is empty; write "" to unset an input`)
		}
		if slices.Contains(parts[:i], part) {
			return nil, place.Errorf("%s is there twice", text.Quote(part))
		}
		n, err := tree.ParseValue(place, part)
		if err != nil {
			return nil, err
		}
		values = append(values, SweepValue{Override{key, n}, part})
	}
	return values, nil
}

// splitList splits at the commas that are outside quotes and brackets.
func splitList(list string) []string {
	var parts []string
	var quote rune
	start, depth := 0, 0
	for i, r := range list {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			parts = append(parts, strings.TrimSpace(list[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(list[start:]))
}

// impose makes --preset and --policy win at their points, in every layer.
func (f Flags) impose(v Variant) Variant {
	if f.Preset != "" {
		v.Layer = Layer{Preset: f.Preset}
		v.Operator, v.WMCO, v.Release = nil, nil, nil
	}
	v.Policies = append(v.Policies.without(f.Policies), f.Policies...)
	v.editLayers(func(l *Layer, points []policies.Point) {
		l.Policies = l.Policies.without(f.Policies)
		if l.Preset != "" { // which would undo the choices of the layer below
			l.Policies = append(l.Policies, f.Policies.At(points)...)
		}
	})
	return v
}

// editLayers calls edit for the layer of each version and release, with the points that it decides.
// It edits copies, since the layers may be shared with another variant.
func (v *Variant) editLayers(edit func(*Layer, []policies.Point)) {
	edited := func(layers Layers, points []policies.Point) Layers {
		layers = slices.Clone(layers)
		for i := range layers {
			edit(&layers[i].Layer, points)
		}
		return layers
	}
	v.Operator = edited(v.Operator, OperatorPoints)
	v.WMCO = edited(v.WMCO, WMCOPoints)
	v.Release = edited(v.Release, ReleasePoints)
}
