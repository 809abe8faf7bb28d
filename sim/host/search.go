package host

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/fault"
)

// calmSeed is the seed of a search's calm run, and of those of EachWrite.
const calmSeed = 1

// maxEachWrite bounds the writes of EachWrite, whose cost grows with their square.
const maxEachWrite = 2000

// eachWriteLengths says how long the faults of EachWrite take.
var eachWriteLengths = map[fault.Kind]time.Duration{
	fault.Restart: time.Second,
	fault.Lag:     30 * time.Second,
	fault.Outage:  30 * time.Second,
}

// Search makes a calm run, repeats it, and then makes the runs of w.Faults. It
// stops at the first failure, and returns that as a [*Failure], shrunk to as few
// and as short faults as it can. Any other error means that w is invalid.
func Search(w World) (Result, error) {
	s, err := w.search()
	return s.total, err
}

func (w *World) search() (search, error) {
	if err := w.prepare(); err != nil {
		return search{}, err
	}
	calm, err := w.execute(fault.Plan{Seed: calmSeed}, keepWrites)
	if err != nil {
		return search{}, err
	}
	s := search{world: w, calm: calm, total: calm.Result}
	err = s.explore()
	return s, err
}

// Run makes one run, and needs no test: a main may call it. [Random] faults are
// drawn from the seed, whatever their number of seeds; [EachWrite] is refused, as
// it needs a search. A failure is a [*Failure], neither shrunk nor repeated. Any
// other error means that w is invalid.
func Run(w World, seed int64) (Result, error) {
	if err := w.prepare(); err != nil {
		return Result{}, err
	}
	plan := fault.Plan{Seed: seed}
	for _, set := range w.Faults.searches {
		if !set.random {
			return Result{}, errors.New("host: EachWrite takes many runs: use Search or Test, and not Run")
		}
		plan.Chances = append(plan.Chances, set.chance())
	}
	o, err := w.execute(plan, keepRecentWrites)
	if err != nil {
		return Result{}, err
	}
	return o.Result, o.failure()
}

// Replay makes the one run that a [Failure.Replay] describes, in place of w.Faults.
// It is an error if the run passes without reaching one of the faults, which means
// that the code has changed too much for the replay to say anything.
func Replay(w World, replay string) (Result, error) {
	o, err := w.replay(replay)
	return o.Result, err
}

func (w *World) replay(text string) (outcome, error) {
	if err := w.prepare(); err != nil {
		return outcome{}, err
	}
	plan, err := fault.Parse(text)
	if err != nil {
		return outcome{}, fmt.Errorf("host: %w", err)
	}
	o, err := w.execute(plan, keepWritesAndLogs)
	if err != nil {
		return outcome{}, err
	}
	for _, strike := range plan.Strikes {
		if o.err == nil && !slices.Contains(o.plan.Strikes, strike) {
			return o, fmt.Errorf("host: the run passed, but never reached the fault %s; search again", strike)
		}
	}
	return o, o.failure()
}

type search struct {
	world *World
	calm  outcome
	total Result
}

func (s *search) explore() error {
	if s.calm.err != nil {
		return s.report(s.calm)
	}
	if _, err := s.repeat(s.calm, keepWrites); err != nil {
		return err
	}
	for _, set := range s.world.Faults.searches {
		sites, err := set.sitesIn(s.calm)
		if err != nil {
			return err
		}
		for plan := range set.plans(sites) {
			o := s.run(plan, keepWrites)
			if o.err != nil {
				return s.report(o)
			}
			if err := s.compareWithCalm(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// sitesIn returns the writes that EachWrite is to try.
func (set faultSearch) sitesIn(calm outcome) ([]fault.Site, error) {
	if set.random {
		return nil, nil
	}
	sites := slices.DeleteFunc(slices.Clone(calm.sites), func(site fault.Site) bool {
		return set.process != "" && set.process != site.Process
	})
	if len(sites) == 0 {
		return nil, fmt.Errorf("host: EachWrite(%q) has nothing to try: the calm run made no such write after the script began", set.process)
	}
	if len(sites) > maxEachWrite {
		most := slices.MaxFunc(sites, func(a, b fault.Site) int { return a.N - b.N })
		return nil, fmt.Errorf("host: EachWrite(%q) has %d writes to try, and its limit is %d; %s asks to %s %s %d times: "+
			"mend that if it is a loop, or else shorten Settle or use Random",
			set.process, len(sites), maxEachWrite, most.Process, most.Verb, most.Resource, most.N)
	}
	return sites, nil
}

func (set faultSearch) plans(sites []fault.Site) iter.Seq[fault.Plan] {
	return func(yield func(fault.Plan) bool) {
		if set.random {
			for seed := range int64(set.seeds) {
				if !yield(fault.Plan{Seed: seed + 1, Chances: []fault.Chance{set.chance()}}) {
					return
				}
			}
			return
		}
		for _, site := range sites {
			for _, kind := range set.kinds() {
				strike := fault.Strike{Kind: kind, Site: site, For: eachWriteLengths[kind]}
				if !yield(fault.Plan{Seed: calmSeed, Strikes: []fault.Strike{strike}}) {
					return
				}
			}
		}
	}
}

func (set faultSearch) kinds() []fault.Kind {
	if len(set.faults) == 0 {
		return fault.Kinds
	}
	var kinds []fault.Kind
	for _, f := range set.faults {
		kinds = append(kinds, fault.Kind(f))
	}
	return kinds
}

func (set faultSearch) chance() fault.Chance {
	return fault.Chance{Process: set.process, Kinds: set.kinds(), Rate: set.rate}
}

func (s *search) run(plan fault.Plan, keep keep) outcome {
	o, err := s.world.execute(plan, keep)
	if err != nil {
		o.err = err
	}
	s.total.Runs++
	s.total.Reconciles += o.Reconciles
	s.total.Calls += o.Calls
	s.total.Writes += o.Writes
	s.total.Faults += o.Faults
	s.total.Elapsed += o.Elapsed
	return o
}

// report shrinks a failure, and makes sure that it can be replayed.
func (s *search) report(o outcome) error {
	if errors.Is(o.err, ErrBlocked) {
		// Each such run would take as long again, and might leave a goroutine spinning.
		return o.failure()
	}
	again, err := s.repeat(s.shrink(o), keepWritesAndLogs)
	if err != nil {
		return err
	}
	return again.failure()
}
