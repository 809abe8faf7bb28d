// Package scenarios loads scenario files, runs, explains and searches them, and imports cluster dumps.
// The built-in scenarios are the *.toml files beside its source.
package scenarios

import (
	"context"
	"embed"

	"github.com/rollsim/rollsim/scenarios/internal/explain"
	"github.com/rollsim/rollsim/scenarios/internal/importer"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/internal/search"
)

// The arguments of the functions below.
//
//nolint:revive // the comments are on the types that these name
type (
	LoadOptions    = load.Options
	RunOptions     = run.Options
	ExplainOptions = explain.Options
	ExploreOptions = search.Options
	ImportOptions  = importer.Options
	Part           = run.Part
)

//go:embed *.toml
var files embed.FS

// Builtin lists the names of the built-in scenarios, which [Load] finds from any folder.
func Builtin() []string { return load.Builtin{FS: files}.Names() }

// LoadBuiltin reads a built-in scenario, even if a file has its name.
func LoadBuiltin(name string, options LoadOptions) (*Scenario, error) {
	return load.Builtin{FS: files}.Load(name, options)
}

// Load reads a file, every *.toml file of a folder, a built-in scenario, or
// standard input for "-". A file wins over a built-in scenario of its name.
func Load(arg string, options LoadOptions) ([]*Scenario, error) {
	return load.Load(load.Builtin{FS: files}, arg, options)
}

// Parse reads one scenario. Errors and warnings call it file.
func Parse(file string, source []byte, options LoadOptions) (*Scenario, error) {
	return load.Parse(file, source, options)
}

// Run runs every variant of every scenario on the same seeds, and sums them up.
//
// If ctx ends first, it returns a partial result and no error. If a policy panics
// or spins, it returns an error that names the first variant and seed in which
// that happens, and wraps a [*sim.PanicError] or [sim.ErrSpin].
func Run(ctx context.Context, scenarios []*Scenario, options RunOptions) (*Result, error) {
	return run.Run(ctx, scenarios, options)
}

// Merge returns the result that running all the shards' seeds together would
// have given. It fails, naming the file, unless the parts are every shard of the
// same work, once each and whole. Their order does not matter.
func Merge(parts []Part) (*Result, error) { return run.Merge(parts) }

// Compare returns one line for each way in which a result departs from a baseline:
// a changed count, a time that moved by over 1% and over a second, or over 10%
// more work (api_writes, reconciles, events). It ignores digests, and metrics that
// the baseline lacks, so the baseline may come from an earlier release.
func Compare(baseline, current *Result) []string { return run.Compare(baseline, current) }

// Explain traces one run, follows each kind of finding back to its cause, and
// confirms that by running again without each change and fault.
func Explain(ctx context.Context, scenario *Scenario, options ExplainOptions) (*Explanation, error) {
	return explain.Explain(ctx, scenario, options)
}

// Replays runs one telling seed of each scenario again, for the plots of single runs:
// the first seed with a violation, in its variant and in as many others as are cheap.
// Their traces keep only the Steps of changes and faults, so no StepID is valid, and may be Thinned.
// Once ctx is cancelled it returns those that it has.
func Replays(ctx context.Context, loaded []*Scenario, r *Result) ([]Replay, error) {
	return explain.Replays(ctx, loaded, r)
}

// Explore searches for histories in which a variant's policies violate something,
// and shrinks one of each kind. If ctx ends, it returns what it has, marked as partial.
//
// It refuses a variant that was built by hand, or whose World, Model or Policies have been changed:
// what it finds is a scenario file, which could not state them.
func Explore(ctx context.Context, s *Scenario, v *Variant, options ExploreOptions) (*Exploration, error) {
	runs, err := load.SearchRuns(v)
	if err != nil && !options.Systematic {
		return nil, err
	}
	if options.Runs == 0 && options.Time == 0 && !options.Systematic {
		options.Runs = runs
	}
	e, err := search.Explore(ctx, s, v, options)
	if e != nil {
		e.Search.Engine = load.EngineName(v)
	}
	return e, err
}

// MergeExplorations joins the shards of a search, which were read from these files,
// into what one machine would have found.
func MergeExplorations(files []string, shards []*Exploration) (*Exploration, error) {
	return search.Merge(files, shards)
}

// Version returns the version of rollsim in this program, or "(devel)" if its build recorded none.
func Version() string { return run.Version() }
