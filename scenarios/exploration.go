package scenarios

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/internal/parallel"
)

// An Exploration is the result of a search. Like a [Result], it holds no wall-clock time.
type Exploration struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	Search  Search `json:"search"`
	// Partial is true if the search was interrupted.
	Partial bool  `json:"partial,omitempty"`
	Shard   Shard `json:"shard,omitzero"`

	Runs int `json:"runs"`
	// Invalid counts the histories that were not run, since the scenario's own changes rule them out.
	Invalid int `json:"invalid"`
	// Takeovers counts the histories that began under upstream's policies, and
	// Inherited those in which they did harm before they were replaced.
	Takeovers   int         `json:"takeovers"`
	Inherited   int         `json:"inherited"`
	Changes     []Coverage  `json:"changes"`
	Faults      []Coverage  `json:"faults"`
	Discoveries []Discovery `json:"discoveries"`
}

// A Search is what was searched, and how far.
type Search struct {
	Scenario string `json:"scenario"`
	Variant  string `json:"variant"`
	// Policies holds the variant's preset and each POINT=NAME chosen over it, with the flags applied.
	Policies []string `json:"policies,omitempty"`
	// Digest identifies the scenario, with the flags applied.
	Digest      string   `json:"digest"`
	Assumptions []string `json:"assumptions"`
	// Cases is how many histories were asked for; zero if only time bounded them.
	Cases     int    `json:"cases"`
	FirstSeed uint64 `json:"first_seed"`
	// Envelope is nil in a systematic search, which tries each of Calls as failed and as
	// applied but failed, and each of Writes as the last before a crash.
	Envelope *Envelope `json:"envelope,omitempty"`
	Calls    int       `json:"calls,omitempty"`
	Writes   int       `json:"writes,omitempty"`
}

// An Envelope is what a random search may try: its scenario's [explore] table, filled in.
type Envelope struct {
	Changes              []string `json:"changes"`
	Faults               []string `json:"faults"`
	MaxChanges           int      `json:"max_changes"`
	MaxFaults            int      `json:"max_faults"`
	MaxLagSeconds        float64  `json:"max_lag_seconds"`
	MaxMachineLagSeconds float64  `json:"max_machine_lag_seconds"`
	MaxDownSeconds       float64  `json:"max_down_seconds"`
	HorizonSeconds       float64  `json:"horizon_seconds"`
	Takeover             bool     `json:"takeover"`
}

// Coverage says how often a kind of change was made, or a kind of fault struck.
type Coverage struct {
	Kind  string `json:"kind"`
	Runs  int    `json:"runs"`
	Times int    `json:"times"`
}

// A Discovery is one kind of violation, with the simplest history found that shows it.
type Discovery struct {
	Metric record.Metric `json:"metric"`
	// Pools is the sort of pool: "replace", "in-place" or "windows".
	Pools string `json:"pools"`
	Runs  int    `json:"runs"` // that showed it
	// Seed and Found are those of the history that was shrunk, and how many changes and faults it had.
	Seed  uint64 `json:"seed"`
	Found int    `json:"found"`

	Changes int     `json:"changes"`
	Faults  int     `json:"faults"`
	Finding Finding `json:"finding"`
	// File is a name for Source, which is a scenario whose expectation states the violation.
	File   string `json:"file"`
	Source string `json:"source"`
}

func (d *Discovery) compareKind(o *Discovery) int {
	return cmp.Or(cmp.Compare(d.Metric, o.Metric), cmp.Compare(o.Pools, d.Pools))
}

// simpler orders the histories of one kind the same way in every shard.
func (d *Discovery) simpler(o *Discovery) bool {
	return cmp.Or(cmp.Compare(d.Found, o.Found), cmp.Compare(d.Seed, o.Seed)) < 0
}

func cover(list []Coverage, add Coverage) []Coverage {
	i, ok := slices.BinarySearchFunc(list, add.Kind, func(c Coverage, kind string) int { return cmp.Compare(c.Kind, kind) })
	if !ok {
		return slices.Insert(list, i, add)
	}
	list[i].Runs, list[i].Times = list[i].Runs+add.Runs, list[i].Times+add.Times
	return list
}

// WriteJSON writes the exploration in the form that [ReadExploration] reads.
func (e *Exploration) WriteJSON(w io.Writer) error { return jsonfile.Write(w, e, 3) }

// IsExploration reports whether a file, even a truncated one, was written by a search.
func IsExploration(data []byte) bool {
	text, _ := jsonfile.Text(data[:min(len(data), 512)&^1])
	return bytes.Contains(text, []byte(`"search":`))
}

// ReadExploration reads an exploration that this release or an earlier one stored. Errors call it file.
func ReadExploration(file string, data []byte) (*Exploration, error) {
	var e Exploration
	data, err := jsonfile.Text(data)
	if err == nil {
		err = jsonfile.Read(data, &e)
	}
	switch {
	case err != nil:
	case e.Search.Digest == "":
		err = errors.New(`not a result of "sim explore --format json"`)
	case e.Format != resultFormat:
		err = fmt.Errorf("it has format %d, and this version of sim reads format %d", e.Format, resultFormat)
	default:
		return &e, nil
	}
	return nil, fmt.Errorf("%s: %w", file, err)
}

// MergeExplorations joins the shards of a search, which were read from these files,
// into what one machine would have found.
func MergeExplorations(files []string, shards []*Exploration) (*Exploration, error) {
	parts := make([]parallel.Part, len(shards))
	for i, s := range shards {
		parts[i] = parallel.Part{File: files[i], Shard: s.Shard}
		switch first := shards[0]; {
		case s.Version != first.Version || !reflect.DeepEqual(s.Search, first.Search):
			return nil, fmt.Errorf("%s: it does not match %s: the version, scenario or flags differ", files[i], files[0])
		case s.Partial || s.Runs+s.Invalid != s.Shard.Len(s.Search.Cases):
			return nil, fmt.Errorf("%s: shard %s is truncated: it has %d of its %d runs", files[i], s.Shard, s.Runs+s.Invalid, s.Shard.Len(s.Search.Cases))
		}
	}
	if err := parallel.CheckParts(parts); err != nil {
		return nil, err
	}
	merged := newExploration(shards[0].Search)
	merged.Version = shards[0].Version
	for _, s := range shards {
		merged.Runs, merged.Invalid = merged.Runs+s.Runs, merged.Invalid+s.Invalid
		merged.Takeovers, merged.Inherited = merged.Takeovers+s.Takeovers, merged.Inherited+s.Inherited
		for _, c := range s.Changes {
			merged.Changes = cover(merged.Changes, c)
		}
		for _, c := range s.Faults {
			merged.Faults = cover(merged.Faults, c)
		}
		for _, d := range s.Discoveries {
			merged.discover(d)
		}
	}
	return merged, nil
}

func newExploration(search Search) *Exploration {
	e := &Exploration{Format: resultFormat, Version: Version(), Search: search, Changes: []Coverage{}, Faults: []Coverage{}, Discoveries: []Discovery{}}
	if search.Envelope != nil { // a kind that never came up is worth seeing
		for _, kind := range search.Envelope.Changes {
			e.Changes = cover(e.Changes, Coverage{Kind: kind})
		}
		for _, kind := range search.Envelope.Faults {
			e.Faults = cover(e.Faults, Coverage{Kind: kind})
		}
	}
	return e
}

// discover counts a discovery, and reports whether it is the simplest of its kind so far.
func (e *Exploration) discover(d Discovery) bool {
	i, ok := slices.BinarySearchFunc(e.Discoveries, &d, func(known Discovery, d *Discovery) int { return known.compareKind(d) })
	if !ok {
		e.Discoveries = slices.Insert(e.Discoveries, i, d)
		return true
	}
	known := &e.Discoveries[i]
	if d.Runs += known.Runs; !d.simpler(known) {
		known.Runs = d.Runs
		return false
	}
	*known = d
	return true
}
