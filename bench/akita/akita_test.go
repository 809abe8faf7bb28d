// Package akita times rollsim's kernel beside Akita's, on the same work. It is a
// module of its own, since Akita needs a newer Go.
package akita

import (
	"testing"

	"github.com/sarchlab/akita/v5/sim/timing"

	"github.com/rollsim/rollsim/bench/internal/unit"
	"github.com/rollsim/rollsim/sim"
)

// In each benchmark 1,000 timers set themselves again, until b.N have fired.

func BenchmarkRollsim(b *testing.B) {
	k, delays, left := &sim.Kernel{}, unit.Delays(1), b.N
	var again func()
	again = func() {
		if left--; left >= 0 {
			k.After(delays.Next(), again)
		}
	}
	for range unit.Timers {
		again()
	}
	run(b, func() error { return k.Run(sim.Never) })
}

// A ticker schedules the very event that it was given again, which spares Akita an allocation.
type ticker struct {
	engine *timing.SerialEngine
	delays unit.Delays
	left   int
}

func (t *ticker) Handle(e timing.Event) {
	if t.left--; t.left >= 0 {
		e.(*timing.EventBase).At = t.engine.CurrentTime() + timing.VTimeInPicoSec(t.delays.Next())
		t.engine.Schedule(e)
	}
}

func BenchmarkAkita(b *testing.B) {
	t := &ticker{timing.NewSerialEngine(), 1, b.N}
	t.engine.RegisterHandler("ticker", t)
	for range unit.Timers {
		t.Handle(&timing.EventBase{Handler: "ticker"})
	}
	run(b, t.engine.Run)
}

func run(b *testing.B, engine func() error) {
	b.ReportAllocs()
	b.ResetTimer()
	if err := engine(); err != nil {
		b.Fatal(err)
	}
	b.StopTimer()
	unit.Report(b, 1, "F/op")
}
