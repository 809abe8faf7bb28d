package simcmd

import (
	"os"
	"runtime"
)

// ballast paces the garbage collector.
//
// A small run leaves almost nothing live, so the collector would start every few
// megabytes and keep the workers waiting for each other. The ballast counts as
// live but is never touched: it takes no pages, and adds only its own size to
// the peak of a large heap, which a higher GOGC would multiply.
var ballast []byte //nolint:unused // it has only to be there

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
