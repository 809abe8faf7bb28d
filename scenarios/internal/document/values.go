package document

import (
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
	"github.com/rollsim/rollsim/sim"
)

// Values holds the values of inputs, in the order in which they are written.
type Values []spec.Value

// Get returns the value of an input, or "".
func (v Values) Get(name string) string {
	for _, value := range v {
		if value.Name == name {
			return value.Value
		}
	}
	return ""
}

func (v Values) all(yield func(name, value string) bool) {
	for _, value := range v {
		if !yield(value.Name, value.Value) {
			return
		}
	}
}

// With returns a copy in which an input has this value.
func (v Values) With(name, value string) Values {
	v = slices.Clone(v)
	if i := slices.IndexFunc(v, func(old spec.Value) bool { return old.Name == name }); i >= 0 {
		v[i].Value = value
		return v
	}
	return append(v, spec.Value{Name: name, Value: value})
}

func (v *Values) read(n *tree.Node) error {
	items, err := entries(n, `{ config = "b" }`)
	if len(items) > MaxInputs {
		return n.Errorf("more than the limit of %d inputs", MaxInputs)
	}
	for _, item := range items {
		value, err := readValue(item)
		if err != nil {
			return err
		}
		*v = append(*v, spec.Value{Name: item.Name, Value: value})
	}
	return err
}

// readValues and writeValues serve the model's own lists of values.
func readValues(n *tree.Node, _ tag) ([]spec.Value, error) {
	var values Values
	err := values.read(n)
	return values, err
}

func writeValues(values []spec.Value) *tree.Node { return Values(values).write() }

func readValue(n *tree.Node) (string, error) {
	on, err := readBool(n, nil)
	switch {
	case err == nil && on:
		return "true", nil
	case err == nil:
		return "", nil
	case n.Kind == tree.Array || n.Kind == tree.Table:
		return "", wrongType(n, "a string, a boolean or an integer")
	}
	return readString(n, nil)
}

func (v Values) write() *tree.Node {
	n := newTable()
	for _, value := range v {
		if value.Value == "" || value.Value == "true" {
			n.Put(value.Name, writeBool(value.Value != ""))
		} else {
			n.Put(value.Name, newString(value.Value))
		}
	}
	return n
}

func readWhere(n *tree.Node, _ tag) (where spec.Where, err error) {
	if _, err := entries(n, `{ platform = "azure", release = ">=4.23" }`); err != nil {
		return where, err
	}
	if platform := n.Get("platform"); platform != nil {
		if where.Platform, err = readPlatform(platform, nil); err != nil {
			return where, err
		}
	}
	if release := n.Get("release"); release != nil {
		s, err := readString(release, nil)
		if err != nil {
			return where, err
		}
		if where.Release, err = spec.ParseConstraint(s); err != nil {
			return where, release.Wrap(err)
		}
	}
	inputs := n.Clone()
	if labels := n.Get("labels"); labels != nil && labels.Kind == tree.Table { // any other is an input of that name
		if where.Labels, err = readLabels(labels, nil); err != nil {
			return where, err
		}
		inputs.Remove("labels")
	}
	inputs.Remove("platform")
	inputs.Remove("release")
	err = (*Values)(&where.Inputs).read(inputs)
	return where, err
}

func writeWhere(where spec.Where) *tree.Node {
	n := newTable()
	if where.Platform != "" {
		n.Put("platform", newString(string(where.Platform)))
	}
	if where.Release.String() != "" {
		n.Put("release", newString(where.Release.String()))
	}
	if where.Labels != (spec.Labels{}) {
		n.Put("labels", writeLabels(where.Labels))
	}
	n.Items = append(n.Items, Values(where.Inputs).write().Items...)
	return n
}

// A Span is a [sim.Distribution] as it is written.
type Span struct {
	Low, High time.Duration // of a log-normal, its median and 99th percentile
	LogNormal bool
}

type quantiles struct {
	Median time.Duration `toml:"median,required,positive"`
	P99    time.Duration `toml:"p99,required"`
}

func (s *Span) read(n *tree.Node) (err error) {
	if n.Kind == tree.Table {
		var q quantiles
		if err := read(n, &q); err != nil {
			return err
		}
		if q.P99 < q.Median {
			return n.Errorf("p99 is less than the median")
		}
		*s = Span{q.Median, q.P99, true}
		return nil
	}
	low, high, isRange := strings.Cut(n.Text, "..")
	if !isRange {
		s.Low, err = readDuration(n, nil)
		if err != nil && strings.ContainsAny(strings.TrimLeft(n.Text, " -"), "-–") {
			return wrongType(n, `a range with two dots, such as "4m..10m"`)
		}
		s.High = s.Low
		return err
	}
	if s.Low, err = text.ParseDuration(low); err != nil {
		return n.Wrap(err)
	}
	if s.High, err = text.ParseDuration(high); err == nil && s.High < s.Low {
		return n.Errorf("%s ends before it begins", text.Quote(n.Text))
	}
	return n.Wrap(err)
}

func (s Span) write() *tree.Node {
	switch {
	case s.LogNormal:
		return write(quantiles{s.Low, s.High})
	case s.Low == s.High:
		return writeDuration(s.Low)
	}
	return newString(text.FormatDuration(s.Low) + ".." + text.FormatDuration(s.High))
}

func (s Span) distribution() sim.Distribution {
	if s.LogNormal {
		return sim.LogNormal(s.Low, s.High)
	}
	return sim.Uniform(s.Low, s.High)
}

// A Slowdown is what a slow phase takes longer by. One of its fields is set.
type Slowdown struct {
	Add    time.Duration
	Factor float64
}

func (s *Slowdown) read(n *tree.Node) (err error) {
	factor, _, ok := number(n, "x")
	if !ok {
		if s.Add, err = readDuration(n, tag{"instant"}); err != nil {
			return wrongType(n, `a duration to add, such as "10m", or a factor, such as "3x"`)
		}
		return nil
	}
	if err := check(factor, "factor"); err != nil {
		return n.Errorf("a factor %w", err)
	}
	s.Factor = factor
	return nil
}

func (s Slowdown) write() *tree.Node {
	if s.Factor != 0 {
		return newString(writeNumber(s.Factor).Text + "x")
	}
	return writeDuration(s.Add)
}
