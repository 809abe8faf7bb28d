package simcmd

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ballast paces the garbage collector.
//
// A small run leaves almost nothing live, so the collector would start every few
// megabytes and keep the workers waiting for each other. The ballast counts as
// live but is never touched: it takes no pages, and adds only its own size to
// the peak of a large heap, which a higher GOGC would multiply.
var ballast []byte

func addBallast() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 32<<20)
	}
}

// dropBallast comes before work that is to take no more memory than a plain run. That may
// have ended long before its garbage came to the ballast's size.
func dropBallast() {
	ballast = nil
	runtime.GC()
}

// makeRoomForTracing pays with more collections for what a tracer knows of each object,
// which in a large fleet is over half as much again as the run holds.
func makeRoomForTracing() {
	if ballast != nil { // otherwise the user has set the pace
		debug.SetGCPercent(50)
	}
	dropBallast()
}
