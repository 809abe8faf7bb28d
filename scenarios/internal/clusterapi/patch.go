package clusterapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// The reasons why a copy cannot be worked out. They quote nothing, since bootstrap templates hold secrets.
var (
	errMissing  = errors.New("a dump lacks the ClusterClass or its template")
	errExternal = errors.New("the class has an external patch")
	errTemplate = errors.New("a patch has a Go template or a variable that cannot be evaluated here")
	errPath     = errors.New("a patch does not fit the template as it is written")
)

// render returns the spec of the topology's copy, for a pool at some version.
func (r *recipe) render(version string) (*tree.Node, error) {
	if r.template == nil || r.template.Get("spec") == nil {
		return nil, errMissing
	}
	root := &tree.Node{Kind: tree.Table}
	root.Put("spec", r.template.Get("spec").Clone())
	values := r.values(version)
	for _, p := range r.patches {
		if p.external {
			return nil, errExternal
		}
		enabled, err := r.expand(cmp.Or(p.enabledIf, "true"), values)
		if err != nil {
			return nil, err
		}
		if manifest.TextOf(enabled) != "true" {
			continue
		}
		for _, operation := range p.operations {
			value, err := r.valueOf(operation, values)
			if err == nil {
				err = apply(root, manifest.Text(operation, "op"), manifest.Text(operation, "path"), value)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return root.Get("spec"), nil
}

// knownBuiltin matches the uses of built-in variables that [recipe.values] can serve.
var knownBuiltin = lazy.Regexp(
	`builtin\.(cluster\.(name|namespace|topology\.version)|machineDeployment\.(version|class|topologyName))\b`)

// values returns the variables as one table.
func (r *recipe) values(version string) *tree.Node {
	all := &tree.Node{Kind: tree.Table}
	for name, f := range r.variables() {
		if f.value != nil {
			put(all, name, f.value)
		}
	}
	for path, value := range map[string]string{
		"cluster.name": r.cluster.name, "cluster.namespace": r.cluster.namespace, "cluster.topology.version": version,
		"machineDeployment.version": version, "machineDeployment.class": r.target.class,
		"machineDeployment.topologyName": manifest.Text(r.node, "name"),
	} {
		n := all
		for name := range strings.SplitSeq("builtin."+path, ".") {
			if n.Get(name) == nil {
				put(n, name, &tree.Node{Kind: tree.Table})
			}
			n = n.Get(name)
		}
		n.Kind, n.Text = tree.String, value
	}
	return all
}

// valueOf follows calculateValue.
func (r *recipe) valueOf(operation, values *tree.Node) (*tree.Node, error) {
	if source := manifest.At(operation, "valueFrom.template"); source != nil {
		return r.expand(source.Text, values)
	}
	variable := manifest.Text(operation, "valueFrom.variable")
	if variable == "" {
		return operation.Get("value"), nil
	}
	if value := manifest.At(values, variable); value != nil && !usesOtherBuiltin(variable) {
		return value, nil
	}
	return nil, errTemplate
}

func usesOtherBuiltin(s string) bool {
	return strings.Contains(knownBuiltin().ReplaceAllString(s, ""), "builtin")
}

// functions holds the commonest of Sprig's functions. A template that needs another is not evaluated.
var functions = template.FuncMap{
	"replace":    func(old, with, s string) string { return strings.ReplaceAll(s, old, with) },
	"trimPrefix": func(prefix, s string) string { return strings.TrimPrefix(s, prefix) },
	"trimSuffix": func(suffix, s string) string { return strings.TrimSuffix(s, suffix) },
	"b64enc":     func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"quote":      strconv.Quote,
	"lower":      strings.ToLower,
	"upper":      strings.ToUpper,
	"empty":      isEmpty,
	"default": func(absent, value any) any {
		if isEmpty(value) {
			return absent
		}
		return value
	},
}

func isEmpty(value any) bool {
	truth, _ := template.IsTrue(value)
	return !truth
}

// unbounded matches the actions whose work the variables do not bound: recursion, and a range over anything but a field.
var unbounded = lazy.Regexp(`\{\{-?\s*(define|block|template|range\s+(\$[\w$, ]*:=\s*)?[^.$\s])`)

// expand follows renderValueTemplate: it runs a Go template, and reads the output as YAML.
func (r *recipe) expand(source string, values *tree.Node) (*tree.Node, error) {
	t, err := template.New("").Funcs(functions).Parse(source)
	if err != nil || usesOtherBuiltin(source) || unbounded().MatchString(source) {
		return nil, errTemplate
	}
	data := map[string]any{}
	for _, variable := range values.Items {
		data[variable.Name] = typed(variable, r.schema(variable.Name))
	}
	var out strings.Builder
	if err := t.Execute(&out, data); err != nil {
		return nil, errTemplate
	}
	var value *tree.Node
	wrapped := "value:\n  " + strings.ReplaceAll(out.String(), "\n", "\n  ")
	if err := manifest.Read("", []byte(wrapped), func(n *tree.Node) { value = n.Get("value") }); err != nil {
		return nil, errTemplate
	}
	return value, nil
}

// typed gives a value the types that a Go template would see. A manifest's scalars are all text, so the schema tells.
func typed(n, schema *tree.Node) any {
	switch n.Kind {
	case tree.Table:
		table := map[string]any{}
		for _, item := range n.Items {
			table[item.Name] = typed(item, cmp.Or(schema.Get("properties").Get(item.Name), schema.Get("additionalProperties")))
		}
		return table
	case tree.Array:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = typed(item, schema.Get("items"))
		}
		return list
	}
	kind := manifest.Text(schema, "type")
	if number, err := strconv.ParseFloat(n.Text, 64); err == nil && (kind == "integer" || kind == "number") {
		return number
	}
	if kind == "boolean" || kind == "" && (n.Text == "true" || n.Text == "false") {
		return isTrue(n.Text)
	}
	return n.Text
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// apply makes one JSON patch operation. The value may be nil.
func apply(root *tree.Node, op, path string, value *tree.Node) error {
	steps := strings.Split(strings.TrimPrefix(path, "/"), "/")
	parent, last := root, unescape.Replace(steps[len(steps)-1])
	for _, step := range steps[:len(steps)-1] {
		if parent = child(parent, unescape.Replace(step)); parent == nil {
			return errPath
		}
	}
	value = cmp.Or(value, &tree.Node{Kind: tree.String}).Clone()
	value.Name = ""
	old := child(parent, last)
	switch at := slices.Index(parent.Items, old); {
	case op == "remove" && old != nil:
		parent.Items = slices.Delete(parent.Items, at, at+1)
	case op != "add" && op != "replace":
		return errPath
	case parent.Kind == tree.Table:
		put(parent, last, value)
	case parent.Kind != tree.Array:
		return errPath
	case op == "add" && (last == "-" || last == strconv.Itoa(len(parent.Items))):
		parent.Items = append(parent.Items, value)
	case old == nil:
		return errPath
	case op == "add":
		parent.Items = slices.Insert(parent.Items, at, value)
	default:
		parent.Items[at] = value
	}
	return nil
}

func child(n *tree.Node, step string) *tree.Node {
	if i, err := strconv.Atoi(step); err == nil && n.Kind == tree.Array && i >= 0 && i < len(n.Items) {
		return n.Items[i]
	}
	return n.Get(step)
}

// put keeps a table's keys in order, as digests need.
func put(table *tree.Node, name string, value *tree.Node) {
	table.Put(name, value)
	slices.SortFunc(table.Items, func(a, b *tree.Node) int { return cmp.Compare(a.Name, b.Name) })
}
