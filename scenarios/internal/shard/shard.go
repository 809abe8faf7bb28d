// Package shard holds what a shard stores beyond its result, so that a merge can sum up its runs again.
package shard

import "github.com/rollsim/rollsim/model/record"

// A Scenario goes with the scenario at the same place in the result.
type Scenario struct {
	File string  `json:"file"`
	Runs [][]Run `json:"runs"` // by variant, and then in the order of its runs
}

// A Run holds the parts of an outcome that the result's own record of that run lacks.
type Run struct {
	Pools   []Pool         `json:"pools"`
	Strikes []int          `json:"strikes,omitempty"`
	Extra   []record.Extra `json:"extra,omitempty"`
}

// A Pool is one pool in one run.
type Pool struct {
	// Values is indexed by metric, since names would take ten times the space.
	// New metrics go last, so the list of an earlier release is merely shorter.
	Values []int64  `json:"values"`
	Causes []string `json:"causes,omitempty"`
}
