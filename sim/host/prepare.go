package host

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/rollsim/rollsim/sim/host/internal/fault"
)

var processName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

// prepare checks the world, fills in its defaults and reads its CRDs into CRDObjects.
func (w *World) prepare() error {
	w.Scheme = cmp.Or(w.Scheme, clientscheme.Scheme)
	w.Settle = cmp.Or(w.Settle, 10*time.Minute)
	w.ScriptTimeout = cmp.Or(w.ScriptTimeout, 24*time.Hour)
	w.BlockTimeout = cmp.Or(w.BlockTimeout, 10*time.Second)
	w.Latency = cmp.Or(w.Latency, Range{2 * time.Millisecond, 10 * time.Millisecond})
	w.CacheLag = cmp.Or(w.CacheLag, Range{time.Millisecond, 20 * time.Millisecond})

	err := errors.Join(w.checkTimes(), w.checkProcesses(), w.checkFaults(), w.readCRDs())
	if err != nil {
		return fmt.Errorf("host: %w", err)
	}
	return nil
}

func (w *World) checkTimes() error {
	if w.ScriptTimeout < 0 || w.BlockTimeout < 0 {
		return errors.New("ScriptTimeout and BlockTimeout must not be negative")
	}
	if w.Settle > longestSettle {
		return fmt.Errorf("the Settle of %v is more than the limit of ten years", w.Settle)
	}
	return errors.Join(w.Latency.check("Latency"), w.CacheLag.check("CacheLag"))
}

func (r Range) check(field string) error {
	if r.Min < 0 || r.Max != 0 && r.Max < r.Min {
		return fmt.Errorf("%s is from %v to %v, but needs 0 <= Min <= Max", field, r.Min, r.Max)
	}
	return nil
}

func (w *World) checkProcesses() error {
	taken := []string{ScriptProcess, CollectorProcess, NamespaceProcess}
	for i, p := range w.Processes {
		switch {
		case !processName.MatchString(p.Name):
			return fmt.Errorf("in Processes[%d]: the name %q must be one or more letters, digits, '-', '_' and '.'", i, p.Name)
		case slices.Contains(taken, p.Name):
			return fmt.Errorf("in Processes[%d]: the name %q is taken", i, p.Name)
		case p.Setup == nil:
			return fmt.Errorf("in Processes[%d]: %s has no Setup", i, p.Name)
		}
		taken = append(taken, p.Name)
	}
	return nil
}

func (w *World) checkFaults() error {
	var names []string
	for _, p := range w.Processes {
		names = append(names, p.Name)
	}
	for _, set := range w.Faults.searches {
		if set.process != "" && !slices.Contains(names, set.process) {
			return fmt.Errorf("the faults are for the process %q, which is not one of %v", set.process, names)
		}
		for _, kind := range set.kinds() {
			if !slices.Contains(fault.Kinds, kind) {
				return fmt.Errorf("the fault %q is not one of %v", kind, fault.Kinds)
			}
		}
		validRate := set.rate >= 0 && set.rate <= 1
		if set.random && (set.seeds < 1 || !validRate) {
			return fmt.Errorf("random faults need at least 1 seed and a rate from 0 to 1, not %d and %v", set.seeds, set.rate)
		}
	}
	return nil
}
