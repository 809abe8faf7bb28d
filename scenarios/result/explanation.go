package result

import (
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Replay is one variant and seed, run again with a trace.
type Replay struct {
	Scenario *Scenario
	Variant  *Variant
	Seed     uint64
	Outcome  *record.Outcome
	// Excerpt is true if the fleet was too large to trace, and Variant holds only one
	// pool or Windows cluster of it. That may fare otherwise on its own.
	Excerpt bool
}

// An Explanation says why the findings of one run happened.
type Explanation struct {
	Replay
	// Assumptions names the claims that the variant leans on, as a [ScenarioResult] does.
	Assumptions []string
	// Groups holds the findings, like with like, violations first.
	Groups []Group
	// Excused holds the acts past a limit that were let pass: all, or those of the object asked for.
	Excused []record.Finding
	// Story is nil unless an object was asked for.
	Story *Story
}

// A Group is like findings, and the cause of the first.
type Group struct {
	Findings []record.Finding
	Chain    []Link
	// Removals holds the runs that lacked one change or fault each.
	Removals []Removal
	// Untried counts the changes and faults that the bound on those runs left out.
	Untried int
}

// A Story is what happened to one object.
type Story struct {
	Object string // "CLUSTER/POOL", or "CLUSTER/POOL/NAME"
	Events []Link
	// Fate is the chain that ends in its deletion or else its creation, if the run holds either.
	Fate []Link
}

// A Link is one step of the trace, in a chain of causes or in a story.
type Link struct {
	Step kube.StepID
	// Repeats counts the like steps, such as retries, that were folded into it.
	Repeats int
	// Skipped holds the steps that were left out just before it.
	Skipped []kube.StepID
}

// A Removal is what became of a group's findings in a run without one change or fault.
type Removal struct {
	Mark record.Mark
	// Gone is true if that run lacked the group's first finding.
	Gone bool
	// Before and Left count the like findings with it and without it: in the
	// whole fleet or, if an object was asked for, in its pool.
	Before, Left int
	// Err is why the world cannot run without it, which settles nothing.
	Err error
}
