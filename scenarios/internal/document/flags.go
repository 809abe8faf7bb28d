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
}

// ParseFlags reads the values of --preset, --policy and --set. Errors also
// name the file that they are for.
func ParseFlags(file, preset string, choices, sets []string) (Flags, error) {
	var flags Flags
	if preset != "" {
		if err := read(&tree.Node{Place: flagPlace(file, "--preset", ""), Kind: tree.String, Text: preset}, &flags.Preset); err != nil {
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
		flags.Set = append(flags.Set, Override{path, value})
	}
	return flags, nil
}

func flagPlace(file, flag, key string) tree.Place {
	return tree.Place{File: file, Key: strings.TrimSpace(flag + " " + key)}
}

func cutFlag(file, flag, form, arg string) (string, *tree.Node, error) {
	key, value, found := strings.Cut(arg, "=")
	if key = strings.TrimSpace(key); !found || key == "" {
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
	if key = strings.TrimSpace(key); !found || key == "" {
		return nil, flagPlace(file, "--sweep", "").Errorf("want KEY=A,B,C; got %s", text.Quote(arg))
	}
	place, parts := flagPlace(file, "--sweep", key), splitList(list)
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
			parts, start = append(parts, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(list[start:]))
}

func (c Choices) without(others Choices) Choices {
	return slices.DeleteFunc(slices.Clone(c), func(choice Choice) bool {
		return slices.ContainsFunc(others, func(other Choice) bool { return other.Point == choice.Point })
	})
}

// impose makes the flags win at their points, in every layer.
func (f Flags) impose(v Variant) Variant {
	if f.Preset != "" {
		v.Layer, v.Operator, v.WMCO, v.Release = Layer{Preset: f.Preset}, nil, nil, nil
	}
	if len(f.Policies) == 0 {
		return v
	}
	v.Policies = append(v.Policies.without(f.Policies), f.Policies...)
	v.Operator = f.imposeOn(v.Operator, OperatorPoints)
	v.WMCO = f.imposeOn(v.WMCO, WMCOPoints)
	v.Release = f.imposeOn(v.Release, ReleasePoints)
	return v
}

func (f Flags) imposeOn(layers Layers, points []policies.Point) Layers {
	layers = slices.Clone(layers)
	for i := range layers {
		l := &layers[i]
		l.Policies = l.Policies.without(f.Policies)
		for _, choice := range f.Policies {
			if l.Preset != "" && slices.Contains(points, choice.Point) { // or else the preset would undo it
				l.Policies = append(l.Policies, choice)
			}
		}
	}
	return layers
}
