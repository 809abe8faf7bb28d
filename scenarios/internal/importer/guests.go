package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/guest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// A guestDump is one of [Options.Guests].
type guestDump struct {
	clusters, file string
	objects        *guest.Dump
}

// parseGuests reads no file yet.
func parseGuests(args []string) ([]guestDump, error) {
	var all []guestDump
	for _, arg := range args {
		clusters, file, _ := strings.Cut(arg, "=")
		clusters = strings.Replace(strings.TrimSpace(clusters), "/", ".", 1)
		if _, badGlob := path.Match(clusters, ""); badGlob != nil || clusters == "" || file == "" {
			return nil, fmt.Errorf("--guest: want CLUSTER=DUMP, as in prod-1=apps.yaml or 'prod-*=apps.yaml'; got %s", text.Quote(arg))
		}
		all = append(all, guestDump{clusters: clusters, file: file})
	}
	return all, nil
}

func (r *reader) readGuests() error {
	for i := range r.guests {
		g := &r.guests[i]
		g.objects = &guest.Dump{}
		if err := cmp.Or(r.readAll([]string{g.file}, guestObjects, g.objects.Add), g.objects.Err()); err != nil {
			return err
		}
		if g.objects.Empty() {
			return fmt.Errorf(`%s: found no Deployment, StatefulSet or PodDisruptionBudget; try "oc get deployments,statefulsets,pdb -A -o yaml" `+
				"in the cluster that runs them", labels([]string{g.file}))
		}
	}
	return nil
}

// A host is a cluster of the scenario, of any kind.
type host struct {
	name      string
	pools     []string
	workloads *[]document.Workload
}

func hostsOf(d *document.Document) (hosts []host) {
	for i := range d.Clusters {
		c := &d.Clusters[i]
		h := host{name: c.Name, workloads: &c.Workloads}
		for _, p := range c.Pools {
			h.pools = append(h.pools, p.Name)
		}
		hosts = append(hosts, h)
	}
	for i := range d.Windows {
		w := &d.Windows[i]
		h := host{name: w.Name, workloads: &w.Workloads}
		for _, set := range w.Sets {
			h.pools = append(h.pools, set.Name)
		}
		if w.BYOH > 0 {
			h.pools = append(h.pools, spec.BYOHSet)
		}
		hosts = append(hosts, h)
	}
	return hosts
}

// addGuests gives the clusters their workloads.
func (r *reader) addGuests(f *forecast.Forecast) error {
	hosts := hostsOf(f.Document)
	if len(hosts) == 0 {
		return nil // the import fails for that
	}
	dumps := map[string][]*guest.Dump{}
	for _, g := range r.guests {
		names, err := r.named(g.clusters, hosts)
		if err != nil {
			return fmt.Errorf("--guest: %w", err)
		}
		for _, name := range names {
			dumps[name] = append(dumps[name], g.objects)
		}
	}
	total := 0
	for _, h := range hosts {
		if dumps[h.name] == nil {
			continue
		}
		workloads, err := guest.Workloads(f, r.redactor, h.name, h.pools, dumps[h.name])
		if err != nil {
			return err
		}
		if total += len(workloads); total > document.MaxWorkloads {
			return fmt.Errorf("--guest: the clusters have more than the limit of %d workloads in all", document.MaxWorkloads)
		}
		*h.workloads = workloads
	}
	return nil
}

// named returns the clusters that a glob matches, by their names in the scenario or in the dump, with or without the namespace.
func (r *reader) named(glob string, hosts []host) (matched []string, err error) {
	var all []string
	for _, h := range hosts {
		if h.name == glob {
			return []string{glob}, nil
		}
		namespace, name, _ := strings.Cut(h.name, ".")
		names := []string{h.name, name, r.redactor.Original(name), r.redactor.Original(namespace) + "." + r.redactor.Original(name)}
		if slices.ContainsFunc(names, func(name string) bool { return name != "" && document.Matches(glob, name) }) {
			matched = append(matched, h.name)
		}
		all = append(all, h.name)
	}
	switch {
	case len(matched) == 0:
		return nil, text.Unknown("cluster of the dump", glob, all)
	case len(matched) > 1 && !strings.ContainsAny(glob, "*?["):
		return nil, fmt.Errorf("%s is the name of both %s and %s; give its namespace too", text.Quote(glob), matched[0], matched[1])
	}
	return matched, nil
}
