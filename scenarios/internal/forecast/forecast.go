// Package forecast turns a dump, and the differences from a later one, into a
// scenario. It also keeps track of what the dumps cannot tell.
package forecast

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
)

// A Forecast is a scenario made from dumps.
type Forecast struct {
	Document *document.Document
	// Start is when the plan applies, in UTC. It is zero if nothing tells.
	Start  time.Time
	Notes  []dump.Note
	Doubts []Doubt
	// Underway holds the pools whose rollout had begun, as "CLUSTER/POOL".
	Underway map[string]bool
	Accounts map[string]*Account // by pool
	Gaps     []Gap
	// Nodes holds what each pool tells of its nodes.
	Nodes map[string]dump.Node
	// Budgets names the PodDisruptionBudgets of each imported workload, by "CLUSTER/WORKLOAD".
	Budgets map[string]string

	begun int // how many of the first changes are under way in the dump
}

// Options is what [Build] needs besides the dumps.
type Options struct {
	// Releases gives the versions of release images, by the ends of their names.
	Releases map[string]api.Release
	// Now is when the plan applies. Zero means the dump's newest timestamp.
	Now time.Time
	// Extend, if not nil, adds what other kinds of object show, before the scenario's opening comment is written.
	Extend func(*Forecast)
}

type builder struct {
	Forecast
	before, after *dump.Dump // the same, if there is only one
	versions      map[string]api.Release
	tags          map[string]api.Release // by image; a fleet has few
	given         map[string]api.Release
	now           time.Time // zero if nothing tells
	nowGiven      bool
	// The changes of rollouts under way come before the edits.
	pending, edits []document.Change
	used           map[dump.ID]bool // ConfigMaps
	canonical      bool             // some pool has canonical images
	fitted         bool             // some durations come from Machines
}

// Build makes a scenario of one dump, or of two if after is not nil.
func Build(before, after *dump.Dump, options Options) *Forecast {
	b := &builder{
		Forecast: Forecast{Document: &document.Document{Name: "fleet"}, Notes: slices.Clone(before.Notes), Underway: map[string]bool{}},
		before:   before, after: before, given: options.Releases, used: map[dump.ID]bool{}, tags: map[string]api.Release{},
	}
	b.Nodes, b.Budgets = map[string]dump.Node{}, map[string]string{}
	if after != nil {
		b.Notes = append(b.Notes, after.Notes...)
		b.after = b.completed(after)
	}
	b.now, b.nowGiven = options.Now, !options.Now.IsZero()
	if !b.nowGiven {
		b.now = slices.MaxFunc([]time.Time{before.Newest, b.after.Newest}, time.Time.Compare)
	}
	b.Start = b.now.UTC()
	b.learnVersions()
	b.clusters()
	b.shield()
	b.windows()
	b.fitTiming()
	b.Document.Changes, b.begun = append(b.pending, b.edits...), len(b.pending)
	if options.Extend != nil {
		options.Extend(&b.Forecast)
	}
	b.Document.Start, b.Document.Comment = b.Start, b.header()
	return &b.Forecast
}

func (b *builder) compared() bool { return b.before != b.after }

// completed takes a kind that the second dump lacks altogether as not asked for, rather than as deleted.
func (b *builder) completed(after *dump.Dump) *dump.Dump {
	whole := *after
	if len(after.Pools) == 0 && len(b.before.Pools) > 0 {
		whole.Pools = b.before.Pools
		b.note(dump.Warning, dump.Object{}, "the second dump has no NodePool, so they are taken as unchanged")
	}
	if len(after.Sets) == 0 && len(b.before.Sets) > 0 {
		whole.Sets = b.before.Sets
		b.note(dump.Assumed, dump.Object{}, "the second dump has no Windows set, so they are unchanged")
	}
	return &whole
}

func (b *builder) note(level dump.Level, o dump.Object, format string, args ...any) {
	b.Notes = append(b.Notes, dump.Note{Level: level, Object: o, Text: fmt.Sprintf(format, args...)})
}

func (b *builder) doubt(pool string, doubts ...Doubt) {
	for _, d := range doubts {
		d.Pool = pool
		b.Doubts = append(b.Doubts, d)
	}
}

func (b *builder) leftOut(pool string, o dump.Object, problem error) {
	b.doubt(pool, Doubt{Why: fmt.Sprintf("%s could not be read: %v", o, problem), Supply: "correct the object, or its copy in the dump"})
}

func clusterName(id dump.ID) string { return id.Namespace + "." + id.Name }

// sortedIDs returns the keys of some maps, in order and once each.
func sortedIDs[V any](all ...map[dump.ID]V) []dump.ID {
	var ids []dump.ID
	for _, m := range all {
		ids = slices.AppendSeq(ids, maps.Keys(m))
	}
	slices.SortFunc(ids, dump.ID.Compare)
	return slices.Compact(ids)
}

// quiet holds the inputs that nearly every object has, and that no other input
// depends on. Their starting values are written only where they change.
var quiet = []string{
	"pull_secret_name", "cluster_config", api.InputPullSecretContent, api.InputTrustBundleContent, api.InputAPIAddress,
	api.InputMachineNetwork, "subnet", "platform_config", api.InputKubeletConfigName, api.InputCoreRendering,
}

// differences returns what to write as starting values, and as a change. Both lists name the same inputs.
func differences(from, to document.Values) (start, set document.Values) {
	for i, old := range from {
		if to[i] != old {
			set = append(set, to[i])
		}
		if old.Value != "" && (to[i] != old || !slices.Contains(quiet, old.Name)) {
			start = append(start, old)
		}
	}
	return start, set
}

// otherFields doubts each edit of a field whose effect is not known.
func otherFields(o dump.Object, from, to map[string]string) (doubts []Doubt) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if from[path] != to[path] {
			doubts = append(doubts, Doubt{
				Why:    fmt.Sprintf("%s of %s differs, and its effect on nodes is not modelled", path, o),
				Supply: "try the edit on a canary; if that rolls, set the nearest input in --change, and if not, take the edit out of the second dump",
			})
		}
	}
	return doubts
}
