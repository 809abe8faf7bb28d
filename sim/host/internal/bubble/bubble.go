// Package bubble runs a function in virtual time, in or outside a test, and gives
// up on it if the clock stops.
package bubble

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// patienceTicks divides the watchdog's patience. Counting ticks, and not reading
// the clock, forgives a machine that was suspended.
const patienceTicks = 10

var bubbleName = regexp.MustCompile(`synctest bubble \d+`)

// Run calls f in a new synctest bubble, and abandons any goroutine that outlives
// it. It fails if progress, once above zero, stands still for patience in real time,
// and names the goroutines that hold the clock.
func Run(patience time.Duration, progress *atomic.Uint64, f func()) error {
	var name atomic.Pointer[string]
	var returned atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		// synctest panics if goroutines are left blocked, and many libraries start
		// some that never stop.
		defer func() { _ = recover() }()
		// synctest has no entry but Test. A zero T serves, since nothing reports to it.
		synctest.Test(new(testing.T), func(*testing.T) {
			header := make([]byte, 128)
			own := string(bubbleName.Find(header[:runtime.Stack(header, false)]))
			name.Store(&own)
			f()
			returned.Store(true)
		})
	}()

	ticker := time.NewTicker(max(patience/patienceTicks, time.Millisecond))
	defer ticker.Stop()
	seen, stillTicks := progress.Load(), 0
	for stillTicks < patienceTicks {
		select {
		case <-done:
			if !returned.Load() {
				return fmt.Errorf("every goroutine waits for another:\n\n%s", stacks(*name.Load(), true))
			}
			return nil
		case <-ticker.C:
			stillTicks++
			if now := progress.Load(); now != seen || now == 0 {
				seen, stillTicks = now, 0
			}
		}
	}
	return fmt.Errorf("nothing happened for %v of real time. Virtual time cannot pass while a goroutine "+
		"spins, or waits for a mutex, real I/O or a channel that was made outside the run:\n\n%s",
		patience, stacks(*name.Load(), false))
}

// stacks returns the stacks of the bubble's goroutines that hold the clock. If there
// are none, or all is set, it returns the stacks of those that wait.
func stacks(bubble string, all bool) string {
	const maxDump, maxStacks, maxLines = 64 << 20, 5, 25
	dump := make([]byte, maxDump)
	dump = dump[:runtime.Stack(dump, true)]

	var holding, waiting []string
	for stack := range strings.SplitSeq(string(dump), "\n\n") {
		lines := strings.Split(stack, "\n")
		if bubbleName.FindString(lines[0]) != bubble || strings.Contains(stack, "synctest.Run(") {
			continue
		}
		top := strings.Join(lines[:min(len(lines), maxLines)], "\n")
		if strings.Contains(lines[0], "(durable)") {
			waiting = append(waiting, top)
		} else {
			holding = append(holding, top)
		}
	}
	if all || len(holding) == 0 {
		holding = append(holding, waiting...)
	}
	return strings.Join(holding[:min(len(holding), maxStacks)], "\n\n")
}
