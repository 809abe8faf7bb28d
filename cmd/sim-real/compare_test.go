package main

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
)

var histories = flag.Int("histories", 12, "how many generated histories the engines are compared on")

// knownDifferences are the histories that docs/fidelity.md lists.
var knownDifferences = []int{39, 53, 146, 149, 264}

// The engines react a second or two apart, so a change may come before a machine joins in one and after it
// in the other. They also pick among equal machines by chance. So one real run is held to many of the model.
const (
	modelRuns = 40
	maxShift  = 5 * time.Second
	// slack is by how much a time may differ, for each Machine that is created or deleted.
	slack = 2 * time.Second
)

// counts are what must be equal without faults, besides the harms.
type counts struct {
	created, deleted, rollouts, disrupted, repaired, peakSurge, peakUnavailable int64
}

func (o *observation) counts() counts {
	m := &o.Metrics
	return counts{
		int64(o.Created), int64(o.Deleted), m[record.Rollouts], m[record.NodesDisrupted], m[record.Remediations],
		m[record.PeakSurge], m[record.PeakUnavailable],
	}
}

func (o *observation) agrees(other observation) bool {
	return o.counts() == other.counts() && slices.Equal(o.Harms, other.Harms)
}

// modelled runs the history as it is, and then with other seeds and shifts.
func modelled(t *testing.T, h history) []observation {
	t.Helper()
	runs := []observation{observe(t, parseVariant(t, h.source()), 1)}
	for seed := uint64(2); seed <= modelRuns; seed++ {
		runs = append(runs, observe(t, parseVariant(t, h.shifted(seed, maxShift).source()), seed))
	}
	return runs
}

// A score sums up a comparison, for docs/fidelity.md.
type score struct {
	calm, calmAtOnce     int
	faulty, faultyAtOnce int
	longer               []float64 // the real rollout's seconds less the model's
	harms                map[string]harmCount
}

// A harmCount is in how many histories with faults each engine's first run had a harm.
type harmCount struct{ real, model int }

func TestEnginesAgree(t *testing.T) {
	s := score{harms: map[string]harmCount{}}
	for number := 1; number <= *histories; number++ {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			h := generate(number)
			v, _ := onRealControllers(t, parseVariant(t, h.source()))
			actual, model := observe(t, v, 1), modelled(t, h)
			compare := s.compareFigures
			if len(h.faults) > 0 {
				compare = s.compareHarms
			}
			differences := compare(actual, model)
			if slices.Contains(knownDifferences, number) {
				assert.NotEmpty(t, differences, "the gap has closed: drop it from the list, and from the docs")
				return
			}
			assert.Empty(t, differences, "real %+v %q\nmodel %+v %q\n%s",
				actual.counts(), actual.Harms, model[0].counts(), model[0].Harms, h.source())
		})
	}
	s.log(t)
}

func (s *score) compareFigures(actual observation, model []observation) (differences []string) {
	s.calm++
	if actual.agrees(model[0]) {
		s.calmAtOnce++
		s.longer = append(s.longer, actual.Metrics.Float(record.RolloutSeconds)-model[0].Metrics.Float(record.RolloutSeconds))
	}
	if !slices.ContainsFunc(model, actual.agrees) {
		return []string{"no run of the model has these counts, peaks and findings"}
	}
	for _, metric := range []record.Metric{record.RolloutSeconds, record.UnavailableNodeSeconds, record.SurgeNodeSeconds} {
		least, most := math.Inf(1), math.Inf(-1)
		for _, o := range model {
			if actual.agrees(o) {
				least, most = min(least, o.Metrics.Float(metric)), max(most, o.Metrics.Float(metric))
			}
		}
		allowed := slack.Seconds() * float64(actual.Created+actual.Deleted)
		if got := actual.Metrics.Float(metric); got < least-allowed || got > most+allowed {
			differences = append(differences, fmt.Sprintf("%s is %.0f, and in the model %.0f to %.0f", metric, got, least, most))
		}
	}
	return differences
}

// compareHarms objects to a harm that the model never has, and to one that only the model has, in every run.
func (s *score) compareHarms(actual observation, model []observation) (differences []string) {
	kinds := func(o observation) []string { return slices.Compact(slices.Clone(o.Harms)) }
	s.faulty++
	if slices.Equal(kinds(actual), kinds(model[0])) {
		s.faultyAtOnce++
	}
	runsWith := map[string]int{}
	for _, o := range model {
		for _, harm := range kinds(o) {
			runsWith[harm]++
		}
	}
	for _, harm := range kinds(actual) {
		s.harms[harm] = harmCount{s.harms[harm].real + 1, s.harms[harm].model}
		if runsWith[harm] == 0 {
			differences = append(differences, "the model never has "+harm)
		}
	}
	for _, harm := range kinds(model[0]) {
		s.harms[harm] = harmCount{s.harms[harm].real, s.harms[harm].model + 1}
		if runsWith[harm] == len(model) && !slices.Contains(actual.Harms, harm) {
			differences = append(differences, "only the model has "+harm)
		}
	}
	return differences
}

func (s *score) log(t *testing.T) {
	t.Helper()
	t.Logf("without faults, the model's first run has the same counts, peaks and findings in %d of %d", s.calmAtOnce, s.calm)
	if n := len(s.longer); n > 0 {
		slices.Sort(s.longer)
		t.Logf("the real rollout is longer by: least %.1f s, 5%% %.1f s, median %.1f s, 95%% %.1f s, most %.1f s",
			s.longer[0], s.longer[n/20], s.longer[n/2], s.longer[n-1-n/20], s.longer[n-1])
	}
	t.Logf("with faults, it has the same kinds of finding in %d of %d", s.faultyAtOnce, s.faulty)
	for _, harm := range slices.Sorted(maps.Keys(s.harms)) {
		t.Logf("%-50s real %3d, model %3d", harm, s.harms[harm].real, s.harms[harm].model)
	}
}
