package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// splitParameters separates the overrides of the form "policies.POINT.PARAMETER",
// which edit a variant, from those that edit the world.
func (o Overrides) splitParameters() (world, parameters Overrides) {
	for _, override := range o {
		if section, _, _ := strings.Cut(override.Path, "."); section == "policies" {
			parameters = append(parameters, override)
		} else {
			world = append(world, override)
		}
	}
	return world, parameters
}

// choosePolicies applies to a variant's layers its own overrides, then --preset and --policy, then --set.
func (d *Document) choosePolicies(v Variant, flags Flags) (Variant, error) {
	_, own := v.Override.splitParameters()
	for _, o := range own {
		edit, err := o.parameterEdit(flags.Registry, v)
		if err != nil {
			return v, err
		}
		if err := edit.apply(&v); err != nil {
			return v, err
		}
	}
	v = flags.impose(v)

	// A flag is for the whole file, whose variants may well compare a policy with one that lacks the parameter.
	_, set := flags.Set.splitParameters()
	for _, o := range set {
		all := []Variant{v}
		for _, other := range d.Variants {
			all = append(all, flags.impose(other))
		}
		edit, err := o.parameterEdit(flags.Registry, all...)
		if err != nil {
			return v, err
		}
		if !slices.Contains(edit.takenBy(v), edit.name) {
			unused := o.value.Errorf("no policy of variant %q takes it, so it changes nothing there", v.Name)
			v.warnings = append(slices.Clip(v.warnings), unused.Error())
		}
		if err := edit.apply(&v); err != nil {
			return v, err
		}
	}
	return v, nil
}

// A parameterEdit gives one parameter a value, in every layer whose policy at the point takes it.
type parameterEdit struct {
	Override
	registry policies.Registry
	point    policies.Point
	name     string
}

// parameterEdit reads the override's path, which must name a parameter that one of the variants takes.
func (o Override) parameterEdit(registry policies.Registry, variants ...Variant) (parameterEdit, error) {
	parts := strings.Split(o.Path, ".")
	if len(parts) != 3 || parts[2] == "use" {
		return parameterEdit{}, o.value.Errorf("want policies.POINT.PARAMETER; --policy chooses the policy itself")
	}
	point, err := text.Choose("decision point", parts[1], policies.Points())
	if err != nil {
		return parameterEdit{}, o.value.Wrap(err)
	}
	edit := parameterEdit{Override: o, registry: registry, point: point, name: parts[2]}
	var taken []string
	for _, v := range variants {
		for _, choice := range edit.choicesIn(v) {
			if _, err := choice.policy(registry); err != nil {
				return edit, err // a slip in the policy's name, and not in the parameter's
			}
		}
		taken = append(taken, edit.takenBy(v)...)
	}
	if slices.Contains(taken, edit.name) {
		return edit, nil
	}
	for _, p := range registry.Policies(point) {
		if indexOfParameter(p.Parameters, edit.name) >= 0 {
			return edit, o.value.Errorf("it is a parameter of %s = %q, which is not chosen", point, p.Name)
		}
	}
	slices.Sort(taken)
	return edit, o.value.Wrap(text.Unknown(string(point)+" parameter", edit.name, slices.Compact(taken)))
}

// eachChoice calls visit for each layer that chooses a policy at the point, by name or through a preset.
// The layers are v's own copies.
func (e parameterEdit) eachChoice(v *Variant, visit func(*Layer, Choice)) {
	inLayer := func(l *Layer, preset policies.Preset) {
		if i := l.Policies.index(e.point); i >= 0 {
			visit(l, l.Policies[i])
			return
		}
		// Where a preset's policy depends on the release, no single choice can stand for it.
		if names := preset.Names(e.point); preset != "" && len(names) == 1 {
			visit(l, Choice{Point: e.point, Name: names[0], origin: e.value})
		}
	}
	inLayer(&v.Layer, cmp.Or(v.Preset, policies.Upstream))
	v.editLayers(func(l *Layer, points []policies.Point) {
		if slices.Contains(points, e.point) {
			inLayer(l, l.Preset)
		}
	})
}

func (e parameterEdit) choicesIn(v Variant) Choices {
	var choices Choices
	e.eachChoice(&v, func(_ *Layer, choice Choice) { choices = append(choices, choice) })
	return choices
}

// parameters returns those of a choice's policy. A policy that does not exist has none.
func (e parameterEdit) parameters(choice Choice) []policies.Parameter {
	p, err := choice.policy(e.registry)
	if err != nil {
		return nil
	}
	return parametersOf(p)
}

// takenBy names the parameters of all of a variant's policies at the point.
func (e parameterEdit) takenBy(v Variant) []string {
	var names []string
	for _, choice := range e.choicesIn(v) {
		names = append(names, parameterNames(e.parameters(choice))...)
	}
	return names
}

func (e parameterEdit) apply(v *Variant) error {
	var failed error
	e.eachChoice(v, func(l *Layer, choice Choice) {
		declared := e.parameters(choice)
		i := indexOfParameter(declared, e.name)
		if i < 0 || failed != nil {
			return
		}
		// A flag's value is a string. A scenario that is written from this one should have its real type.
		typed, err := decodeParameter(declared[i], e.value, &policies.Params{})
		if err != nil {
			failed = err
			return
		}
		failed = choice.put(e.name, typed)
		l.Policies = append(l.Policies.without(Choices{choice}), choice)
	})
	return failed
}
