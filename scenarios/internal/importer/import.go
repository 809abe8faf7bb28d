// Package importer reads dumps of real clusters, and makes a scenario of them.
package importer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/clusterapi"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Options says what to add to a dump.
type Options struct {
	// After names a later dump, whose differences become changes.
	After []string
	// Now is when the plan applies. The zero value means the newest timestamp of the dumps.
	Now time.Time
	// Change names a file in scenario syntax whose changes, variants and other keys are added.
	Change string
	// Releases ("IMAGE=VERSION") gives the versions of release images that show
	// none. IMAGE is the end of a name, or the start of a digest.
	Releases []string
	// Redact replaces the dumps' names and digests by serial numbers.
	Redact bool
	// Registry holds the policies that Change may name. The zero value means [policies.Builtin].
	Registry policies.Registry
	// Stdin is read for the name "-".
	Stdin io.Reader
}

// Import returns what the dumps show, and that as a scenario file.
func Import(dumps []string, options Options) (f *forecast.Forecast, source []byte, err error) {
	names := slices.Concat(dumps, options.After, []string{options.Change})
	if first := slices.Index(names, "-"); first >= 0 && slices.Contains(names[first+1:], "-") {
		return nil, nil, errors.New("-: standard input can be read only once")
	}
	f, err = options.forecast(dumps)
	if err != nil {
		return nil, nil, err
	}
	if options.Change != "" {
		if err := options.merge(f); err != nil {
			return nil, nil, err
		}
	}
	source = f.Document.TOML()
	if len(source) > document.MaxBytes {
		return nil, nil, text.TooLarge("the scenario of "+labels(dumps), document.MaxBytes)
	}
	// What is printed must load, and this is where the limits are applied.
	_, err = load.Compile(labels(dumps), source, f.Document, load.Options{Registry: options.Registry})
	if err != nil {
		if options.Change == "" {
			err = fmt.Errorf("%s: %w", labels(dumps), err)
		}
		return nil, nil, err
	}
	return f, source, nil
}

func labels(names []string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = load.Label(name)
	}
	return strings.Join(all, ", ")
}

func (o *Options) forecast(dumps []string) (*forecast.Forecast, error) {
	releases := map[string]api.Release{}
	for _, arg := range o.Releases {
		image, version, _ := strings.Cut(arg, "=")
		release, err := document.ParseRelease(strings.TrimSpace(version))
		image = strings.TrimSpace(image)
		if err != nil || image == "" {
			return nil, fmt.Errorf("--release: want IMAGE=VERSION, as in sha256:a1141d57740a=4.21.2; got %s",
				text.Quote(arg))
		}
		releases[image] = release
	}
	var redactor *dump.Redactor
	if o.Redact {
		redactor = dump.NewRedactor()
	}
	before, err := o.read(dumps, redactor)
	if err != nil {
		return nil, err
	}
	var after objects
	if len(o.After) > 0 {
		after, err = o.read(o.After, redactor)
		if err != nil {
			return nil, err
		}
		if after.empty() && len(after.openShift.ConfigMaps) == 0 {
			return nil, noFleet(o.After, nil)
		}
	}
	f := forecast.Build(before.openShift, after.openShift, forecast.Options{
		Releases: releases,
		Now:      o.Now,
		Extend:   func(f *forecast.Forecast) { clusterapi.Extend(f, before.plain, after.plain, o.Now) },
	})
	if before.empty() || len(f.Document.Clusters)+len(f.Document.Windows) == 0 {
		return nil, noFleet(dumps, f.Warnings())
	}
	return f, nil
}

func noFleet(names, warnings []string) error {
	const most = 5
	const advice = `found no HostedCluster, NodePool or Windows MachineSet to import; ` +
		`try "oc get hostedclusters,nodepools,machinesets.machine.openshift.io -A -o yaml"`
	lines := append([]string{advice}, warnings[:min(len(warnings), most)]...)
	return fmt.Errorf("%s: %s", labels(names), strings.Join(lines, "\n"))
}

// objects is one dump, sorted by who manages its pools.
type objects struct {
	openShift *dump.Dump
	plain     *clusterapi.Dump
}

func (d objects) add(n *tree.Node) {
	if !d.plain.Add(n) {
		d.openShift.Add(n)
	}
}

func (d objects) empty() bool { return d.openShift.Empty() && d.plain.Empty() }

func (o *Options) read(names []string, redactor *dump.Redactor) (objects, error) {
	files, err := dumpFiles(names)
	if err != nil {
		return objects{}, err
	}
	d := objects{dump.New(redactor), clusterapi.New(redactor)}
	total := 0
	for _, file := range files {
		data, err := o.readFile(file, dump.MaxBytes)
		total += len(data)
		if total > dump.MaxBytes {
			err = text.TooLarge(labels(names), dump.MaxBytes)
		}
		if err == nil {
			err = manifest.Read(load.Label(file), data, d.add)
		}
		if err != nil {
			return objects{}, err
		}
	}
	return d, nil
}

func (o *Options) readFile(file string, limit int) ([]byte, error) {
	if file == "-" {
		return load.ReadStdin(o.Stdin, limit)
	}
	return text.ReadFile(file, limit)
}

// dumpFiles replaces each folder by the YAML and JSON files in and below it that are not hidden.
func dumpFiles(names []string) (files []string, err error) {
	extensions := []string{".yaml", ".yml", ".json"}
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() || name == "-" {
			files = append(files, name)
			continue
		}
		found := len(files)
		err := fs.WalkDir(os.DirFS(name), ".", func(path string, entry fs.DirEntry, err error) error {
			switch file := filepath.Join(name, path); {
			case err != nil:
				return text.Named(file, err)
			case path != "." && strings.HasPrefix(entry.Name(), "."):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
				files = append(files, file)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == found {
			return nil, fmt.Errorf("%s: the folder has no *.yaml, *.yml or *.json file", name)
		}
	}
	return files, nil
}

func (o *Options) merge(f *forecast.Forecast) error {
	source, err := o.readFile(o.Change, document.MaxBytes)
	if err != nil {
		return err
	}
	extra, err := document.Parse(load.Label(o.Change), source)
	if err != nil {
		return err
	}
	return f.Merge(extra)
}
