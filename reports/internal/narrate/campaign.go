package narrate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Turn is a heading, and the sentences that say why one unit of a campaign started when it did, or never.
type Turn struct{ Heading, Text string }

// stages words the campaigns of one run.
type stages struct {
	world *spec.World
	all   []record.Stage
}

// Stages says in a few sentences how each change of a campaign went.
func Stages(replay result.Replay) []string {
	s := stages{replay.Variant.World, replay.Outcome.Trace.Stages}
	var paragraphs []string
	for i := range s.all {
		stage := &s.all[i]
		paragraphs = append(paragraphs, strings.TrimSpace(s.beginning(stage)+" "+s.ending(stage)))
	}
	return paragraphs
}

// Turns returns those of a pool, one for each change of a campaign that selects it.
func Turns(replay result.Replay, pool string) []Turn {
	s := stages{replay.Variant.World, replay.Outcome.Trace.Stages}
	var turns []Turn
	for i := range s.all {
		stage := &s.all[i]
		if at := slices.IndexFunc(stage.Units, func(u record.Unit) bool { return slices.Contains(u.Pools, pool) }); at >= 0 {
			turns = append(turns, s.turn(stage, at))
		}
	}
	return turns
}

func (s stages) turn(stage *record.Stage, index int) Turn {
	unit, name := &stage.Units[index], Name(false, stage.Label)
	sentences := []string{s.beginning(stage), fmt.Sprintf("In its order, %s is number %s of %s.",
		unit.Name, human.Count(index+1), human.Count(len(stage.Units)))}
	if unit.Progress == record.Unstarted {
		return Turn{"Why " + name + " never reached it", strings.Join(append(sentences, s.standstill(stage)), " ")}
	}
	sentences = slices.Concat(sentences, s.waits(stage, index), []string{"It " + fate(unit) + "."})
	return Turn{"Why " + name + " reached it at " + human.Clock(unit.From), strings.Join(sentences, " ")}
}

func (s stages) beginning(stage *record.Stage) string {
	name, change := title(stage), &s.world.Changes[stage.Index]
	if stage.Behind < 0 {
		return fmt.Sprintf("%s began at %s.", name, human.Clock(stage.From))
	}
	before := &s.all[stage.Behind]
	awaited := Name(false, before.Label)
	switch {
	case stage.Progress == record.Unstarted:
		return fmt.Sprintf("%s never began, since it comes after %s, which %s.", name, awaited, shortfall[before.Progress])
	case stage.From > before.To+change.Wait:
		return fmt.Sprintf("%s began at its own time, %s, since %s was done by then.", name, human.Clock(stage.From), awaited)
	case change.Wait > 0:
		return fmt.Sprintf("%s began at %s, %s after %s was done.", name, human.Clock(stage.From), human.Duration(change.Wait), awaited)
	}
	return fmt.Sprintf("%s began at %s, when %s was done.", name, human.Clock(stage.From), awaited)
}

// title names a stage at the start of a sentence.
func title(stage *record.Stage) string { return "Change " + strings.TrimPrefix(stage.Label, "change ") }

var shortfall = map[record.Progress]string{
	record.Unstarted: "never began", record.UnderWay: "was never done", record.Failed: "was halted",
}

func (s stages) ending(stage *record.Stage) string {
	switch stage.Progress {
	case record.Unstarted:
		return ""
	case record.Done:
		text := fmt.Sprintf("It was done at %s, with %s", human.Clock(stage.To), human.Plural(len(stage.Units), "unit"))
		if failed := unitsThat(stage, record.Failed); failed != nil {
			text += ", of which " + some(failed) + " missed the deadline"
		}
		return text + "."
	}
	return fmt.Sprintf("%s Of its %s, %s never started.", s.standstill(stage),
		human.Plural(len(stage.Units), "unit"), human.Count(len(unitsThat(stage, record.Unstarted))))
}

// standstill says why a stage started nothing further, going back to the one that is to blame.
func (s stages) standstill(stage *record.Stage) string {
	subject := "The change"
	for stage.Progress == record.Unstarted && stage.Behind >= 0 {
		stage = &s.all[stage.Behind]
		subject = title(stage)
	}
	if stage.Progress == record.Failed {
		var late []string
		for _, u := range stage.Units {
			if u.Progress == record.Failed && u.To <= stage.To {
				late = append(late, u.Name)
			}
		}
		change := &s.world.Changes[stage.Index]
		return fmt.Sprintf("The halt came at %s, when %s had missed the deadline of %s in %s, whose max_failures is %s.",
			human.Clock(stage.To), some(late), human.Duration(change.Deadline), Name(false, stage.Label), change.MaxFailures)
	}
	return fmt.Sprintf("%s has no deadline, and the run ended with %s yet to be done.", subject, some(unitsThat(stage, record.UnderWay)))
}

func unitsThat(stage *record.Stage, progress record.Progress) (names []string) {
	for _, u := range stage.Units {
		if u.Progress == progress {
			names = append(names, u.Name)
		}
	}
	return names
}

// waits says what a unit waited for once its stage had begun.
func (s stages) waits(stage *record.Stage, index int) (sentences []string) {
	unit, change := &stage.Units[index], &s.world.Changes[stage.Index]
	if unit.Behind >= 0 {
		other := &stage.Units[unit.Behind]
		format := "Its place came free when %s %s."
		if change.Batch > 0 && unit.Behind < index-index%change.Batch && change.Stagger == 0 && change.Deadline > 0 {
			format = "The batch before its own ended when %s %s."
		}
		sentences = append(sentences, fmt.Sprintf(format, other.Name, fate(other)))
	}
	if change.Batch > 0 && change.Stagger > 0 && index >= change.Batch {
		sentences = append(sentences, fmt.Sprintf("Its batch was due %s after the one before.", human.Duration(change.Stagger)))
	}
	if unit.AwaitedWindow {
		sentences = append(sentences, "It had to wait for the window, which opened on "+s.date(unit.From)+".")
	}
	if sentences == nil {
		return []string{"It had nothing more to wait for."}
	}
	return sentences
}

func fate(unit *record.Unit) string {
	switch unit.Progress {
	case record.Done:
		return "said at " + human.Clock(unit.To) + " that it was done"
	case record.Failed:
		return "missed its deadline at " + human.Clock(unit.To)
	}
	return "never said that it was done"
}

func (s stages) date(at time.Duration) string {
	return s.world.StartTime().Add(at).Format("Monday 2 January 2006 at 15:04 UTC")
}
