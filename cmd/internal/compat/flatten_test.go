package compat

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A flattener writes a module's API as the Go source of a single package, in which model/record.Values is
// Model_record_Values. Source outlives any format of export data. It is a single package because apidiff follows
// an alias only within one, and would take a type that has moved behind an alias for another type.
//
// Whatever users cannot name, but reach through something that they can, gets an unexported name.
type flattener struct {
	packages     map[string]*types.Package // those that a declaration has mentioned, by path
	imports      map[string]bool
	declarations map[string]string // by flat name
}

func flatten(public []*types.Package) string {
	f := flattener{map[string]*types.Package{}, map[string]bool{}, map[string]string{}}
	for _, pkg := range public {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				f.declare(pkg.Scope().Lookup(name))
			}
		}
	}
	source := []string{"package api\n"}
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		source = append(source, fmt.Sprintf("import %s %q", identifier(path), path))
	}
	for _, name := range slices.Sorted(maps.Keys(f.declarations)) {
		source = append(source, f.declarations[name])
	}
	return strings.Join(source, "\n") + "\n"
}

var identifier = strings.NewReplacer("/", "_", ".", "_", "-", "_").Replace

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// declare adds an object, with all that it mentions, and returns its flat name.
func (f *flattener) declare(object types.Object) string {
	path := strings.TrimPrefix(object.Pkg().Path(), module+"/")
	name := identifier(path) + "_" + object.Name()
	if object.Exported() && !isInternal(path) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	if _, seen := f.declarations[name]; !seen {
		f.declarations[name] = "" // a type may mention itself
		f.declarations[name] = f.declaration(name, object)
	}
	return name
}

func (f *flattener) declaration(name string, object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			value = "1.0 * " + value // it is written as a fraction
		}
		if basic, ok := object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return fmt.Sprintf("const %s = %s", name, value)
		}
		return fmt.Sprintf("const %s %s = %s", name, f.typ(object.Type()), value)
	case *types.Var:
		return fmt.Sprintf("var %s %s", name, f.typ(object.Type()))
	case *types.Func:
		return "func " + name + f.signature(object.Type()) + " {}" // a generic one needs a body
	}
	if alias, ok := object.Type().(*types.Alias); ok {
		return fmt.Sprintf("type %s%s = %s", name, f.typeParams(alias.TypeParams(), true), f.typ(alias.Rhs()))
	}
	named := object.Type().(*types.Named)
	return fmt.Sprintf("type %s%s %s", name, f.typeParams(named.TypeParams(), true), f.underlying(named)) +
		f.methods(name, named)
}

var qualifiedName = regexp.MustCompile(`<([^<> ]+)>\.(\w+)`)

func (f *flattener) typ(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		if !strings.HasPrefix(pkg.Path(), module+"/") {
			f.imports[pkg.Path()] = true
			return identifier(pkg.Path())
		}
		f.packages[pkg.Path()] = pkg
		return "<" + pkg.Path() + ">"
	})
	text = strings.ReplaceAll(text, "#rv", "rv") // the compiler's name for an unnamed result
	return qualifiedName.ReplaceAllStringFunc(text, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		return f.declare(f.packages[parts[1]].Scope().Lookup(parts[2]))
	})
}

func (f *flattener) signature(t types.Type) string { return strings.TrimPrefix(f.typ(t), "func") }

func (f *flattener) typeParams(list *types.TypeParamList, withConstraints bool) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for param := range list.TypeParams() {
		text := param.Obj().Name()
		if withConstraints {
			text += " " + f.typ(param.Constraint())
		}
		params = append(params, text)
	}
	return "[" + strings.Join(params, ", ") + "]"
}

// underlying writes a struct with nothing embedded, since flattening would rename an embedded field.
// A promoted field gets a prefix, because a composite literal cannot set it as it can a direct one.
func (f *flattener) underlying(named *types.Named) string {
	s, ok := named.Underlying().(*types.Struct)
	if !ok {
		return f.typ(named.Underlying())
	}
	text := "struct {\n"
	for _, name := range exportedFieldNames(s, map[*types.Struct]bool{}) {
		found, index, _ := types.LookupFieldOrMethod(named, true, nil, name)
		field, ok := found.(*types.Var)
		switch {
		case !ok: // it is ambiguous, or a method hides it
		case len(index) > 1:
			text += fmt.Sprintf("\tPromoted_%s %s\n", name, f.typ(field.Type()))
		case s.Tag(index[0]) != "":
			text += fmt.Sprintf("\t%s %s `%s`\n", name, f.typ(field.Type()), s.Tag(index[0]))
		default:
			text += fmt.Sprintf("\t%s %s\n", name, f.typ(field.Type()))
		}
	}
	if !types.Comparable(s) {
		text += "\t_ func()\n" // the field that forbids == may be unexported
	}
	return text + "}"
}

func exportedFieldNames(s *types.Struct, seen map[*types.Struct]bool) []string {
	seen[s] = true
	var names []string
	for field := range s.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		t := field.Type().Underlying()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem().Underlying()
		}
		if inner, ok := t.(*types.Struct); ok && field.Embedded() && !seen[inner] {
			names = append(names, exportedFieldNames(inner, seen)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// methods writes a type's exported methods, promoted ones included.
func (f *flattener) methods(name string, named *types.Named) string {
	text := ""
	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method := selection.Obj().(*types.Func)
		if !method.Exported() {
			continue
		}
		params := named.TypeParams()
		if promoted := len(selection.Index()) > 1; !promoted {
			params = method.Signature().RecvTypeParams() // a method may rename them
		}
		receiver := name + f.typeParams(params, false)
		if ofValue.Lookup(nil, method.Name()) == nil {
			receiver = "*" + receiver
		}
		text += fmt.Sprintf("\nfunc (%s) %s%s", receiver, method.Name(), f.signature(method.Type()))
	}
	return text
}
