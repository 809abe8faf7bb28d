package host

import "time"

// A Fault is one way in which a real cluster lets a controller down.
type Fault string

const (
	// Fail answers a call with a 500, and stores nothing.
	Fail Fault = "fail"
	// Lose carries a call out, and answers with a 504 as if it had timed out.
	Lose Fault = "lose"
	// Restart carries a call out, and kills the process before it sees the answer.
	// The process starts again with empty caches and queues.
	Restart Fault = "restart"
	// Lag holds back one kind's events from the process, so that its cache is
	// stale. At a write it is the written kind, from that write on.
	Lag Fault = "lag"
	// Outage refuses a call, and every call of every process for a while. Watches
	// break, and caches list again afterwards.
	Outage Fault = "outage"
)

// Faults is a set of runs to search. Make one with [EachWrite] or [Random], and
// combine them with [Join].
type Faults struct{ searches []faultSearch }

type faultSearch struct {
	process string
	faults  []Fault
	random  bool
	seeds   int
	rate    float64
}

// EachWrite tries each of the faults at each write of the process in turn, with
// one fault to a run. The writes are the calls that ask for a change in a calm
// run with seed 1. A restart takes 1 second, and a lag or an outage 30. It is an
// error if there are no such writes, or more than 2,000.
//
// An empty process means every process, and no faults means all five.
func EachWrite(process string, faults ...Fault) Faults {
	return Faults{[]faultSearch{{process: process, faults: faults}}}
}

// Random makes one run for each seed from 1 to seeds. In each, a call of the
// process meets one of the faults with the probability rate, such as 0.05.
// Reads can fail or meet an outage, and with [Lag] each watch event can begin
// one. A restart, a lag or an outage takes between 0.1 and 60 seconds. Faults
// stop [World.Settle] after the script has returned.
//
// An empty process means every process, and no faults means all five.
func Random(process string, seeds int, rate float64, faults ...Fault) Faults {
	return Faults{[]faultSearch{{process: process, faults: faults, random: true, seeds: seeds, rate: rate}}}
}

// Join searches each of the sets in turn.
func Join(sets ...Faults) Faults {
	var all Faults
	for _, set := range sets {
		all.searches = append(all.searches, set.searches...)
	}
	return all
}

// An Effect is what [World.OnCall] does to a call. The zero Effect does nothing.
type Effect struct {
	// Delay is added to the call's latency.
	Delay time.Duration
	// Fault, if set, strikes when the call reaches the API server.
	Fault Fault
	// For is how long a [Restart], [Lag] or [Outage] takes.
	For time.Duration
}
