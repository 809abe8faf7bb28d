// Package fault decides where faults strike, and writes that down so that a run can be replayed.
package fault

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Kind is one way to fail. Package host documents each.
type Kind string

// The kinds of fault.
const (
	Fail    Kind = "fail"
	Lose    Kind = "lose"
	Restart Kind = "restart"
	Lag     Kind = "lag"
	Outage  Kind = "outage"
)

// Kinds lists every kind.
var Kinds = []Kind{Fail, Lose, Restart, Lag, Outage}

// Lasts reports whether a fault of this kind has a length.
func (k Kind) Lasts() bool { return k == Restart || k == Lag || k == Outage }

// EventVerb stands in for a verb at a site that is a watch event.
const EventVerb = "event"

// A Site is the Nth call of one sort, from 1. Counting each sort apart keeps a site
// in its place when faults elsewhere are taken away.
type Site struct {
	Process, Verb string
	// Resource is such as "pods" or "pods/status".
	Resource string
	N        int
}

// A Strike is a fault at a site.
type Strike struct {
	Kind Kind
	Site Site
	For  time.Duration
}

func (s Strike) String() string {
	text := fmt.Sprintf("%s:%s:%s:%s:%d", s.Kind, s.Site.Process, s.Site.Verb, s.Site.Resource, s.Site.N)
	if s.Kind.Lasts() {
		text += ":" + s.For.String()
	}
	return text
}

// A Plan decides a run.
type Plan struct {
	Seed    int64
	Strikes []Strike
	// Chances add strikes at random. They are no part of the plan's text: a replay
	// lists the strikes that they made.
	Chances []Chance
}

// A Chance makes each site of a process meet one of Kinds with the probability Rate.
type Chance struct {
	// Process is empty for every process.
	Process string
	Kinds   []Kind
	Rate    float64
}

func (p Plan) String() string {
	parts := []string{strconv.FormatInt(p.Seed, 10)}
	for _, strike := range p.Strikes {
		parts = append(parts, strike.String())
	}
	return strings.Join(parts, ",")
}

// Parse reads what [Plan.String] wrote.
func Parse(text string) (Plan, error) {
	parts := strings.Split(strings.TrimSpace(text), ",")
	seed, err := strconv.ParseInt(parts[0], 10, 64)
	if err != nil {
		return Plan{}, fmt.Errorf("replay %q must begin with a seed, which is a whole number", text)
	}
	plan := Plan{Seed: seed}
	for _, part := range parts[1:] {
		strike, err := parseStrike(strings.TrimSpace(part))
		if err != nil {
			return Plan{}, fmt.Errorf("replay: %q: %w", part, err)
		}
		plan.Strikes = append(plan.Strikes, strike)
	}
	return plan, nil
}

func parseStrike(text string) (strike Strike, err error) {
	fields := strings.Split(text, ":")
	strike.Kind = Kind(fields[0])
	if !slices.Contains(Kinds, strike.Kind) {
		return strike, fmt.Errorf("the fault must be one of %v", Kinds)
	}
	form := "FAULT:PROCESS:VERB:RESOURCE:N"
	if strike.Kind.Lasts() {
		form += ":DURATION"
	}
	if len(fields) != strings.Count(form, ":")+1 {
		return strike, fmt.Errorf("want %s", form)
	}
	strike.Site = Site{Process: fields[1], Verb: fields[2], Resource: fields[3]}
	if strike.Site.N, err = strconv.Atoi(fields[4]); err != nil || strike.Site.N < 1 {
		return strike, fmt.Errorf("%q must be a count from 1", fields[4])
	}
	if strike.Site.Verb == EventVerb && strike.Kind != Lag {
		return strike, fmt.Errorf("an event can only meet %s", Lag)
	}
	if strike.Kind.Lasts() {
		if strike.For, err = time.ParseDuration(fields[5]); err != nil || strike.For < 0 {
			return strike, fmt.Errorf("%q must be a duration such as 30s", fields[5])
		}
	}
	return strike, nil
}
