package importer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/apply"
	"github.com/rollsim/rollsim/scenarios/internal/clusterapi"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
	"github.com/rollsim/rollsim/scenarios/internal/unplanned"
)

// objects is one dump, sorted by who manages its pools. The zero value stands for no dump.
type objects struct {
	openShift *dump.Dump
	plain     *clusterapi.Dump
	others    *unplanned.Dump
}

func (d objects) add(n *tree.Node) {
	d.others.Watch(n)
	if !d.plain.Add(n) {
		d.openShift.Add(n)
	}
}

func (d objects) empty() bool { return d.openShift.Empty() && d.plain.Empty() }

// A reader reads the files of one import.
type reader struct {
	*Options
	redactor *dump.Redactor
	// found holds the notes and gaps that come of the files themselves.
	found   forecast.Forecast
	remarks []apply.Remark
	guests  []guestDump
}

func newReader(o *Options, guests []guestDump) *reader {
	r := &reader{Options: o, guests: guests}
	if o.Redact {
		r.redactor = dump.NewRedactor()
	}
	return r
}

func (r *reader) newObjects() objects {
	return objects{dump.New(r.redactor), clusterapi.New(r.redactor), unplanned.New(r.redactor)}
}

// read returns the fleet before and after the change. Manifests to apply are merged as the dump
// goes by, so that no dump is held whole, or read twice.
func (r *reader) read(dumps []string) (before, after objects, err error) {
	before = r.newObjects()
	if len(r.After)+len(r.Apply) > 0 {
		after = r.newObjects()
	}
	addBefore, addAfter := before.add, after.add
	if len(r.Apply) > 0 {
		set := apply.New(after.add)
		if err := r.readAll(r.Apply, manifests, set.Add); err != nil {
			return before, after, err
		}
		if set.Empty() { // as when the command that renders them has failed
			lines := append([]string{"found no object to apply"}, r.found.Warnings()...)
			return before, after, fmt.Errorf("%s: %s", labels(r.Apply), strings.Join(lines, "\n"))
		}
		addAfter = set.Over
		if len(r.After) == 0 {
			addBefore = func(n *tree.Node) {
				set.Over(n)
				before.add(n)
			}
		}
		defer func() {
			set.Finish()
			r.remarks = set.Remarks
		}()
	}
	if err := r.readAll(dumps, firstDump, addBefore); err != nil {
		return before, after, err
	}
	return before, after, r.readAll(r.After, secondDump, addAfter)
}

// extend adds to a forecast what reading has found. It must come after all pools have been added.
func (r *reader) extend(f *forecast.Forecast, before, after objects) {
	f.Notes, f.Gaps = append(f.Notes, r.found.Notes...), append(f.Gaps, r.found.Gaps...)
	if after.plain != nil && !after.plain.Empty() {
		f.Notes = append(f.Notes, dump.Note{Level: dump.Assumed, Text: schemaUnchecked})
	}
	if len(r.Apply) > 0 {
		doubtKeys(f, before.openShift, after.openShift)
	}
	for _, remark := range r.remarks {
		o := dump.Object{Kind: remark.Kind, Place: remark.Place}
		o.Namespace, o.Name = r.redactor.Alias("namespace", remark.Namespace), r.redactor.Alias(remark.Kind, remark.Name)
		if remark.Supply == "" {
			f.Notes = append(f.Notes, dump.Note{Level: dump.Assumed, Object: o, Text: remark.Text})
			continue
		}
		name := strings.TrimPrefix(o.ID.String(), "/")
		why := fmt.Sprintf("%s %s %s", o.Kind, cmp.Or(name, "manifest"), remark.Text)
		f.Gaps = append(f.Gaps, forecast.Gap{Why: why, Supply: remark.Supply})
		doubtPools(f, o, forecast.Doubt{Why: why, Supply: remark.Supply})
	}
}

const schemaUnchecked = `Cluster API objects meet their schema, which is not checked; "kubectl apply --dry-run=server" checks it`

// doubtKeys doubts the pools whose key is applied, when the dump does not show the key that they have.
// Dumps seldom hold Secrets, and a Secret that somebody applies may well have changed.
func doubtKeys(f *forecast.Forecast, before, after *dump.Dump) {
	doubted := func(pool string) {
		f.Doubts = append(f.Doubts, forecast.Doubt{
			Pool: pool, Why: "the Secret with the key of its nodes is applied, and the dump does not show what it holds now",
			Supply: "add the Secret to the dump; only a digest is kept",
		})
	}
	unseen := map[string]bool{} // by the clusters' names in the scenario
	for id, c := range after.Clusters {
		key := dump.ID{Namespace: id.Namespace, Name: c.SSHKey}
		unseen[id.Namespace+"."+id.Name] = before.Secrets[key].SSHKey == "" && after.Secrets[key].SSHKey != "" &&
			before.Clusters[id] != nil && before.Clusters[id].SSHKey == c.SSHKey
	}
	for _, c := range f.Document.Clusters {
		for _, p := range c.Pools {
			if unseen[c.Name] {
				doubted(c.Name + "/" + p.Name)
			}
		}
	}
	for _, w := range f.Document.Windows {
		for _, set := range w.Sets {
			if before.WindowsKey == "" && after.WindowsKey != "" {
				doubted(w.Name + "/" + set.Name)
			}
		}
	}
}

// doubtPools doubts the pools that an object could bear on: those of its namespace, or all if it has none.
// If the object is itself a pool, only those of its name are in doubt.
func doubtPools(f *forecast.Forecast, o dump.Object, doubt forecast.Doubt) {
	isPool := o.Kind == "NodePool" || o.Kind == "MachineDeployment"
	for _, c := range f.Document.Clusters {
		if o.Namespace != "" && !strings.HasPrefix(c.Name, o.Namespace+".") {
			continue
		}
		for _, p := range c.Pools {
			if !isPool || p.Name == o.Name {
				doubt.Pool = c.Name + "/" + p.Name
				f.Doubts = append(f.Doubts, doubt)
			}
		}
	}
}
