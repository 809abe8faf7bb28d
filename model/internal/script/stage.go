package script

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
)

// A Stage is a change that has a key of a campaign, or that another waits for. What it
// applies to is resolved as for any change, at its earliest time. Only a run can tell when.
type Stage struct {
	*spec.Change
	Index    int      // in the world's changes
	Position int      // in the script's stages
	Awaits   []*Stage // those that it comes after
	Window   *Window
	Units    []Unit

	earliest time.Duration // when it would begin if every unit took no time
	depth    int           // the length of the longest chain of stages before it
}

// stageOrder puts stages after those that they wait for.
type stageOrder struct {
	*resolver
	named map[string]int // changes
	path  []int          // the changes being added, each of which waits for the next
}

// addStages finds the world's stages, and checks what they wait for.
func (r *resolver) addStages() error {
	var o *stageOrder
	for i := range r.Changes {
		if !r.Changes[i].Paced() && !r.isCarrier(i) {
			continue
		}
		if o == nil {
			o = newStageOrder(r)
		}
		if err := o.add(i); err != nil {
			return err
		}
	}
	return nil
}

func newStageOrder(r *resolver) *stageOrder {
	r.stageOf = map[int]*Stage{}
	o := &stageOrder{resolver: r, named: map[string]int{}}
	for i := range r.Changes {
		o.named[r.Changes[i].Name] = i
	}
	return o
}

func (o *stageOrder) add(index int) error {
	if _, seen := o.stageOf[index]; seen {
		return nil
	}
	c := &o.Changes[index]
	stage := &Stage{Change: c, Index: index, earliest: c.At}
	o.stageOf[index], o.path = nil, append(o.path, index) // nil until it has its position
	named := map[string]bool{}
	for _, name := range c.After {
		if named[name] {
			return changeError(index, "after", "%q is there twice", name)
		}
		named[name] = true
		awaited, err := o.await(stage, name)
		if err != nil {
			return err
		}
		stage.Awaits = append(stage.Awaits, awaited)
		stage.earliest = max(stage.earliest, awaited.earliest+c.Wait)
		stage.depth = max(stage.depth, awaited.depth+1)
	}
	if stage.earliest > spec.MaxDuration {
		return changeError(index, "wait", "the change would come after the limit of ten years")
	}
	if c.Window != nil {
		var err error
		if stage.Window, err = newWindow(c.Window, o.StartTime()); err != nil {
			return changeError(index, "window.cron", "%v", err)
		}
	}
	stage.Position = len(o.Stages)
	o.Stages = append(o.Stages, stage)
	o.stageOf[index], o.path = stage, o.path[:len(o.path)-1]
	return nil
}

// await returns the stage that a name in another's "after" stands for.
func (o *stageOrder) await(stage *Stage, name string) (*Stage, error) {
	index, known := o.named[name]
	switch {
	case !known:
		return nil, changeError(stage.Index, "after", "no change is named %q; %s", name, o.someNames())
	case o.Changes[index].Staged:
		return nil, changeError(stage.Index, "after", "the change %q is staged; wait for the one that carries it", name)
	case o.Changes[index].Times > 1:
		return nil, changeError(stage.Index, "after", "the change %q repeats, and so cannot be waited for", name)
	}
	if err := o.add(index); err != nil {
		return nil, err
	}
	if o.stageOf[index] == nil {
		return nil, changeError(stage.Index, "after", "a cycle, in which none can begin: %s", o.cycle(index))
	}
	return o.stageOf[index], nil
}

func (o *stageOrder) cycle(from int) string {
	var names []string
	for _, i := range append(o.path[slices.Index(o.path, from):], from) {
		names = append(names, fmt.Sprintf("%q", o.Changes[i].Name))
	}
	return strings.Join(names, " is after ")
}

func (o *stageOrder) someNames() string {
	const most = 5
	var names []string
	for i := range o.Changes {
		if name := o.Changes[i].Name; name != "" && len(names) < most {
			names = append(names, fmt.Sprintf("%q", name))
		}
	}
	if names == nil {
		return "give the one to wait for a name"
	}
	return "the names include " + strings.Join(names, ", ")
}
