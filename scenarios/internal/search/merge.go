package search

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Merge joins the shards of a search.
func Merge(files []string, shards []*result.Exploration) (*result.Exploration, error) {
	if err := checkShards(files, shards); err != nil {
		return nil, err
	}
	merged := newExploration(shards[0].Search)
	merged.Version = shards[0].Version
	for _, s := range shards {
		merged.Runs += s.Runs
		merged.Invalid += s.Invalid
		merged.Takeovers += s.Takeovers
		merged.Inherited += s.Inherited
		for _, c := range s.Changes {
			merged.Changes = cover(merged.Changes, c)
		}
		for _, c := range s.Faults {
			merged.Faults = cover(merged.Faults, c)
		}
		for _, c := range s.Excused {
			excuse(merged, c)
		}
		for _, c := range s.Apart {
			merged.Apart = cover(merged.Apart, c)
		}
		for _, row := range s.Comparisons {
			addComparison(merged, row)
		}
		for _, d := range s.Discoveries {
			discover(merged, d)
		}
	}
	if slices.ContainsFunc(shards, func(s *result.Exploration) bool { return s.ExcusedActs == nil }) {
		merged.ExcusedActs, merged.Excused = nil, nil // they were not counted, which is not to say that there were none
	}
	dropLuck(merged)
	return merged, nil
}

// checkShards fails unless these are all the shards of one search, and each is complete.
func checkShards(files []string, shards []*result.Exploration) error {
	if len(files) < len(shards) || slices.Contains(shards, nil) {
		return errors.New("each shard needs the name of its file, and none may be nil")
	}
	parts := make([]run.ShardFile, len(shards))
	for i, s := range shards {
		parts[i] = run.ShardFile{File: files[i], Shard: s.Shard}
		got, want := s.Runs+s.Invalid, s.Shard.Len(s.Search.Cases)
		switch first := shards[0]; {
		case s.Version != first.Version || !reflect.DeepEqual(s.Search, first.Search):
			return fmt.Errorf("%s: it does not match %s: the version, scenario or flags differ", files[i], files[0])
		case s.Partial || got != want:
			return fmt.Errorf("%s: shard %s is truncated: it has %d of its %d runs", files[i], s.Shard, got, want)
		}
	}
	return run.CheckParts(parts)
}

func newExploration(search result.Search) *result.Exploration {
	e := &result.Exploration{
		Format: jsonfile.Format, Version: run.Version(), Search: search,
		Changes: []result.Coverage{}, Faults: []result.Coverage{}, Discoveries: []result.Discovery{},
		ExcusedActs: new(0), Excused: []result.Coverage{},
	}
	if search.Envelope != nil { // a kind that never came up is worth seeing
		for _, kind := range search.Envelope.Changes {
			e.Changes = cover(e.Changes, result.Coverage{Kind: kind})
		}
		for _, kind := range search.Envelope.Faults {
			e.Faults = cover(e.Faults, result.Coverage{Kind: kind})
		}
	}
	return e
}

// discover counts a discovery, and reports whether it is the simplest of its kind so far.
func discover(e *result.Exploration, d result.Discovery) bool {
	i, ok := slices.BinarySearchFunc(e.Discoveries, d, compareKind)
	if !ok {
		e.Discoveries = slices.Insert(e.Discoveries, i, d)
		return true
	}
	known := &e.Discoveries[i]
	d.Runs += known.Runs
	if !simpler(&d, known) {
		known.Runs = d.Runs
		return false
	}
	*known = d
	return true
}

func kindOf(d *result.Discovery) explore.Kind {
	return explore.Kind{Metric: d.Metric, Invariant: d.Invariant, Pool: explore.PoolKind(d.Pools), Reason: d.Reason}
}

func compareKind(d, o result.Discovery) int {
	return cmp.Or(
		cmp.Compare(d.Metric, o.Metric), cmp.Compare(d.Invariant, o.Invariant),
		cmp.Compare(o.Pools, d.Pools), cmp.Compare(d.Reason, o.Reason))
}

// simpler orders the histories of one kind the same way in every shard.
func simpler(d, o *result.Discovery) bool {
	if d.Rare != o.Rare {
		return o.Rare
	}
	return cmp.Or(cmp.Compare(d.Found, o.Found), cmp.Compare(d.Seed, o.Seed)) < 0
}

func excuse(e *result.Exploration, add result.Coverage) {
	*e.ExcusedActs += add.Times
	e.Excused = cover(e.Excused, add)
}

// cover adds to a list that is sorted by kind.
func cover(list []result.Coverage, add result.Coverage) []result.Coverage {
	i, ok := slices.BinarySearchFunc(list, add.Kind, func(c result.Coverage, kind string) int {
		return cmp.Compare(c.Kind, kind)
	})
	if !ok {
		return slices.Insert(list, i, add)
	}
	list[i].Runs += add.Runs
	list[i].Times += add.Times
	return list
}
