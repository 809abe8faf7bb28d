package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// Check refuses, with an [*Error], a world that no scenario file could describe.
// model.New calls it, and goes on to check what the selectors match.
func (w *World) Check() error {
	if w == nil {
		return refuse("", "it is nil")
	}
	if len(w.Clusters)+len(w.Windows) == 0 {
		return refuse("", "the scenario has no fleet; add a [[cluster]] with a [[cluster.pool]], or a [[windows]]")
	}
	c := checker{scopes: make(map[string]Scope, len(w.Inputs))}
	for i := range w.Inputs {
		c.scopes[w.Inputs[i].Name] = w.Inputs[i].Scope
	}
	clusters := nameSet{} // hosted and Windows clusters share one set of names
	err := cmp.Or(
		c.builtinsPresent(),
		checkEach(InInputs, w.Inputs, make(nameSet, len(w.Inputs)), c.input),
		c.keys(reflect.ValueOf(w).Elem()),
		c.startingValues(w.Operator, OperatorScope),
		checkEach(InClusters, w.Clusters, clusters, c.cluster),
		checkEach(InWindows, w.Windows, clusters, c.windows),
		checkEach(InChanges, w.Changes, nameSet{}, c.change),
		checkEach(InFaults, w.Faults, nameSet{}, c.fault),
	)
	if err != nil {
		return err
	}
	return nil // and not a nil *Error
}

// A checker's methods each return the first error in one part of a world, or nil.
type checker struct {
	scopes map[string]Scope // by input
}

// A nameSet holds the names that are taken in one list.
type nameSet map[string]bool

// take refuses a name that is taken. What has no name takes none.
func (s nameSet) take(name, key, plural string) *Error {
	if name != "" && s[name] {
		return refuse(key, "two %s are named %q", plural, name)
	}
	s[name] = true
	return nil
}

func checkEach[T any](section Section, list []T, names nameSet, check func(*T, nameSet) *Error) *Error {
	for i := range list {
		if err := check(&list[i], names); err != nil {
			err.Section, err.Index = section, i
			return err
		}
	}
	return nil
}

// keys checks each declared field of a struct. A zero stands for a key that is absent.
func (c checker) keys(table reflect.Value) *Error {
	for _, key := range Keys(table.Type()) {
		v := table.FieldByIndex(key.Field.Index)
		if v.IsZero() && !slices.Contains(key.Options, "required") {
			continue
		}
		if err := c.value(v, key.Options); err != nil {
			return err.under(key.Name)
		}
	}
	return nil
}

// value checks what one key holds. It needs an addressable value.
func (c checker) value(v reflect.Value, options []string) *Error {
	v = reflect.Indirect(v)
	switch value := v.Addr().Interface().(type) {
	case *Pool:
		return c.pool(value)
	case *[]Value:
		return c.values(*value)
	case *Where:
		return c.where(value)
	case *sim.Distribution:
		return cmp.Or(checkScalar(reflect.ValueOf(value.Low())), checkScalar(reflect.ValueOf(value.High())))
	case *api.Autoscale:
		if value.Min > value.Max {
			return refuse("", "min, %d, is more than max, %d", value.Min, value.Max)
		}
	}
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			if err := c.value(v.Index(i), options); err != nil {
				return err
			}
		}
		return nil
	}
	if v.Kind() == reflect.Struct && len(Keys(v.Type())) > 0 {
		return c.keys(v)
	}
	if v.IsZero() && slices.Contains(options, "positive") {
		return refuse("", "must be more than zero")
	}
	return checkScalar(v, options...)
}

func checkScalar(v reflect.Value, options ...string) *Error {
	err := CheckValue(v, options...)
	if err == nil {
		return nil
	}
	shown := fmt.Sprint(v)
	if v.Kind() == reflect.String {
		shown = strconv.Quote(shown)
	}
	return refuse("", "%s %v", shown, err)
}

func (c checker) cluster(cluster *Cluster, names nameSet) *Error {
	err := cmp.Or(
		c.keys(reflect.ValueOf(cluster).Elem()),
		c.startingValues(cluster.Inputs, ClusterScope),
		names.take(cluster.Name, "name", "clusters"),
	)
	if err != nil {
		return err
	}
	pools := nameSet{}
	for i := range cluster.Pools {
		p := &cluster.Pools[i]
		if err := cmp.Or(c.pool(p), pools.take(p.Name, "name", "pools of one cluster")); err != nil {
			if p.Name == "" {
				return err.under("pool")
			}
			err.Pool = p.Name
			return err
		}
	}
	return nil
}

// pool checks each of a pool's keys by its declaration in [PoolEdit].
func (c checker) pool(p *Pool) *Error {
	fields := reflect.ValueOf(p).Elem()
	for _, key := range Keys(reflect.TypeFor[PoolEdit]()) {
		v := fields.FieldByName(key.Field.Name)
		if _, choices := Choices(v.Type()); v.IsZero() && choices == nil {
			continue // zero is a value of every key, unless it has a list of values
		}
		if err := c.value(v, key.Options); err != nil {
			return err.under(key.Name)
		}
	}
	return cmp.Or(c.keys(fields), c.startingValues(p.Inputs, PoolScope), p.conflicts())
}

func (c checker) windows(w *WindowsCluster, names nameSet) *Error {
	if len(w.Sets) == 0 && w.BYOH == 0 {
		return refuse("", "Windows cluster %q needs machine_sets or byoh", w.Name)
	}
	sets := nameSet{BYOHSet: w.BYOH > 0}
	for _, set := range w.Sets {
		if err := sets.take(set.Name, "machine_sets", "sets"); err != nil {
			return err
		}
	}
	return cmp.Or(
		c.keys(reflect.ValueOf(w).Elem()),
		c.startingValues(w.Inputs, WindowsScope),
		names.take(w.Name, "name", "clusters"),
	)
}

func (c checker) change(change *Change, names nameSet) *Error {
	fields := reflect.ValueOf(change).Elem()
	return cmp.Or(names.take(change.Name, "name", "changes"), c.keys(fields), change.conflicts())
}

func (c checker) fault(f *Fault, names nameSet) *Error {
	fields := reflect.ValueOf(f).Elem()
	var given []string
	for _, key := range Keys(fields.Type()) {
		if !fields.FieldByIndex(key.Field.Index).IsZero() {
			given = append(given, key.Name)
		}
	}
	if f.Kind == Capacity {
		given = append(given, "max_machines") // no room at all is a capacity too
	}
	return cmp.Or(names.take(f.Name, "name", "faults"), c.keys(fields), f.Kind.CheckKeys(given), f.conflicts())
}

var (
	inputName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	// reservedInputs mean something else in a where, or among a rollout's causes.
	reservedInputs = []string{"platform", "wmco", api.InputGeneratedKubelet}
	builtinInputs  = BuiltinInputs()
)

func (c checker) builtinsPresent() *Error {
	for i := range builtinInputs {
		if _, ok := c.scopes[builtinInputs[i].Name]; !ok {
			return refuse("input", "the built-in input %q is missing; start from spec.BuiltinInputs", builtinInputs[i].Name)
		}
	}
	return nil
}

func (c checker) input(in *Input, names nameSet) *Error {
	var builtin Scope // empty for an input of the user's
	for i := range builtinInputs {
		if builtinInputs[i].Name == in.Name {
			builtin = builtinInputs[i].Scope
			break
		}
	}
	moved := in.Scope != builtin
	switch {
	case builtin == "" && !inputName.MatchString(in.Name):
		return refuse("name", `an input's name is a letter, then letters, digits, "_" or "-"`)
	case slices.Contains(reservedInputs, in.Name):
		return refuse("name", "the name %q is reserved", in.Name)
	case moved && (builtin == WindowsScope || in.Name == api.InputRelease):
		return refuse("scope", "the scope of %q cannot be changed", in.Name)
	case moved && in.Scope == WindowsScope:
		return refuse("scope", "WMCO reads only its built-in inputs; choose from operator, cluster, pool")
	case in.MustRoll > Either:
		return refuse("must_roll", "%d is not MustNot, Must or Either", uint8(in.MustRoll))
	case in.Feeds >= api.TemplateHash<<1:
		return refuse("hashes", "%#b has a bit that stands for no hash", in.Feeds)
	}
	return cmp.Or(names.take(in.Name, "name", "inputs"), c.keys(reflect.ValueOf(in).Elem()))
}

// startingValues checks the inputs of the operator, a cluster or a pool.
func (c checker) startingValues(values kube.Map, scope Scope) *Error {
	for name, value := range values.All() {
		err := c.inputValue(Value{name, value})
		switch {
		case name == api.InputRelease:
			err = refuse(name, "a starting release goes in the field Release")
		case err == nil && c.scopes[name] != scope:
			err = refuse(name, "this input's scope is %s, and not %s", c.scopes[name], scope)
		}
		if err != nil {
			return err.under("inputs")
		}
	}
	return nil
}

func (c checker) values(values []Value) *Error {
	names := nameSet{}
	for _, v := range values {
		if err := cmp.Or(c.inputValue(v), names.take(v.Name, v.Name, "values")); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) inputValue(v Value) *Error {
	switch {
	case c.scopes[v.Name] == "":
		return refuse(v.Name, "there is no such input")
	case v.Value == "false":
		return refuse(v.Name, `an input that is off has the empty value, and not "false"`)
	case v.Name != api.InputRelease:
		return checkScalar(reflect.ValueOf(v.Value)).under(v.Name)
	}
	release, err := api.ParseRelease(v.Value)
	if err != nil {
		return refuse(v.Name, "%v", err)
	}
	return checkScalar(reflect.ValueOf(release)).under(v.Name)
}

func (c checker) where(w *Where) *Error {
	if w.Platform != "" {
		if err := checkScalar(reflect.ValueOf(w.Platform)); err != nil {
			return err.under("platform")
		}
	}
	if slices.ContainsFunc(w.Inputs, func(v Value) bool { return v.Name == api.InputRelease }) {
		return refuse(api.InputRelease, "a condition on the release goes in the field Release")
	}
	return c.values(w.Inputs)
}
