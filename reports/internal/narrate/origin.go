package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// Name calls a change or a fault by what it is and by its label, which may be "fault 2" already.
func Name(fault bool, label string) string {
	noun := "change "
	if fault {
		noun = "fault "
	}
	return noun + strings.TrimPrefix(label, noun)
}

// Marks returns a replay's marks, with labels that say what each does.
func Marks(replay result.Replay) []record.Mark {
	details := map[string]string{}
	for i := range replay.Outcome.Trace.Steps {
		if step := &replay.Outcome.Trace.Steps[i]; step.Kind == kube.StepChange {
			details[step.Name] = step.Detail
		}
	}
	marks := slices.Clone(replay.Outcome.Trace.Marks)
	for i, m := range marks {
		detail := details[m.Label]
		if m.Fault {
			detail = fault(&replay.Variant.World.Faults[m.Index])
		}
		marks[i].Label = with(Name(m.Fault, m.Label), detail)
	}
	return marks
}

func origin(replay result.Replay, step *kube.Step) string {
	isFault, detail := step.Kind == kube.StepFault, step.Detail
	for _, m := range replay.Outcome.Trace.Marks {
		if isFault && m.Fault && m.Label == step.Name {
			detail = fault(&replay.Variant.World.Faults[m.Index])
		}
	}
	return with(Name(isFault, step.Name), detail)
}

// fault says what a fault does, and for how long.
func fault(f *spec.Fault) string {
	parts := []string{effect(f)}
	if f.Rate > 0 && f.Rate < 1 {
		parts = append(parts, human.Percent(f.Rate)+" of the time")
	}
	for _, v := range f.With {
		parts = append(parts, fmt.Sprintf("where %s is %q", v.Name, v.Value))
	}
	switch {
	case f.Count > 0 && f.Kind == spec.NodeDown:
		parts = append(parts, fmt.Sprintf("at most %d of them", f.Count))
	case f.Count > 0:
		parts = append(parts, "at most "+human.Plural(f.Count, "time"))
	}
	if f.For == sim.Never {
		parts = append(parts, "for ever")
	} else if f.For > 0 {
		parts = append(parts, "for "+human.Duration(f.For))
	}
	return human.Prose(strings.Join(parts, ", "))
}

func effect(f *spec.Fault) string {
	switch f.Kind {
	case spec.APIErrors:
		calls := fmt.Sprintf("%s %s calls", f.Resource, f.Verb)
		if f.Resource == "" && f.Verb == "" {
			calls = "API calls"
		}
		if who := cmp.Or(string(f.Controller), string(f.Process)); who != "" {
			calls += " by " + who
		}
		return calls + " fail"
	case spec.APIOutage:
		return fmt.Sprintf("the %s API server is down", cmp.Or(f.API, spec.Management))
	case spec.CacheLag:
		return fmt.Sprintf("%s watch events reach %s %s late", f.Resource, cmp.Or(f.Process, "every process"), human.Duration(f.Lag))
	case spec.Restart:
		return fmt.Sprintf("%s restarts", cmp.Or(f.Process, "every process"))
	case spec.StaleStatus:
		return "MachineDeployments show old counters"
	case spec.Delete:
		return fmt.Sprintf("somebody deletes %s objects", f.Resource)
	case spec.Machine:
		verbs := map[spec.Effect]string{spec.Retry: "fails and is retried", spec.Fail: "fails for good", spec.Hang: "hangs", spec.Slow: "is slow"}
		return fmt.Sprintf("the %s phase %s", f.Phase, verbs[f.Effect])
	case spec.NodeDown:
		if f.Reachable {
			return "running nodes go NotReady"
		}
		return "running nodes become unreachable"
	case spec.Capacity:
		return "the provider allows " + human.Plural(f.MaxMachines, "machine")
	}
	return string(f.Kind)
}
