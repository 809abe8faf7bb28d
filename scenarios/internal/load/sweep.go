package load

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A combination is a variant of the file, and one value of each swept key.
type combination struct {
	base   string
	values []document.SweepValue
}

func (c combination) name() string {
	name := c.base
	for _, v := range c.values {
		name += " " + v.Path + "=" + v.Text
	}
	return name
}

// sweep returns the wanted combinations. The last key varies fastest.
func sweep(file string, variants []string, options Options) ([]combination, error) {
	if len(variants) > document.MaxVariants {
		return nil, fmt.Errorf("%s: %d variants are more than the limit of %d",
			file, len(variants), document.MaxVariants)
	}
	var all []combination
	for _, base := range variants {
		all = append(all, combination{base: base})
	}
	var swept []string
	for _, arg := range options.Sweeps {
		values, err := document.ParseSweep(file, arg)
		if err != nil {
			return nil, err
		}
		if slices.Contains(swept, values[0].Path) {
			return nil, fmt.Errorf("%s: --sweep %s: the key is swept twice", file, values[0].Path)
		}
		swept = append(swept, values[0].Path)
		if n := len(all) * len(values); n > document.MaxVariants {
			return nil, fmt.Errorf("%s: --sweep: %d combinations of variants and values are more than the limit of %d",
				file, n, document.MaxVariants)
		}
		var product []combination
		for _, c := range all {
			for _, value := range values {
				product = append(product, combination{c.base, append(slices.Clip(c.values), value)})
			}
		}
		all = product
	}
	return slices.DeleteFunc(all, func(c combination) bool {
		wanted := options.Variants
		return len(wanted) > 0 && !slices.Contains(wanted, c.base) && !slices.Contains(wanted, c.name())
	}), nil
}

func (c combination) compile(
	doc *document.Document, flags document.Flags,
) (result.Variant, *document.Compiled, error) {
	v := result.Variant{Name: c.name(), Base: c.base}
	for _, value := range c.values {
		flags.Add(value.Override)
		v.Sweep = append(v.Sweep, result.SweepPoint{Key: value.Path, Value: value.Text})
	}
	resolved, err := doc.Resolve(c.base, flags)
	if err != nil {
		return v, nil, err
	}
	out, err := resolved.Compile(flags.Registry)
	if err != nil {
		return v, nil, err
	}
	v.World, v.Model = out.World, out.Model
	v.Policies = out.Policies
	v.Seeds = out.Seeds
	private.Set(&v, Origin{Document: resolved, Registry: flags.Registry, Written: doc, Flags: flags, Compiled: *out})
	return v, out, nil
}
