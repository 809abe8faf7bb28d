// Package importer reads dumps of real clusters, and makes a scenario of them.
package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/clusterapi"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/unplanned"
)

// Options says what to add to a dump.
type Options struct {
	// After names a later dump, whose differences become changes.
	After []string
	// Apply names manifests to merge over the dump, as "oc apply" would. Given After, they are merged over that.
	Apply []string
	// Guests ("CLUSTER=DUMP") gives clusters the Deployments, StatefulSets and PodDisruptionBudgets
	// of a dump. CLUSTER is a name, with or without its namespace, or a glob.
	Guests []string
	// Now is when the plan applies. The zero value means the start that Change gives, or else the newest timestamp of the dumps.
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
	names := slices.Concat(dumps, options.After, options.Apply, []string{options.Change})
	guests, err := parseGuests(options.Guests)
	if err != nil {
		return nil, nil, err
	}
	for _, g := range guests {
		names = append(names, g.file)
	}
	if first := slices.Index(names, "-"); first >= 0 && slices.Contains(names[first+1:], "-") {
		return nil, nil, errors.New("-: standard input can be read only once")
	}
	extra, err := options.readChange()
	if err != nil {
		return nil, nil, err
	}
	if extra != nil && options.Now.IsZero() {
		options.Now = extra.Start
	}
	r := newReader(&options, guests)
	f, err = r.forecast(dumps)
	if err != nil {
		return nil, nil, err
	}
	if extra != nil {
		forecast.RedactLabels(r.redactor, extra)
		if len(options.After)+len(options.Apply) > 0 {
			f.StageEdits(extra)
		}
		if err := f.Merge(extra); err != nil {
			return nil, nil, err
		}
	}
	source = f.Document.TOML()
	if len(source) > document.MaxBytes {
		return nil, nil, text.TooLarge("the scenario of "+labels(dumps), document.MaxBytes)
	}
	// What is printed must load, and this is where the limits are applied.
	compiled, err := load.Compile(labels(dumps), source, f.Document, load.Options{Registry: options.Registry})
	if err != nil {
		if options.Change == "" {
			err = fmt.Errorf("%s: %w", labels(dumps), err)
		}
		return nil, nil, err
	}
	for _, v := range compiled.Variants {
		f.NoteStages(v.Model.StagedGroups())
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

func (r *reader) forecast(dumps []string) (*forecast.Forecast, error) {
	releases := map[string]api.Release{}
	for _, arg := range r.Releases {
		image, version, _ := strings.Cut(arg, "=")
		release, err := document.ParseRelease(strings.TrimSpace(version))
		image = strings.TrimSpace(image)
		if err != nil || image == "" {
			return nil, fmt.Errorf("--release: want IMAGE=VERSION, as in sha256:a1141d57740a=4.21.2; got %s",
				text.Quote(arg))
		}
		releases[image] = release
	}
	before, after, err := r.read(dumps)
	if err != nil {
		return nil, err
	}
	if len(r.After) > 0 && after.empty() && len(after.openShift.ConfigMaps) == 0 {
		return nil, noFleet(r.After, r.found.Warnings())
	}
	if err := r.readGuests(); err != nil {
		return nil, err
	}
	f := forecast.Build(before.openShift, after.openShift, forecast.Options{
		Releases: releases,
		Now:      r.Now,
		Extend: func(f *forecast.Forecast) {
			clusterapi.Extend(f, before.plain, after.plain, r.Now)
			unplanned.Extend(f, before.others, after.others)
			r.extend(f, before, after)
			err = r.addGuests(f)
		},
	})
	if before.empty() || len(f.Document.Clusters)+len(f.Document.Windows) == 0 {
		return nil, noFleet(dumps, f.Warnings())
	}
	return f, err
}

func noFleet(names, warnings []string) error {
	const most = 5
	const advice = `found no HostedCluster, NodePool, Windows MachineSet, Cluster or MachineDeployment to import; ` +
		`try "oc get hostedclusters,nodepools,machinesets.machine.openshift.io -A -o yaml", ` +
		`or "kubectl get clusters,machinedeployments -A -o yaml"`
	lines := append([]string{advice}, warnings[:min(len(warnings), most)]...)
	return fmt.Errorf("%s: %s", labels(names), strings.Join(lines, "\n"))
}

func (o *Options) readFile(file string, limit int) ([]byte, error) {
	if file == "-" {
		return load.ReadStdin(o.Stdin, limit)
	}
	return text.ReadFile(file, limit)
}

// readChange returns nil if there is no such file.
func (o *Options) readChange() (*document.Document, error) {
	if o.Change == "" {
		return nil, nil
	}
	source, err := o.readFile(o.Change, document.MaxBytes)
	if err != nil {
		return nil, err
	}
	return document.Parse(load.Label(o.Change), source)
}
