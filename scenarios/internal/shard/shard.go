// Package shard holds what a shard stores beyond its result, so that a merge can sum up its runs again.
package shard

import "github.com/rollsim/rollsim/model/record"

// Scenario is what a shard stores beyond its result, so that [Merge] can
// tally its runs again. Only the version that wrote it reads it.
type Scenario struct {
	File string  `json:"file"`
	Runs [][]Run `json:"runs"` // by variant, then as its Runs
}

// Run is what a tally needs of an outcome, besides its [RunResult].
type Run struct {
	Pools   []Pool         `json:"pools"`
	Strikes []int          `json:"strikes,omitempty"`
	Extra   []record.Extra `json:"extra,omitempty"`
}

type Pool struct {
	// Values is an array, since the names would take ten times the space.
	Values [len(record.Values{})]int64 `json:"values"`
	Causes []string                    `json:"causes,omitempty"`
}
