package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
)

const module = "github.com/rollsim/rollsim"

func TestGoAPI(t *testing.T) {
	public, imports := loadModule(t, ".", "./...")
	current := flatten(public)
	eachRelease(t, func(t *testing.T, r release) {
		assertNone(t, apiBreaks(t, r.sample(t, "api.txt", current), current, imports))
	})
}

// Only the root package of sim/host is promised. Its example is there to be copied.
func TestHostGoAPI(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles Kubernetes' libraries")
	}
	eachRelease(t, func(t *testing.T, r release) {
		if filepath.Base(string(r)) == "cae8858" {
			t.Skip("it had no sim/host")
		}
		public, imports := loadModule(t, "sim/host", ".")
		current := flatten(public)
		assertNone(t, apiBreaks(t, r.sample(t, "host-api.txt", current), current, imports))
	})
}

// loadModule returns the packages that users can import. The go command that runs the test compiles them, and its
// own standard library reads the export data, so the two agree on its format.
func loadModule(t *testing.T, folder, pattern string) ([]*types.Package, types.Importer) {
	list := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Name,Export,DepOnly,Dir,GoFiles", pattern)
	list.Dir = filepath.Join("../../..", folder)
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)

	exports := map[string]string{}
	var paths []string
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg struct {
			ImportPath, Name, Export, Dir string
			DepOnly                       bool
			GoFiles                       []string
		}
		require.NoError(t, decoder.Decode(&pkg))
		exports[pkg.ImportPath] = pkg.Export
		if pkg.DepOnly {
			continue
		}
		for _, file := range pkg.GoFiles {
			_, err := os.Stat(filepath.Join(pkg.Dir, file)) // so that an edit voids the cached result of this test
			require.NoError(t, err)
		}
		if pkg.Name != "main" && !isInternal(pkg.ImportPath) && len(pkg.GoFiles) > 0 {
			paths = append(paths, pkg.ImportPath)
		}
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	imports := importer.ForCompiler(token.NewFileSet(), "gc", open)
	var public []*types.Package
	for _, path := range paths {
		pkg, err := imports.Import(path)
		require.NoError(t, err)
		public = append(public, pkg)
	}
	return public, imports
}

func typeCheck(t *testing.T, path, source string, imports types.Importer) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	config := types.Config{Importer: imports, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, files, []*ast.File{file}, nil)
	require.NoError(t, err)
	return pkg
}

// apiBreaks lists the incompatible changes between two flattened APIs.
func apiBreaks(t *testing.T, released, current string, imports types.Importer) []string {
	now := typeCheck(t, "api", current, imports)
	then := typeCheck(t, "api", growValues(released, now), imports)
	var breaks []string
	for _, change := range apidiff.Changes(then, now).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	return append(breaks, tagBreaks(then, now)...)
}

var valuesDeclaration = regexp.MustCompile(`(type Model_record_Values )\[(\d+)\]`)

// growValues makes the one exception: record.Values may get longer, as its documentation says.
func growValues(released string, now *types.Package) string {
	match := valuesDeclaration.FindStringSubmatch(released)
	array, ok := underlyingOf(now, "Model_record_Values").(*types.Array)
	if match == nil || !ok {
		return released
	}
	length, _ := strconv.ParseInt(match[2], 10, 64) // it matched as digits
	return strings.Replace(released, match[0], fmt.Sprintf("%s[%d]", match[1], max(length, array.Len())), 1)
}

func underlyingOf(pkg *types.Package, name string) types.Type {
	if object, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok {
		return object.Type().Underlying()
	}
	return nil
}

// tagBreaks lists the fields whose JSON tag has changed, which apidiff ignores.
// It reaches the optional fields that no sample happens to have.
func tagBreaks(then, now *types.Package) []string {
	var breaks []string
	for _, name := range then.Scope().Names() {
		current := jsonTags(underlyingOf(now, name))
		for field, was := range jsonTags(underlyingOf(then, name)) {
			if is, ok := current[field]; ok && was != "" && was != "-" && is != was {
				breaks = append(breaks, fmt.Sprintf("%s.%s: JSON tag changed from %q to %q", name, field, was, is))
			}
		}
	}
	return breaks
}

func jsonTags(t types.Type) map[string]string {
	tags := map[string]string{}
	if s, ok := t.(*types.Struct); ok {
		for i := range s.NumFields() {
			tags[s.Field(i).Name()] = reflect.StructTag(s.Tag(i)).Get("json")
		}
	}
	return tags
}

type fakeModule map[string]*types.Package

func (m fakeModule) Import(path string) (*types.Package, error) { return m[path], nil }

func TestGoAPICheckCanFail(t *testing.T) {
	const (
		result = "type Range struct{ Min int `json:\"min\"` }; type Result struct{ Range; seen int }; " +
			"func (Result) Passed() bool; "
		rest = "type Values [3]int64; type Other [3]int64; const Stuck = 1; type Policy interface{ Plan() }; " +
			"type Kind[T any] struct{}; func (*Kind[U]) Get() U; func Run() *Result; "
		aliases = `import "` + module + `/internal/moved"; type Range = moved.Range; type Result = moved.Result; `
	)
	api := func(moved, source string) string {
		packages := fakeModule{}
		packages[module+"/internal/moved"] = typeCheck(t, module+"/internal/moved", "package moved; "+moved, nil)
		return flatten([]*types.Package{typeCheck(t, module+"/model/record", "package record; "+source, packages)})
	}
	for _, c := range []struct{ name, from, to, want string }{
		{name: "no change"},
		{"a new field", "seen int", "seen int; More int", ""},
		{"more metrics", "Values [3]", "Values [4]", ""},
		{"fewer metrics", "Values [3]", "Values [2]", "Values: changed"},
		{"metrics of another type", "Values [3]int64", "Values [4]int32", "Values: changed"},
		{"another array grows", "Other [3]", "Other [4]", "Other: changed"},
		{"a lost function", "func Run", "func run", "Run: removed"},
		{"a new parameter", "Run()", "Run(int)", "Run: changed"},
		{"a lost field", "Min int", "Least int", "Min: removed"},
		{"a field is no longer promoted", "Range; seen", "Range Range; seen", "Promoted_Min: removed"},
		{"a renamed JSON field", `"min"`, `"least"`, "JSON tag changed"},
		{"a JSON field becomes optional", `"min"`, `"min,omitempty"`, "JSON tag changed"},
		{"no longer comparable", "seen int", "seen []int", "old is comparable"},
		{"a pointer receiver", "(Result) Passed", "(*Result) Passed", "Passed: removed"},
		{"a generic method", "Get() U", "Get() *U", "Get: changed"},
		{"a constant", "Stuck = 1", "Stuck = 2", "value changed"},
		{"a wider interface", "Plan() }", "Plan(); More() }", "More: added"},
	} {
		edit := func(source string) string { return strings.Replace(source, c.from, c.to, 1) }
		for where, current := range map[string]string{
			"in place":        api("", edit(result+rest)),
			"behind an alias": api(edit(result), aliases+edit(rest)),
		} {
			breaks := strings.Join(apiBreaks(t, api("", result+rest), current, nil), "\n")
			assert.Contains(t, breaks, c.want, "%s, %s", c.name, where)
			assert.Equal(t, c.want == "", breaks == "", "%s, %s: %s", c.name, where, breaks)
		}
	}
}
