package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers is the import order: a layer imports only itself and those after it.
// A package belongs to the longest entry that holds it.
var layers = []string{
	"docs/example", "cmd/sim-real", "cmd/sim", "bench", "cmd/simcmd", "cmd/simtest", "reports", "scenarios", "policies",
	"model", "model/policy", "model/spec", "model/record", "model/api", "sim/kube", "sim", "sim/host/example", "sim/host",
}

func layerOf(dir string) int {
	for ; dir != "."; dir = path.Dir(dir) {
		if i := slices.Index(layers, dir); i >= 0 {
			return i
		}
	}
	return -1
}

// A rule returns what is wrong with a file of the package in dir.
type rule func(dir string, file *ast.File) []string

func importOrder(dir string, file *ast.File) (problems []string) {
	if layerOf(dir) < 0 {
		return []string{dir + " is in no layer"}
	}
	for _, spec := range file.Imports {
		if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"/"); ours && layerOf(imported) < layerOf(dir) {
			problems = append(problems, "imports "+imported+", which is above it")
		}
	}
	return problems
}

// Reports read results, and run nothing. They get the packages model and policies only because
// a result names their types.
func TestReportsDependOnNothingThatLoadsOrRuns(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"/reports/...")
	out, err := list.Output()
	require.NoError(t, err)
	var fromScenarios []string
	for dependency := range strings.FieldsSeq(string(out)) {
		if name, ok := strings.CutPrefix(dependency, module+"/scenarios"); ok {
			fromScenarios = append(fromScenarios, name)
		}
	}
	assert.ElementsMatch(t, []string{"/result", "/internal/jsonfile", "/internal/text", "/internal/private", "/internal/shard"}, fromScenarios)
}

// readOnly keeps reports from importing the packages that run a world.
func readOnly(dir string, file *ast.File) (problems []string) {
	for _, spec := range file.Imports {
		imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module+"/")
		if layerOf(dir) == layerOf("reports") && (imported == "model" || imported == "scenarios") {
			problems = append(problems, "imports "+imported+", which runs things; read scenarios/result")
		}
	}
	return problems
}

// impurity says what to use in place of a name that would make a run depend on more than its seed.
func impurity(pkg, name string) string {
	among := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	switch {
	case pkg == "time" && among("Now Since Until Sleep After AfterFunc Tick NewTimer NewTicker"),
		pkg == "context" && among("WithTimeout WithTimeoutCause WithDeadline WithDeadlineCause"):
		return "the kernel's clock"
	case path.Base(pkg) == "rand" && !among("New NewSource NewPCG PCG PCGSource Rand Source"), pkg == "hash/maphash":
		return "a stream keyed from the run's sim.Seed"
	}
	return ""
}

func determinism(dir string, file *ast.File) (problems []string) {
	// In sim/host, testing/synctest makes package time virtual, and the global generators are seeded.
	if layerOf(dir) < layerOf("policies") || layerOf(dir) > layerOf("sim") {
		return nil
	}
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg := strings.TrimSuffix(strings.Trim(spec.Path.Value, `"`), "/v2")
		if spec.Name != nil {
			imported[spec.Name.Name] = pkg
		} else {
			imported[path.Base(pkg)] = pkg
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if x, ok := selector.X.(*ast.Ident); ok {
				if instead := impurity(imported[x.Name], selector.Sel.Name); instead != "" {
					problems = append(problems, "uses "+x.Name+"."+selector.Sel.Name+"; use "+instead)
				}
			}
		}
	}
	return problems
}

func apply(t *testing.T, r rule, name, source string) []string {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	return r(path.Dir(name), file)
}

func TestHouseRules(t *testing.T) {
	checked := 0
	walkRepository(t, func(name string) {
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
			checked++
			for _, r := range []rule{importOrder, readOnly, determinism} {
				assert.Empty(t, apply(t, r, name, readFile(t, repositoryRoot(t), name)), name)
			}
		}
	})
	assert.Greater(t, checked, len(layers))
}

func TestHouseRulesCatchOffenders(t *testing.T) {
	for _, c := range []struct {
		rule         rule
		name, source string
	}{
		{importOrder, "sim/a.go", `import "` + module + `/sim/kube"`},
		{importOrder, "model/internal/capi/a.go", `import "` + module + `/policies"`},
		{importOrder, "model/policy/a.go", `import "` + module + `/model/internal/observe"`},
		{importOrder, "sim/host/internal/a/a.go", `import "` + module + `/sim"`},
		{importOrder, "sim/host/a.go", `import "` + module + `/sim/host/example/api/v1"`},
		{importOrder, "cmd/simcmd/a.go", `import "` + module + `/cmd/sim-real/internal/a"`},
		{importOrder, "util/a.go", ``},
		{readOnly, "reports/a.go", `import "` + module + `/scenarios"`},
		{readOnly, "reports/internal/a/a.go", `import "` + module + `/model"`},
		{determinism, "sim/a.go", `import clock "time"; var now = clock.Now`},
		{determinism, "policies/internal/a/a.go", `import "math/rand/v2"; var n = rand.IntN(3)`},
		{determinism, "model/a.go", `import "crypto/rand"; var r = rand.Reader`},
	} {
		assert.Len(t, apply(t, c.rule, c.name, "package p; "+c.source), 1, c.name)
	}
}
