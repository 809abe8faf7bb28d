package simcmd

import "os"

// ballast returns memory that paces the garbage collector for as long as it is kept alive.
//
// A small run leaves almost nothing live, so the collector would start every few
// megabytes and keep the workers waiting for each other. The ballast counts as
// live but is never touched: it takes no pages, and adds only its own size to
// the peak of a large heap, which a higher GOGC would multiply.
func ballast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 32<<20)
}
