package explain

import (
	"fmt"
	"hash/maphash"
	"iter"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Object is a pool, whose Name is empty, or something in one.
type Object struct{ Scope, Name string }

func (o Object) String() string { return strings.TrimSuffix(o.Scope+"/"+o.Name, "/") }

// Find returns the object that a user means by "CLUSTER/POOL", "POOL", "NAME" or "CLUSTER/POOL/NAME".
func Find(outcome *record.Outcome, steps Steps, name string) (Object, error) {
	all := objects(outcome, steps)
	matches := matching(pools(outcome), name)
	if matches.count == 0 {
		matches = matching(all, name)
	}
	switch matches.count {
	case 1:
		return matches.first[0], nil
	case 0:
		near := sampleOf(all, func(o Object) bool { return strings.Contains(o.String(), name) })
		if near.count == 0 {
			near = sampleOf(all, func(Object) bool { return true })
		}
		return Object{}, fmt.Errorf("this run has no pool, machine or Secret named %q; it has %s", name, near)
	}
	return Object{}, fmt.Errorf("%q names %d objects; say which, such as %s", name, matches.count, matches)
}

func pools(outcome *record.Outcome) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for i := range outcome.Pools {
			if !yield(Object{Scope: outcome.Pools[i].Name}) {
				return
			}
		}
	}
}

// objects yields everything that a run has, pools first, and most things many times.
func objects(outcome *record.Outcome, steps Steps) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for pool := range pools(outcome) {
			if !yield(pool) {
				return
			}
		}
		for _, span := range outcome.Trace.Spans {
			if !yield(Object{span.Pool, span.Object}) {
				return
			}
		}
		for _, f := range outcome.Findings {
			if f.Object != f.Pool && !yield(Object{f.Pool, f.Object}) {
				return
			}
		}
		for id := kube.StepID(1); id < steps.End(); id++ {
			if step := steps.At(id); step.Kind == kube.StepWrite && !yield(Object{step.Scope, step.Name}) {
				return
			}
		}
	}
}

// matching returns the object of this very name, or else those whose names end in it.
func matching(all iter.Seq[Object], name string) (matches sample) {
	suffix := "/" + name
	for o := range all {
		switch full := o.String(); {
		case full == name:
			return sample{first: []Object{o}, count: 1}
		case strings.HasSuffix(full, suffix):
			matches.add(o)
		}
	}
	return matches
}

// A sample counts distinct objects, and keeps the first few.
type sample struct {
	first []Object
	count int
	// seen holds hashes, since the names of all that a long run ever had are too much to hold.
	seen map[uint64]struct{}
	seed maphash.Seed
}

func sampleOf(all iter.Seq[Object], wanted func(Object) bool) (s sample) {
	for o := range all {
		if wanted(o) {
			s.add(o)
		}
	}
	return s
}

func (s *sample) add(o Object) {
	const most = 5
	if s.seen == nil {
		s.seen, s.seed = map[uint64]struct{}{}, maphash.MakeSeed()
	}
	s.seen[maphash.Comparable(s.seed, o)] = struct{}{}
	if len(s.seen) > s.count && len(s.first) < most {
		s.first = append(s.first, o)
	}
	s.count = len(s.seen)
}

func (s sample) String() string {
	var names []string
	for _, o := range s.first {
		names = append(names, fmt.Sprintf("%q", o))
	}
	if more := s.count - len(s.first); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
