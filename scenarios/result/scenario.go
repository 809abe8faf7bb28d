package result

import (
	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
)

// A Scenario is a file that has been checked and is ready to run.
type Scenario struct {
	Name        string
	Description string
	// File is what to give scenarios.Load to get it again: a path, a built-in name or "-".
	File     string
	Source   []byte
	Variants []Variant
	// Warnings are about things that are valid but look like slips. Each names its place.
	Warnings []string
}

// A Variant is one world, and the code that runs in it.
type Variant struct {
	// Name is unique in its scenario: Base, followed in a sweep by the points,
	// as in "ours pool.max_surge=3".
	Name string
	// Base is the name in the file.
	Base  string
	Sweep []SweepPoint

	// Model must be built from World. Whoever changes World makes a new Model with [model.New]
	// and, to keep an engine, [model.Model.On].
	World    *spec.World
	Model    *model.Model
	Policies policy.Source
	Seeds    int

	hidden // what the loader knows besides
}

// A SweepPoint is the value that one swept key has in a variant.
type SweepPoint struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
