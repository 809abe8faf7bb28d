// Package clusterapi adds the plain Cluster API objects of dumps to a forecast.
package clusterapi

import (
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Dump holds the plain Cluster API objects of some files.
type Dump struct{}

// New returns an empty dump. Dumps that are compared must share their redactor, which may be nil.
func New(*dump.Redactor) *Dump { return &Dump{} }

// Add reports whether it took the object. One that it did not take is unchanged.
func (*Dump) Add(*tree.Node) bool { return false }

// Empty reports whether the dump has no cluster or pool.
func (*Dump) Empty() bool { return true }

// Extend adds the clusters of before, and its differences from after unless that is nil. A zero now means that none was given.
func Extend(_ *forecast.Forecast, _, _ *Dump, _ time.Time) {}
