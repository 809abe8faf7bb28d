package clusterapi

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A field is a scalar or a list, with the place where the user wrote it.
type field struct {
	value *tree.Node
	in    *object
	path  string
}

// text is a digest for a list or table, and empty for a field that is absent.
func (f field) text() string {
	if f.value != nil && len(f.value.Items) > 0 {
		return manifest.Digest(f.value)
	}
	return manifest.TextOf(f.value)
}

func (f field) with(text string) field {
	f.value = &tree.Node{Kind: tree.String, Text: text}
	return f
}

// fields holds part of an object by dotted paths.
type fields map[string]field

// flatten returns the fields below n, which is at the given path of o.
func flatten(o *object, n *tree.Node, path string) fields {
	all := fields{}
	var walk func(n *tree.Node, at string)
	walk = func(n *tree.Node, at string) {
		switch {
		case n == nil:
		case n.Kind == tree.Table:
			for _, item := range n.Items {
				walk(item, join(at, item.Name))
			}
		case n.Text != "" || len(n.Items) > 0 || isMetadata(at): // an empty annotation still says something
			all[at] = field{n, o, join(path, at)}
		}
	}
	walk(n, "")
	return all
}

func join(parent, child string) string { return strings.Trim(parent+"."+child, ".") }

// within reports whether a path is one of some parents, or below one.
func within(path string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool {
		rest, found := strings.CutPrefix(path, parent)
		return found && (rest == "" || rest[0] == '.')
	})
}

func isMetadata(path string) bool {
	return strings.Contains(path, "metadata.labels.") || strings.Contains(path, "metadata.annotations.")
}

func (f fields) text(path string) string { return f[path].text() }

func (f fields) has(path string) bool { return f[path].value != nil }

// hasBelow reports whether any field is within a parent.
func (f fields) hasBelow(parent string) bool { return len(f.only(parent)) > 0 }

func (f fields) only(parents ...string) fields {
	kept := fields{}
	for path, value := range f {
		if within(path, parents...) {
			kept[path] = value
		}
	}
	return kept
}

func (f fields) remove(parents ...string) {
	maps.DeleteFunc(f, func(path string, _ field) bool { return within(path, parents...) })
}

// differing returns, in order, the paths at which two sets of fields differ.
func differing(a, b fields) []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	paths = slices.DeleteFunc(paths, func(path string) bool { return a.has(path) == b.has(path) && a.text(path) == b.text(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// A move takes the fields within one path to another.
type move struct{ from, to string }

// moved applies to each field the first move that fits it.
func (f fields) moved(moves []move) fields {
	out := fields{}
	for path, value := range f {
		if i := slices.IndexFunc(moves, func(m move) bool { return within(path, m.from) }); i >= 0 {
			path = moves[i].to + path[len(moves[i].from):]
		}
		out[path] = value
	}
	return out
}

// normalize gives one spelling to the values that conversion and defaulting make equal.
func (f fields) normalize() fields {
	for path, value := range f {
		parent, name := "", path
		if i := strings.LastIndexByte(path, '.'); i >= 0 {
			parent, name = path[:i], path[i+1:]
		}
		switch text := value.text(); {
		case isMetadata(path):
		case path == pathVersion:
			f[path] = value.with(withV(text))
		case path == pathPaused && !isTrue(text):
			delete(f, path)
		case strings.HasSuffix(name, "Seconds") || strings.HasSuffix(name, "Timeout"):
			if d, err := time.ParseDuration(text); err == nil {
				f[path] = value.with(strconv.FormatInt(int64(d/time.Second), 10))
			}
		case parent != infrastructure.ref && parent != bootstrap.ref:
		case name == "apiVersion": // a reference is stored as group, kind and name
			apiGroup, _, _ := strings.Cut(text, "/")
			delete(f, path)
			f[parent+".apiGroup"] = value.with(apiGroup)
		case name != "apiGroup" && name != "kind" && name != "name":
			delete(f, path)
		}
	}
	return f
}

func withV(version string) string {
	if version == "" || version[0] == 'v' || version[0] == '$' {
		return version
	}
	return "v" + version
}

// isTrue reads a boolean as kubectl's YAML does.
func isTrue(s string) bool {
	return slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(s))
}

// placeholder matches a variable that clusterctl has yet to fill, and its default.
var placeholder = lazy.Regexp(`\$\{\s*\w+(?::?[=-]([^}]*)|[^}]*)\}`)

func unfilled(s string) bool { return placeholder().MatchString(s) }

// mayBeEqual reports whether two texts that differ could be the same once their variables are filled.
func mayBeEqual(a, b string) bool {
	return !slices.Equal(placeholder().FindAllString(a, -1), placeholder().FindAllString(b, -1))
}

// withDefaults fills the variables that have defaults.
func withDefaults(s string) string {
	return placeholder().ReplaceAllStringFunc(s, func(variable string) string {
		if value := placeholder().FindStringSubmatch(variable)[1]; value != "" {
			return strings.Trim(value, `"'`)
		}
		return variable
	})
}
