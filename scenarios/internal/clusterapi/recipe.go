package clusterapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A target is a part of a cluster that patches can select.
type target struct {
	resource string     // its key under a selector's matchResources
	class    string     // empty for the control plane
	node     *tree.Node // its entry in the topology
	path     string     // of that entry
}

// A recipe is all that decides a topology's copy of one template, apart from the version.
type recipe struct {
	*topology
	target
	template *object // nil if the dump lacks it or its class
	patches  []patch
	// sources holds what the user wrote of it. If no source differs, the copy does not.
	sources fields
}

// A patch is the part of a ClusterClass's patch that selects one template.
type patch struct {
	enabledIf  string
	operations []*tree.Node
	external   bool
}

// recipe takes a reference in the class, by its path among the fields of the class.
func (t *topology) recipe(to target, class fields, ref string) *recipe {
	kind, name := class.text(ref+".kind"), class[ref+".name"]
	r := &recipe{topology: t, target: to, template: t.dump.objects[key{kind, t.classKey.namespace, name.text()}], sources: fields{}}
	switch {
	case r.template != nil:
		r.sources = flatten(r.template, r.template.Get("spec"), "spec")
		r.sources["kind"] = class[ref+".kind"]
	case name.value != nil:
		r.sources["name"], r.sources["kind"] = name, class[ref+".kind"]
	case t.class == nil:
		r.sources["class"] = field{in: t.cluster, path: "spec.topology.classRef"}.with(t.classKey.name)
		r.sources["worker"] = field{in: t.cluster, path: to.path + ".class"}.with(to.class)
	default:
		return r // the class has no such template
	}
	read := r.selectPatches(class.text(ref+".apiVersion"), kind)
	opaque := t.class == nil || slices.ContainsFunc(r.patches, func(p patch) bool { return p.external })
	r.addVariables(func(name string) bool { return opaque || mentions(read, name) })
	return r
}

// mentions reports whether the text of some patches may read a variable. A template can also pass on its whole context.
func mentions(read, name string) bool {
	return wholeContext().MatchString(read) || slices.Contains(word().FindAllString(read, -1), name)
}

var (
	word         = lazy.Regexp(`[\w-]+`)
	wholeContext = lazy.Regexp(`\{\{-?([^}]*[\s(])?[.$][\s)}|]`)
)

// selectPatches returns the text in which the selected patches name variables.
func (r *recipe) selectPatches(apiVersion, kind string) string {
	var read, order []string
	for _, n := range items(r.classAt("patches")) {
		p := patch{enabledIf: manifest.Text(n, "enabledIf"), external: n.Get("external") != nil}
		for _, definition := range manifest.Items(n, "definitions") {
			if r.selectedBy(definition.Get("selector"), apiVersion, kind) {
				p.operations = append(p.operations, manifest.Items(definition, "jsonPatches")...)
			}
		}
		if len(p.operations) == 0 && !p.external {
			continue
		}
		r.patches, read = append(r.patches, p), append(read, p.enabledIf)
		for _, operation := range p.operations {
			read = append(read, manifest.Text(operation, "valueFrom.variable"), manifest.Text(operation, "valueFrom.template"))
		}
		name := manifest.Text(n, "name")
		switches := []*tree.Node{{Text: p.enabledIf}, {Text: manifest.Digest(n.Get("external"))}}
		content := &tree.Node{Kind: tree.Array, Items: slices.Concat(p.operations, switches)}
		r.sources["patch "+name], order = field{content, r.topology.class, "spec.patches[" + name + "]"}, append(order, name)
	}
	if len(order) > 1 {
		r.sources["order"] = field{&tree.Node{Items: []*tree.Node{{Text: strings.Join(order, " ")}}}, r.topology.class, "spec.patches"}
	}
	return strings.Join(read, " ")
}

// selectedBy follows matchesSelector.
func (r *recipe) selectedBy(selector *tree.Node, apiVersion, kind string) bool {
	if manifest.Text(selector, "apiVersion") != apiVersion || manifest.Text(selector, "kind") != kind {
		return false
	}
	match := manifest.At(selector, "matchResources."+r.resource)
	return isTrue(manifest.TextOf(match)) ||
		slices.ContainsFunc(manifest.Items(match, "names"), func(n *tree.Node) bool { return matchesClass(n.Text, r.target.class) })
}

// variables returns the values that patches see: an override, or else the Cluster's value, or else the class's default.
func (r *recipe) variables() fields {
	all := fields{}
	for _, n := range items(r.classAt("variables")) {
		name := manifest.Text(n, "name")
		if value := manifest.At(n, "schema.openAPIV3Schema.default"); value != nil {
			all[name] = field{value, r.topology.class, "spec.variables[" + name + "].default"}
		}
	}
	add := func(list []*tree.Node, path string) {
		for _, n := range list {
			name := manifest.Text(n, "name")
			all[name] = field{n.Get("value"), r.cluster, path + "[" + name + "]"}
		}
	}
	add(manifest.Items(r.cluster.Node, "spec.topology.variables"), "spec.topology.variables")
	add(manifest.Items(r.node, "variables.overrides"), r.path+".variables.overrides")
	for name, f := range all {
		f.value = defaulted(f.value, r.schema(name))
		all[name] = f
	}
	return all
}

func (r *recipe) schema(variable string) *tree.Node {
	return manifest.At(named(r.classAt("variables"), "name", variable), "schema.openAPIV3Schema")
}

// defaulted fills in the defaults of a value's properties, as the Cluster's webhook does.
func defaulted(value, schema *tree.Node) *tree.Node {
	if value == nil || schema == nil {
		return value
	}
	value = value.Clone()
	for _, property := range manifest.Items(schema, "properties") {
		if item := cmp.Or(value.Get(property.Name), property.Get("default")); item != nil && value.Kind == tree.Table {
			put(value, property.Name, defaulted(item, property))
		}
	}
	if value.Kind == tree.Array {
		for i, item := range value.Items {
			value.Items[i] = defaulted(item, schema.Get("items"))
		}
	}
	return value
}

// addVariables adds to the sources the variables that may be read, the built-in ones included.
func (r *recipe) addVariables(read func(name string) bool) {
	for name, value := range r.variables() {
		if read(name) {
			r.sources["variable "+name] = value
		}
	}
	if r.topology.class == nil {
		return // a class that reads its pools' sizes or labels is rare, and the notes say that it is assumed away
	}
	own := flatten(r.cluster, r.node, r.path)
	whole := flatten(r.cluster, r.cluster.Node, "").only("metadata.labels", "spec.clusterNetwork", "spec.topology.class", "spec.topology.classRef")
	builtin := map[string][]fields{
		"replicas": {own.only("replicas")},
		"class":    {own.only("class"), whole.only("spec.topology")},
		"classRef": {whole.only("spec.topology")},
		"network":  {whole.only("spec.clusterNetwork")},
		"metadata": {own.only("metadata"), whole.only("metadata"), flatten(r.cluster, manifest.At(r.cluster.Node, "metadata.annotations"), "metadata.annotations")},
	}
	for name, parts := range builtin {
		for _, part := range parts {
			if read("builtin") && read(name) {
				for f := range maps.Values(part) {
					r.sources["builtin "+f.path] = f
				}
			}
		}
	}
}
