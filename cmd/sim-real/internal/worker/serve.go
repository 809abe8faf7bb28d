package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/rollsim/rollsim/model/engine"
)

// mostGoroutines is how many a worker may have leaked before it is replaced.
const mostGoroutines = 500

// A Run plays one world in a worker. It answers the parent's turns until there are no more.
type Run func(setup engine.Setup, parent *Parent) error

// A Parent is the process that a worker serves.
type Parent struct {
	requests *gob.Decoder
	replies  *gob.Encoder
}

// Answer calls advance for each turn of the session, and returns at its end or at the first error.
func (p *Parent) Answer(advance func(Turn) (engine.Report, error)) error {
	for {
		var r request
		if err := p.requests.Decode(&r); err != nil || r.End {
			return err
		}
		report, err := advance(r.Turn)
		if err != nil {
			return err
		}
		if err := p.replies.Encode(reply{Report: report}); err != nil {
			return err
		}
	}
}

// Serve returns at once unless a [Pool] has started this process. A worker plays
// the worlds that it is sent, and exits when its parent has no more use for it.
func Serve(run Run) {
	if os.Getenv(marker) == "" {
		return
	}
	parent := &Parent{requests: gob.NewDecoder(os.Stdin), replies: gob.NewEncoder(os.Stdout)}
	os.Stdout = os.Stderr // a stray print must not be read as a reply

	// A terminal signals the whole group. The parent decides what stops, and would take our death for a crash.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	go exitIfOrphaned(os.Getppid())
	tuneRuntime()

	if err := parent.serve(run); err != nil {
		if parent.replies.Encode(reply{Failure: err.Error()}) != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(1)
	}
	os.Exit(0)
}

func (p *Parent) serve(run Run) error {
	for {
		var setup engine.Setup
		if err := p.requests.Decode(&setup); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := run(setup, p); err != nil {
			return err
		}
		if err := p.replies.Encode(reply{Spent: runtime.NumGoroutine() > mostGoroutines}); err != nil {
			return err
		}
	}
}

// exitIfOrphaned ends a worker that is too busy to notice that its pipes have closed.
func exitIfOrphaned(parent int) {
	for range time.Tick(time.Second / 4) {
		if os.Getppid() != parent {
			os.Exit(1)
		}
	}
}

// tuneRuntime suits the runtime to a world, unless the environment says otherwise. One goroutine
// works at a time, so a second processor would only spin; and nearly all that it allocates is garbage.
func tuneRuntime() {
	runtime.MemProfileRate = 0 // on only because controller-runtime links pprof
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
