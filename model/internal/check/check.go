// Package check holds a run to its rules. Each rule has a file, and a checker in it
// that listens to package facts and reports what breaks the rule.
//
// A checker judges a controller's act by what the controller could have known, so it
// allows any value that was true within that controller's view, and counts the act as
// excused. That covers what others did, such as a user's edit or a node's failure. It
// never covers the controller's own earlier acts. Likewise a checker that waits for a
// controller allows only for the faults that hold up that controller.
package check

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

// A Judge collects what the checkers of one run find.
type Judge struct {
	Findings, Excused []Finding // each in order of time

	fleet  *facts.Fleet
	kernel *sim.Kernel
}

// A Finding is one that knows its pool.
type Finding struct {
	record.Finding
	Of *facts.Pool
}

// New starts every checker. The fleet must have all its pools. Findings of one
// instant come in the order of this list.
func New(kernel *sim.Kernel, fleet *facts.Fleet, invariants []invariant.Invariant) *Judge {
	j := &Judge{fleet: fleet, kernel: kernel}
	checkSpuriousRollouts(j)
	missed := checkMissedRollouts(j)
	checkOrphanedSecrets(j)
	missing := checkMissingSecrets(j)
	checkOrphanedConfigMaps(j)
	checkConfigGaps(j)
	checkParallelUpgrades(j)
	checkSurge(j)
	checkPrematureCompletions(j)
	checkFailedBoots(j, missing)
	checkLostNodes(j)
	checkUndrainedNodes(j)
	checkBudgetBreaches(j)
	checkOrphanedNodes(j)
	checkUnfinishedWork(j, missed)
	for _, own := range invariants {
		checkInvariant(j, own)
	}
	return j
}

// A verdict is what a checker says of a finding.
type verdict struct {
	metric record.Metric
	reason record.Reason
	object string       // empty for the pool itself
	cause  facts.Moment // the act or omission behind it
	// signature is what else sets it apart from others of its reason, other than names, counts and times.
	signature sim.Seed
	message   string
}

func (j *Judge) report(p *facts.Pool, v verdict) { j.Findings = append(j.Findings, j.finding(p, v)) }

// An excuse is why an act past a limit is let pass. The zero value is none.
type excuse struct {
	reason record.Reason
	unseen string // completes "The controller may not have seen"
}

// excuse counts the act that a verdict would have blamed.
func (j *Judge) excuse(p *facts.Pool, v verdict, e excuse) {
	v.signature = signature(v.metric.String())
	v.metric, v.reason = record.ExcusedActs, e.reason
	v.message += " The controller may not have seen " + e.unseen + "."
	j.Excused = append(j.Excused, j.finding(p, v))
}

func (j *Judge) finding(p *facts.Pool, v verdict) Finding {
	return Finding{Of: p, Finding: record.Finding{
		Metric: v.metric, Reason: v.reason, Signature: uint64(v.signature), Message: v.message,
		At: j.fleet.Now(), Pool: p.Name, Object: cmp.Or(v.object, p.Name), Since: v.cause.At, Cause: v.cause.Step,
	}}
}

// signature combines names of inputs, faults and kinds.
func signature(names ...string) sim.Seed {
	var s sim.Seed
	for _, name := range names {
		s = s.Key(name)
	}
	return s
}

func plural(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// since says for how long something has lasted, rounded for a sentence.
func (j *Judge) since(m facts.Moment) string {
	d := j.fleet.Now() - m.At
	if d < time.Minute {
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}
