// Package scenarios loads scenario files, runs them and imports cluster dumps.
// The built-in scenarios are the *.toml files beside its source.
package scenarios

import (
	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// A Scenario is a file that has been checked and is ready to run.
type Scenario struct {
	Name        string
	Description string
	// File is what to give [Load] to get it again: a path, a built-in name or "-".
	File     string
	Source   []byte
	Variants []Variant
	// Warnings are about things that are valid but look like slips. Each names its place.
	Warnings []string

	document *document.Document // as it was written
	registry policies.Registry
}

// A Variant is one world, and the code that runs in it.
type Variant struct {
	// Name is unique in its scenario: Base, followed in a sweep by the points,
	// as in "ours pool.max_surge=3".
	Name string
	// Base is the name in the file.
	Base  string
	Sweep []SweepPoint

	World    *spec.World
	Model    *model.Model
	Policies policy.Source
	Seeds    int

	document      *document.Document // resolved: this variant alone, with overrides and flags applied
	selection     policies.Selection
	expect        document.Expect
	guessedTiming []string
}

// A SweepPoint is the value that one swept key has in a variant.
type SweepPoint struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
