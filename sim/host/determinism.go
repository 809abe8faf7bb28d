package host

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

const nondeterminismCauses = "Look for a range over a map, goroutines that race, math/rand/v2, or state that outlives a run (clear that in World.Reset).\n" +
	"If the code draws passwords, keys or UUIDs from crypto/rand, call cryptotest.SetGlobalRandom(t, 1) in World.Reset."

// repeat makes a run again, and fails if it goes differently.
func (s *search) repeat(first outcome, keep keep) (outcome, error) {
	second := s.run(first.plan, keep)
	if errors.Is(second.err, ErrBlocked) {
		return second, second.failure()
	}
	if err := compareWrites(first, first.writes, second.writes); err != nil {
		return second, err
	}
	if (first.err == nil) != (second.err == nil) {
		return second, notDeterministic(first, len(first.writes),
			fmt.Sprintf("two runs made the same writes, but only one failed:\n  %v", cmp.Or(first.err, second.err)))
	}
	return second, nil
}

// compareWithCalm checks that a run with the calm run's seed goes the same way until
// its first fault. That tests determinism many times over, at no cost.
func (s *search) compareWithCalm(o outcome) error {
	if o.plan.Seed != calmSeed {
		return nil
	}
	end := o.Elapsed
	if len(o.struck) > 0 {
		end = o.struck[0].at
	}
	before := func(writes []Write) []Write {
		if place := slices.IndexFunc(writes, func(w Write) bool { return w.At >= end }); place >= 0 {
			return writes[:place]
		}
		return writes
	}
	return compareWrites(s.calm, before(s.calm.writes), before(o.writes))
}

func compareWrites(o outcome, first, second []Write) error {
	same := 0
	for same < min(len(first), len(second)) && reflect.DeepEqual(first[same], second[same]) {
		same++
	}
	if same == len(first) && same == len(second) {
		return nil
	}
	at := func(writes []Write) string {
		if same == len(writes) {
			return "(no more writes)"
		}
		return writes[same].String()
	}
	text := fmt.Sprintf("two runs with one seed and the same faults differ at write %d:\n%s\n%s", same+1, at(first), at(second))
	if same < min(len(first), len(second)) && first[same].New != nil && second[same].New != nil {
		if changes := describeChanges(first[same].New, second[same].New); changes != "" {
			text += "\nFrom the first to the second: " + changes
		}
	}
	if o.err != nil {
		text += fmt.Sprintf("\nThe first run failed, but may not replay: %v", o.err)
	}
	return notDeterministic(o, same, text)
}

// notDeterministic reports a run up to the write at which another differed.
func notDeterministic(o outcome, same int, text string) error {
	o.err = fmt.Errorf("%w: %s\n%s", ErrNotDeterministic, text, nondeterminismCauses)
	if same < len(o.writes) {
		o.Elapsed = o.writes[same].At
	}
	o.writes, o.Writes = o.writes[:same], same
	return o.failure()
}
