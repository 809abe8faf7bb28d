package cases

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/scenarios"
)

var (
	mutate   = flag.String("mutate", "", "mutate the observers' conditions whose FILE:LINE and text match this pattern")
	verdicts = flag.Bool("verdicts", false, "print the verdicts of random cases")
)

const verdictBatches, batchSize = 100, 10

// TestVerdicts prints what TestMutants compares.
func TestVerdicts(t *testing.T) {
	if !*verdicts {
		t.Skip("TestMutants runs this")
	}
	registry := withWrongPolicies()
	for batch := range verdictBatches {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			for seed := batch * batchSize; seed < (batch+1)*batchSize; seed++ {
				source := randomCase(uint64(seed), registry).source()
				s, err := scenarios.Parse("case.toml", []byte(source), scenarios.LoadOptions{Registry: registry})
				if err != nil {
					continue
				}
				o, err := s.Variants[0].Model.Run(t.Context(), model.Options{Seed: 1, Policies: s.Variants[0].Policies})
				require.NoError(t, err, source)
				var found []string
				for _, f := range slices.Concat(o.Findings, o.Excused) {
					found = append(found, f.Metric.String())
				}
				slices.Sort(found)
				fmt.Printf("verdict %d %v\n", seed, found)
			}
		})
	}
}

// TestMutants forces each condition of the observers to be true, and then false. A mutant that passes this
// package's quick tests must give the same verdicts, in 1,000 random cases, as the observers do.
func TestMutants(t *testing.T) {
	if *mutate == "" {
		t.Skip("pass -mutate . to run it, which takes minutes")
	}
	b := buildMutants(t)
	tests, batches := b.reach(`^Test(Verdicts|Mutants|EveryValueOfAPassingFault|UnrelatedFaults.*)$`, "."), b.reach("", "^TestVerdicts$")
	original, _ := b.run("", "-verdicts", "-test.run=^TestVerdicts$")
	known := map[string]string{}
	for _, m := range verdictLine.FindAllStringSubmatch(original, -1) {
		known[m[1]] = m[2]
	}
	var all, caught int
	for id, condition := range b.conditions {
		for _, forced := range []bool{true, false} {
			if !regexp.MustCompile(*mutate).MatchString(condition) {
				continue
			}
			all++
			// It can make a difference only where the condition is the opposite at some time.
			mutant, opposite := fmt.Sprint(id, forced), fmt.Sprint(id, !forced)
			if _, passes := b.runOnly(mutant, tests[opposite]); !passes {
				caught++
				continue
			}
			out, ends := b.runOnly(mutant, batches[opposite], "-verdicts")
			if witness := simplestDifference(known, out); witness != "" || !ends {
				t.Errorf("no test catches %s made %v\n%s", condition, forced, cmp.Or(witness, "which crashes"))
			}
		}
	}
	t.Logf("%d mutants: the tests catch %d", all, caught)
}

var verdictLine = regexp.MustCompile(`(?m)^verdict (\d+) (.*)$`)

func simplestDifference(known map[string]string, out string) (witness string) {
	registry := withWrongPolicies()
	for _, m := range verdictLine.FindAllStringSubmatch(out, -1) {
		var seed uint64
		if _, err := fmt.Sscan(m[1], &seed); err != nil || m[2] == known[m[1]] {
			continue
		}
		c := randomCase(seed, registry)
		text := fmt.Sprintf("%s | %s | %s | %s\ngives %s in place of %s", c.fleet, c.changes, c.faults, c.variant, m[2], known[m[1]])
		if witness == "" || len(text) < len(witness) {
			witness = text
		}
	}
	return witness
}

// mutants is this package's test binary, in which the environment can force one condition.
type mutants struct {
	*testing.T
	binary     string
	conditions []string
}

// hook joins each mutated package. With no mutant, it prints each value that a condition takes, once.
const hook = `
import ("fmt"; "os"; "sync/atomic")
var mutantID, mutantValue = func() (id int, value bool) { id = -1; fmt.Sscan(os.Getenv("MUTANT"), &id, &value); return }()
var mutantSeen [4000][2]atomic.Bool
func mutant(id int, value bool) bool {
	if id == mutantID { return mutantValue }
	if i := map01(value); mutantID < 0 && !mutantSeen[id][i].Load() { mutantSeen[id][i].Store(true); fmt.Println("seen", id, value) }
	return value
}
func map01(b bool) int { if b { return 1 }; return 0 }`

func buildMutants(t *testing.T) *mutants {
	dir := t.TempDir()
	b, overlay := &mutants{T: t, binary: filepath.Join(dir, "cases.test")}, map[string]string{}
	replace := func(file, source string) {
		overlay[file] = filepath.Join(dir, fmt.Sprint(len(overlay)))
		require.NoError(t, os.WriteFile(overlay[file], []byte(source), 0o666))
	}
	for _, name := range []string{"check", "facts"} {
		folder, err := filepath.Abs("../../../model/internal/" + name)
		require.NoError(t, err)
		files, err := filepath.Glob(folder + "/*.go")
		require.NoError(t, err)
		for _, file := range files {
			replace(file, b.instrument(file))
		}
		replace(folder+"/mutant.go", "package "+name+hook)
	}
	data, err := json.Marshal(map[string]any{"Replace": overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(dir+"/overlay.json", data, 0o666))
	out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", dir+"/overlay.json", "-o", b.binary).CombinedOutput()
	require.NoError(t, err, string(out))
	return b
}

// instrument wraps each condition: a comparison, an operand of && or ||, or all that an if or a case tests.
func (b *mutants) instrument(file string) string {
	source, err := os.ReadFile(file)
	require.NoError(b, err)
	positions := token.NewFileSet()
	parsed, err := parser.ParseFile(positions, file, source, parser.SkipObjectResolution)
	require.NoError(b, err)
	before, after, wrapped := map[int]string{}, map[int]string{}, map[ast.Expr]bool{}
	wrap := func(e ast.Expr) {
		if binary, ok := ast.Unparen(e).(*ast.BinaryExpr); wrapped[e] || ok && (binary.Op == token.LAND || binary.Op == token.LOR) {
			return
		}
		from, to := positions.Position(e.Pos()), positions.Position(e.End())
		wrapped[e] = true
		before[from.Offset] += fmt.Sprintf("mutant(%d, ", len(b.conditions))
		after[to.Offset] += ")"
		b.conditions = append(b.conditions, fmt.Sprintf("%s:%d `%s`", filepath.Base(file), from.Line, source[from.Offset:to.Offset]))
	}
	for node := range ast.Preorder(parsed) {
		switch n := node.(type) {
		case *ast.IfStmt:
			wrap(n.Cond)
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				if n.Tag == nil {
					for _, e := range clause.(*ast.CaseClause).List {
						wrap(e)
					}
				}
			}
		case *ast.BinaryExpr:
			switch n.Op {
			case token.LAND, token.LOR:
				wrap(n.X)
				wrap(n.Y)
			case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
				wrap(n)
			}
		}
	}
	var out strings.Builder
	for i, c := range source {
		out.WriteString(after[i] + before[i])
		out.WriteByte(c)
	}
	return out.String()
}

func (b *mutants) run(mutant string, args ...string) (out string, passed bool) {
	cmd := exec.CommandContext(b.Context(), b.binary, append([]string{"-test.failfast", "-case-seeds=1"}, args...)...)
	cmd.Env = append(os.Environ(), "MUTANT="+mutant, "GOMAXPROCS=1", "GOGC=400")
	data, err := cmd.Output()
	return string(data), err == nil
}

// runOnly takes a mutant that hangs for one that fails.
func (b *mutants) runOnly(mutant string, patterns []string, args ...string) (out string, passed bool) {
	if len(patterns) == 0 {
		return "", true
	}
	return b.run(mutant, append(args, "-test.timeout=1m", "-test.run="+strings.Join(patterns, "|"))...)
}

// reach returns, for each value of each condition, patterns for the subtests in which it occurs.
func (b *mutants) reach(skip, run string) map[string][]string {
	list, passed := b.run("", "-verdicts", "-test.v", "-test.run="+run, "-test.skip="+skip)
	require.True(b, passed, "the tests must pass with no mutant")
	reached := map[string][]string{}
	for _, name := range regexp.MustCompile(`(?m)^=== RUN +([^/\s]+)/(\S+)$`).FindAllStringSubmatch(list, -1) {
		pattern := "^" + name[1] + "$/^" + regexp.QuoteMeta(name[2]) + "$"
		out, _ := b.run("", "-verdicts", "-test.run="+pattern)
		for _, seen := range regexp.MustCompile(`(?m)^seen (.*)$`).FindAllStringSubmatch(out, -1) {
			reached[seen[1]] = append(reached[seen[1]], pattern)
		}
	}
	return reached
}
