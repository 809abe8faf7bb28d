// Package dump picks from Kubernetes objects what bears on rollouts. Of configs
// and Secrets it keeps only digests.
package dump

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// MaxBytes is the most that the files of one dump may hold together.
const MaxBytes = 512 << 20

// An ID names an object.
type ID struct{ Namespace, Name string }

func (id ID) String() string { return id.Namespace + "/" + id.Name }

// Compare orders by namespace, then by name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// An Object is what every kind has.
type Object struct {
	ID
	Kind  string
	Place tree.Place
}

func (o Object) String() string { return o.Kind + " " + o.ID.String() }

// A Level says how much a note matters.
type Level uint8

// The levels.
const (
	Ignored Level = iota
	Assumed
	Warning
)

// A Note says what was left out or made up. Its text names no object, so that
// like notes can be listed as one.
type Note struct {
	Level  Level
	Object Object // may be zero
	Text   string
}

// A Dump holds the objects of some files.
type Dump struct {
	Clusters   map[ID]*Cluster
	Pools      map[ID]*Pool
	Sets       map[ID]*WindowsSet
	ConfigMaps map[ID]*ConfigMap
	Secrets    map[ID]Secret
	Machines   []Machine
	BYOH       int32 // the entries of WMCO's ConfigMap of instances
	// WindowsKey and WindowsUserData are digests of WMCO's Secrets.
	WindowsKey, WindowsUserData string
	// Newest is the latest timestamp. It stands in for the time of the dump.
	Newest time.Time
	Notes  []Note
	// Unused counts the objects that have no bearing, by kind.
	Unused map[string]int

	redactor *Redactor
	lastPool hypershift.Object
	seen     map[Object]string // digests, by objects without their places
}

// New returns an empty dump. Dumps that are compared must share their redactor, which may be nil.
func New(redactor *Redactor) *Dump {
	return &Dump{
		Clusters: map[ID]*Cluster{}, Pools: map[ID]*Pool{}, Sets: map[ID]*WindowsSet{}, ConfigMaps: map[ID]*ConfigMap{},
		Secrets: map[ID]Secret{}, Unused: map[string]int{}, redactor: redactor, seen: map[Object]string{},
	}
}

// Empty reports whether the dump has no cluster, pool or Windows node.
func (d *Dump) Empty() bool { return len(d.Clusters)+len(d.Pools)+len(d.Sets) == 0 && d.BYOH == 0 }

func (d *Dump) note(level Level, o Object, format string, args ...any) {
	d.Notes = append(d.Notes, Note{level, o, fmt.Sprintf(format, args...)})
}

// readers holds the kinds that are used, by "kind.group" in lower case.
var readers = map[string]struct {
	kind string
	read func(*Dump, Object, *tree.Node)
}{
	"hostedcluster.hypershift.openshift.io": {"HostedCluster", (*Dump).addCluster},
	"nodepool.hypershift.openshift.io":      {"NodePool", (*Dump).addPool},
	"machineset.machine.openshift.io":       {"MachineSet", (*Dump).addSet},
	"machine.cluster.x-k8s.io":              {"Machine", (*Dump).addMachine},
	"configmap.":                            {"ConfigMap", (*Dump).addConfigMap},
	"secret.":                               {"Secret", (*Dump).addSecret},
}

// Add takes what it needs out of an object.
func (d *Dump) Add(n *tree.Node) {
	kind, version := manifest.Text(n, "kind"), manifest.Text(n, "apiVersion")
	group, _, grouped := strings.Cut(version, "/")
	if !grouped {
		group = ""
	}
	if kind == "" || version == "" {
		d.note(Warning, Object{Place: n.Place}, "left out a document that has no kind or no apiVersion")
		return
	}
	reader, used := readers[strings.ToLower(kind+"."+group)]
	if !used {
		if d.redactor != nil && !strings.HasSuffix(group, "k8s.io") && !strings.HasSuffix(group, "openshift.io") {
			kind, group = "other", "" // a private group names its owner
		}
		d.Unused[strings.TrimSuffix(kind+"."+group, ".")]++
		return
	}
	namespace, name := cmp.Or(manifest.Text(n, "metadata.namespace"), "default"), manifest.Text(n, "metadata.name")
	if err := cmp.Or(document.CheckName(name, true), document.CheckName(namespace+"."+name, true)); err != nil {
		d.note(Warning, Object{Place: n.Place}, "left out a %s whose name or namespace is missing or not valid", reader.kind)
		return
	}
	o := Object{ID: ID{d.redactor.Alias("namespace", namespace), d.redactor.Alias(reader.kind, name)}, Kind: reader.kind}
	content := cmp.Or(manifest.Digest(n.Get("spec"), n.Get("data")), "empty")
	earlier := d.seen[o]
	d.seen[o], o.Place = cmp.Or(earlier, content), n.Place
	if earlier == "" {
		d.date(manifest.Text(n, "metadata.creationTimestamp"))
		reader.read(d, o, n)
	} else if earlier != content {
		d.note(Warning, o, "is there twice with different contents, and the first is used; give a later dump as --after, and import each management cluster by itself")
	}
}

// date reads a timestamp, which is zero if it is missing or bad.
func (d *Dump) date(s string) time.Time {
	t, _ := time.Parse(time.RFC3339, s)
	if t.After(d.Newest) {
		d.Newest = t
	}
	return t
}

// digest names values without showing them.
func (d *Dump) digest(values ...*tree.Node) string {
	return d.redactor.Alias("value", manifest.Digest(values...))
}

// DigestText names strings without showing them.
func (d *Dump) DigestText(s ...string) string {
	return d.redactor.Alias("value", manifest.DigestText(s...))
}

// Redactor returns the dump's redactor, which may be nil.
func (d *Dump) Redactor() *Redactor { return d.redactor }

// Redacted reports whether the dump's names and values are to stay hidden.
func (d *Dump) Redacted() bool { return d.redactor != nil }

type condition struct {
	status     string // in lower case
	reason     string
	message    string
	generation string
	since      time.Time
}

func (d *Dump) conditions(n *tree.Node, paths ...string) map[string]condition {
	all := map[string]condition{}
	for _, path := range paths {
		for _, c := range manifest.Items(n, path) {
			all[manifest.Text(c, "type")] = condition{
				text.Fold(manifest.Text(c, "status")), manifest.Text(c, "reason"), manifest.Text(c, "message"),
				manifest.Text(c, "observedGeneration"), d.date(manifest.Text(c, "lastTransitionTime")),
			}
		}
	}
	return all
}

// A Pause is a value of spec.pausedUntil.
type Pause struct {
	On    bool
	Until time.Time // zero for no end
	// Over is true if the status shows that Until has passed.
	Over bool
}

// Holds reports whether the pause lasts at a time.
func (p Pause) Holds(now time.Time) bool { return p.On && (p.Until.IsZero() || p.Until.After(now)) }

func (d *Dump) pause(o Object, spec *tree.Node, conditions map[string]condition, settled bool) Pause {
	value := manifest.TextOf(manifest.Take(spec, "pausedUntil"))
	if folded := text.Fold(value); folded == "" || folded == "true" || folded == "false" {
		return Pause{On: folded == "true"}
	}
	until, err := time.Parse(time.RFC3339, strings.ToUpper(value))
	if err != nil {
		d.note(Warning, o, "pausedUntil is %s, which is no boolean or time; like HyperShift, the scenario does not pause it", text.Quote(value))
		return Pause{}
	}
	return Pause{On: true, Until: until, Over: settled && conditions["ReconciliationActive"].status == "true"}
}

// A Redactor replaces names and digests by serial numbers. A nil one keeps them.
type Redactor struct {
	aliases   map[[2]string]string
	originals map[string]string
	counts    map[string]int
}

// NewRedactor returns a redactor that has seen no name.
func NewRedactor() *Redactor {
	return &Redactor{map[[2]string]string{}, map[string]string{}, map[string]int{}}
}

// Alias returns the serial name that stands for a name of some kind.
func (r *Redactor) Alias(kind, name string) string {
	if r == nil || name == "" {
		return name
	}
	key := [2]string{kind, name}
	if r.aliases[key] == "" {
		r.counts[kind]++
		r.aliases[key] = fmt.Sprintf("%s-%d", strings.ToLower(kind), r.counts[kind])
		r.originals[r.aliases[key]] = name
	}
	return r.aliases[key]
}

// Original returns the name that an alias stands for. Anything else is returned as it is.
func (r *Redactor) Original(alias string) string {
	if r == nil {
		return alias
	}
	return cmp.Or(r.originals[alias], alias)
}
