// Package load reads scenario files, and compiles their variants.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Options holds what the command line adds to a scenario file.
type Options struct {
	// Registry holds the policies. The zero value means [policies.Builtin].
	Registry policies.Registry
	// Variants, if not empty, names the variants to keep, by their base or whole names.
	Variants []string
	// Preset and Policies ("POINT=NAME") win over every variant's own choices.
	Preset   string
	Policies []string
	// Engine, if not empty, wins over every variant's own. Set and Sweeps take the key "engine" too.
	Engine string
	// Set ("KEY=VALUE") edits the scenario, after each variant's overrides.
	Set []string
	// Sweeps ("KEY=A,B,C") runs each variant with every combination of values.
	Sweeps []string
	// Stdin is read for the argument "-".
	Stdin io.Reader
}

// stdinName is what messages call standard input.
const stdinName = "stdin"

// Load reads a file, a folder, a built-in scenario or standard input.
func Load(builtin Builtin, arg string, options Options) ([]*result.Scenario, error) {
	if files := scenarioFiles(arg); len(files) > 0 {
		return loadFolder(files, options)
	}
	source, err := readScenario(builtin, arg, options.Stdin)
	if err != nil {
		return nil, err
	}
	s, err := Parse(arg, source, options)
	if err != nil {
		return nil, err
	}
	return []*result.Scenario{s}, nil
}

// scenarioFiles lists the *.toml files of a folder that are not hidden.
func scenarioFiles(folder string) (files []string) {
	// Opening a named pipe would block, so only a folder is opened.
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || folder == "-" {
		return nil
	}
	entries, _ := os.ReadDir(folder) // readScenario reports a folder that cannot be read
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".toml") {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

// loadFolder leaves out the scenarios that have none of the wanted variants.
func loadFolder(files []string, options Options) ([]*result.Scenario, error) {
	var loaded []*result.Scenario
	var failures []error
	var skipped, known []string
	for _, file := range files {
		s, names, err := loadFile(file, options)
		switch {
		case err != nil:
			failures = append(failures, err)
			continue
		case len(s.Variants) == 0:
			skipped = append(skipped, file+": left out, as it has no variant "+strings.Join(options.Variants, " or "))
		default:
			loaded = append(loaded, s)
		}
		known = append(known, names...)
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	if err := checkWanted(filepath.Dir(files[0]), options.Variants, known); err != nil {
		return nil, err
	}
	loaded[0].Warnings = append(loaded[0].Warnings, skipped...)
	return loaded, nil
}

// loadFile returns a scenario that may have none of the wanted variants, and the names that it has.
func loadFile(file string, options Options) (*result.Scenario, []string, error) {
	source, err := text.ReadFile(file, document.MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	doc, err := document.Parse(file, source)
	if err != nil {
		return nil, nil, err
	}
	s, err := compile(file, source, doc, options)
	if err != nil {
		return nil, nil, err
	}
	return s, variantNames(doc, s), nil
}

func readScenario(builtin Builtin, arg string, stdin io.Reader) ([]byte, error) {
	if arg == "-" {
		return ReadStdin(stdin, document.MaxBytes)
	}
	info, err := os.Stat(arg)
	if err == nil && !info.IsDir() {
		return text.ReadFile(arg, document.MaxBytes)
	}
	if source, err := builtin.ReadFile(arg + ".toml"); err == nil {
		return source, nil
	}
	if err == nil {
		if _, err := os.ReadDir(arg); err != nil {
			return nil, text.Named(arg, err)
		}
		return nil, fmt.Errorf("%s: the folder has no *.toml file", arg)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, text.Named(arg, err)
	}
	advice := `"sim list scenarios" shows the built-in ones`
	if nearest := text.Nearest(stem(arg), builtin.Names()); nearest != "" {
		advice = fmt.Sprintf("did you mean the built-in %q?", nearest)
	}
	return nil, fmt.Errorf("%s: no such file, folder or built-in scenario; %s", arg, advice)
}

// ReadStdin reads at most limit bytes, or fails.
func ReadStdin(stdin io.Reader, limit int) ([]byte, error) {
	if stdin == nil {
		return nil, errors.New("-: there is no standard input to read")
	}
	return text.Read(stdinName, stdin, limit)
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// Label returns what messages call a file.
func Label(file string) string {
	if file == "-" {
		return stdinName
	}
	return file
}

// Parse reads one scenario.
func Parse(file string, source []byte, options Options) (*result.Scenario, error) {
	doc, err := document.Parse(Label(file), source)
	if err != nil {
		return nil, err
	}
	return Compile(file, source, doc, options)
}

// Compile is [Parse] for a source that has been parsed already.
func Compile(file string, source []byte, doc *document.Document, options Options) (*result.Scenario, error) {
	s, err := compile(file, source, doc, options)
	if err != nil {
		return nil, err
	}
	if err := checkWanted(Label(file), options.Variants, variantNames(doc, s)); err != nil {
		return nil, err
	}
	return s, nil
}

// variantNames lists what --variant may name: the file's variants, and the points of a sweep.
func variantNames(doc *document.Document, s *result.Scenario) []string {
	names := doc.VariantNames()
	for _, v := range s.Variants {
		names = append(names, v.Name)
	}
	return names
}

func checkWanted(file string, wanted, known []string) error {
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			names := slices.Compact(slices.Sorted(slices.Values(known)))
			return fmt.Errorf("%s: --variant: %w", file, text.Unknown("variant", name, names))
		}
	}
	return nil
}

// compile builds the wanted variants of a document, of which there may be none.
func compile(file string, source []byte, doc *document.Document, options Options) (*result.Scenario, error) {
	s := &result.Scenario{
		Name: cmp.Or(doc.Name, stem(Label(file))), Description: doc.Description,
		File: file, Source: source,
	}
	flags, err := document.ParseFlags(Label(file), options.Preset, options.Policies, options.Set)
	if err != nil {
		return nil, err
	}
	flags.Registry = options.registry()
	flags.ChooseEngine(Label(file), options.Engine)
	runs, err := sweep(Label(file), doc.VariantNames(), options)
	if err != nil {
		return nil, err
	}
	warned := map[string]bool{}
	for _, run := range runs {
		v, compiled, err := run.compile(doc, flags)
		if err != nil {
			if len(s.Variants) > 0 { // the others passed, so the cause lies in this one
				err = fmt.Errorf("%w (in variant %q)", err, run.name())
			}
			return nil, err
		}
		if total := compiled.Size * len(runs); total > document.MaxLoaded {
			return nil, fmt.Errorf(
				"%s: %d variants of %d clusters, pools, changes and faults are more than the limit of %d in all",
				Label(file), len(runs), compiled.Size, document.MaxLoaded)
		}
		s.Variants = append(s.Variants, v)
		for _, warning := range compiled.Warnings {
			if !warned[warning] {
				warned[warning] = true
				s.Warnings = append(s.Warnings, warning)
			}
		}
	}
	lowerDefaultSeeds(s)
	return s, nil
}

// registry returns the built-in policies in place of a registry that has none.
func (o Options) registry() policies.Registry {
	if o.Registry.Err() != nil {
		return o.Registry
	}
	for _, point := range policies.Points() {
		if len(o.Registry.Policies(point)) > 0 {
			return o.Registry
		}
	}
	return policies.Builtin().WithInvariants(o.Registry.Invariants()...).WithEngines(o.Registry.Engines()...)
}
