package record

import "time"

// A Stage is how one change of a campaign went.
type Stage struct {
	Index int // in the world's changes
	Label string
	// Turn's Behind is the stage that was the last to be done of those that it waited for.
	// If it never began, that is one which was not done. A stage that has [Failed] was halted.
	Turn
	Units []Unit // in the order in which they start
}

// A Unit is how one pool or cluster fared in a [Stage].
type Unit struct {
	Name  string   // "CLUSTER/POOL", "CLUSTER" or "the operator"
	Pools []string // those that had to say that they were done
	// Turn's Behind is the unit whose end freed its place, or ended the batch before.
	Turn
	// AwaitedWindow is true if it would have started sooner but for the window.
	AwaitedWindow bool
}

// A Turn is when a stage or a unit started and ended, as far as it came.
type Turn struct {
	Progress Progress
	From, To time.Duration
	// Behind is the index of the one that it waited for, or -1.
	Behind int
}

// Progress is how far a stage or a unit has come.
type Progress uint8

// The kinds of progress.
const (
	Unstarted Progress = iota
	UnderWay
	Done
	Failed
)

// A StagedGroup is the pools and clusters whose staged changes are made in one instant. A staged change
// has no time of its own, as an edit that "sim plan" finds in a dump has none: a stage of a campaign carries it.
type StagedGroup struct {
	Stage   string   // the label of the change that carries them; empty if none does
	Targets []string // "CLUSTER/POOL" or "CLUSTER"
}
