package scenarios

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
)

// LoadOptions holds what the command line adds to a scenario file.
type LoadOptions struct {
	// Registry holds the policies. The zero value means [policies.Builtin].
	Registry policies.Registry
	// Variants, if not empty, names the variants to keep, by their base or whole names.
	Variants []string
	// Preset and Policies ("POINT=NAME") win over every variant's own choices.
	Preset   string
	Policies []string
	// Set ("KEY=VALUE") edits the scenario, after each variant's overrides.
	Set []string
	// Sweeps ("KEY=A,B,C") runs each variant with every combination of values.
	Sweeps []string
	// Stdin is read for the argument "-".
	Stdin io.Reader
}

// stdinName is what messages call standard input.
const stdinName = "stdin"

// Load reads a file, every *.toml file of a folder, a built-in scenario, or
// standard input for "-". A file wins over a built-in scenario of its name.
func Load(arg string, options LoadOptions) ([]*Scenario, error) {
	files, _ := filesIn(arg, ".toml")
	if len(files) > 0 {
		return loadFolder(files, options)
	}
	source, err := readScenario(arg, options.Stdin)
	if err != nil {
		return nil, err
	}
	s, err := Parse(arg, source, options)
	if err != nil {
		return nil, err
	}
	return []*Scenario{s}, nil
}

// filesIn lists a folder's files that have one of the extensions and are not hidden.
func filesIn(folder string, extensions ...string) ([]string, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || folder == "-" {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files, err
}

// loadFolder leaves out the scenarios that have none of the wanted variants.
func loadFolder(files []string, options LoadOptions) ([]*Scenario, error) {
	var loaded []*Scenario
	var failures []error
	var skipped, known []string
	for _, file := range files {
		source, err := text.ReadFile(file, document.MaxBytes)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		s, err := parse(file, source, options)
		switch {
		case err != nil:
			failures = append(failures, err)
			continue
		case len(s.Variants) == 0:
			skipped = append(skipped, file+": left out, as it has no variant "+strings.Join(options.Variants, " or "))
		default:
			loaded = append(loaded, s)
		}
		known = append(known, s.variantNames()...)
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

func readScenario(arg string, stdin io.Reader) ([]byte, error) {
	if arg == "-" {
		return readStdin(stdin, document.MaxBytes)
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
	if nearest := text.Nearest(stem(arg), Builtin()); nearest != "" {
		advice = fmt.Sprintf("did you mean the built-in %q?", nearest)
	}
	return nil, fmt.Errorf("%s: no such file, folder or built-in scenario; %s", arg, advice)
}

func readStdin(stdin io.Reader, limit int) ([]byte, error) {
	if stdin == nil {
		return nil, errors.New("-: there is no standard input to read")
	}
	return text.Read(stdinName, stdin, limit)
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// label returns what messages call a file.
func label(file string) string {
	if file == "-" {
		return stdinName
	}
	return file
}

// Parse reads one scenario. Errors and warnings call it file.
func Parse(file string, source []byte, options LoadOptions) (*Scenario, error) {
	s, err := parse(file, source, options)
	if err != nil {
		return nil, err
	}
	if err := checkWanted(label(file), options.Variants, s.variantNames()); err != nil {
		return nil, err
	}
	return s, nil
}

func parse(file string, source []byte, options LoadOptions) (*Scenario, error) {
	doc, err := document.Parse(label(file), source)
	if err != nil {
		return nil, err
	}
	return compile(file, source, doc, options)
}

func (s *Scenario) variantNames() []string {
	names := s.document.VariantNames()
	for _, v := range s.Variants {
		names = append(names, v.Name)
	}
	return names
}

func checkWanted(file string, wanted, known []string) error {
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: --variant: %w", file, text.Unknown("variant", name, slices.Compact(slices.Sorted(slices.Values(known)))))
		}
	}
	return nil
}

// compile builds the wanted variants of a document, of which there may be none.
func compile(file string, source []byte, doc *document.Document, options LoadOptions) (*Scenario, error) {
	s := &Scenario{
		Name: cmp.Or(doc.Name, stem(label(file))), Description: doc.Description,
		File: file, Source: source, document: doc, registry: options.registry(),
	}
	flags, err := document.ParseFlags(label(file), options.Preset, options.Policies, options.Set)
	if err != nil {
		return nil, err
	}
	runs, err := sweep(label(file), doc.VariantNames(), options)
	if err != nil {
		return nil, err
	}
	warned := map[string]bool{}
	for _, run := range runs {
		v, compiled, err := run.compile(doc, flags, s.registry)
		if err != nil {
			if len(s.Variants) > 0 { // the others passed, so the cause lies in this one
				err = fmt.Errorf("%w (in variant %q)", err, run.name())
			}
			return nil, err
		}
		if total := compiled.Size * len(runs); total > document.MaxLoaded {
			return nil, fmt.Errorf("%s: %d variants of %d clusters, pools, changes and faults are more than the limit of %d in all",
				label(file), len(runs), compiled.Size, document.MaxLoaded)
		}
		s.Variants = append(s.Variants, v)
		for _, warning := range compiled.Warnings {
			if !warned[warning] {
				warned[warning], s.Warnings = true, append(s.Warnings, warning)
			}
		}
	}
	return s, nil
}

func (o LoadOptions) registry() policies.Registry {
	for _, point := range policies.Points() {
		if len(o.Registry.Policies(point)) > 0 {
			return o.Registry
		}
	}
	return policies.Builtin()
}
