package spec

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	inputName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	// reservedInputs mean something else in a where, or among a rollout's causes.
	reservedInputs = []string{"platform", "wmco", api.InputGeneratedKubelet}
	builtinInputs  = BuiltinInputs()
	builtinScopes  = scopesOf(builtinInputs)
)

func scopesOf(inputs []Input) map[string]Scope {
	scopes := make(map[string]Scope, len(inputs))
	for i := range inputs {
		scopes[inputs[i].Name] = inputs[i].Scope
	}
	return scopes
}

// newChecker checks the definitions of inputs, on which all other checks rest.
func newChecker(inputs []Input) (checker, *Error) {
	if areBuiltin(inputs) {
		return checker{builtinScopes}, nil
	}
	c := checker{scopesOf(inputs)}
	for _, in := range builtinInputs {
		if _, ok := c.scopes[in.Name]; !ok {
			return c, refuse("input", "the built-in input %q is missing; start from spec.BuiltinInputs", in.Name)
		}
	}
	return c, checkEach(InInputs, inputs, nameSet{}, c.input)
}

// areBuiltin reports whether inputs differ from the built-in ones in nothing that
// needs checking. That is the usual case, and a search meets it in every history.
func areBuiltin(inputs []Input) bool {
	return slices.EqualFunc(inputs, builtinInputs, func(a, b Input) bool {
		return a.Name == b.Name && a.Scope == b.Scope && a.Feeds == b.Feeds && a.MustRoll == b.MustRoll &&
			a.Where.Platform == "" && len(a.Where.Inputs) == 0 && a.Where.Labels == Labels{}
	})
}

func (c checker) input(in *Input, names nameSet) *Error {
	builtin := builtinScopes[in.Name] // empty for an input of the user's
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
	case in.Where.Labels != Labels{}:
		return refuse("where.labels", "labels select for changes and faults; no controller reads them")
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
