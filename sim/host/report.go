package host

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollsim/rollsim/sim/host/internal/diff"
)

// A long history is printed as the writes that follow its first fault, and its last writes.
const (
	printedBeforeFault = 5
	printedAfterFault  = 20
	printedAtEnd       = 25
)

// A long line of a story goes on in the next, further in than the column of times.
const (
	maxColumns   = 140
	continuation = "             "
)

// failure returns a *Failure, or nil if the run passed.
func (o outcome) failure() error {
	if o.err == nil {
		return nil
	}
	writes := o.writes
	if len(writes) < o.Writes {
		writes = writes[max(0, len(writes)-recentWrites):]
	}
	f := &Failure{Err: o.err, At: o.Elapsed, Replay: o.plan.String(), Writes: writes, Logs: o.logs, omitted: o.Writes - len(writes)}
	for _, s := range o.struck {
		if s.at <= o.Elapsed {
			f.Faults = append(f.Faults, s.text)
			f.timeline = append(f.timeline, s)
		}
	}
	return f
}

// Error gives the cause, the faults among the writes that led to it, and the replay.
func (f *Failure) Error() string { return f.story() + "\nReplay: " + f.Replay }

func (f *Failure) story() string {
	var b strings.Builder
	fmt.Fprintf(&b, "at %s: %v\n", seconds(f.At), f.Err)
	if len(f.Writes)+len(f.timeline) == 0 {
		return b.String()
	}
	fmt.Fprintf(&b, "\nWhat led to it (faults: %d, writes: %d):\n", len(f.timeline), f.omitted+len(f.Writes))

	faults, skipped := f.timeline, f.omitted
	line := func(text string) {
		if skipped > 0 {
			fmt.Fprintf(&b, "%10s (%d more)\n", "...", skipped)
			skipped = 0
		}
		b.WriteString(wrap(text) + "\n")
	}
	faultsBefore := func(end time.Duration) {
		for ; len(faults) > 0 && faults[0].at < end; faults = faults[1:] {
			line(fmt.Sprintf("%10s FAULT: %s", seconds(faults[0].at), faults[0].text))
		}
	}
	firstFault := 0
	for len(faults) > 0 && firstFault < len(f.Writes) && f.Writes[firstFault].At <= faults[0].at {
		firstFault++
	}
	for i, w := range f.Writes {
		faultsBefore(w.At)
		nearFault := i >= firstFault-printedBeforeFault && i < firstFault+printedAfterFault
		if nearFault || i >= len(f.Writes)-printedAtEnd {
			line(w.String())
		} else {
			skipped++
		}
	}
	faultsBefore(f.At + 1)
	return b.String()
}

// String gives the time, the writer, the object and what changed, in one line.
func (w Write) String() string {
	action, changes := "updates", describeChanges(w.Old, w.New)
	switch {
	case w.Old == nil:
		action = "creates"
	case w.New == nil:
		action = "removes"
	case w.Old.GetDeletionTimestamp() == nil && w.New.GetDeletionTimestamp() != nil:
		action, changes = "deletes", fmt.Sprintf("waits for the finalizers %v", w.New.GetFinalizers())
	}
	text := fmt.Sprintf("%10s %s %s %s", seconds(w.At), w.label(), action, describeObject(w.Kind, w.Namespace, w.Name, ""))
	if changes != "" {
		text += ": " + changes
	}
	return text
}

// label names the actor, with the number of its reconcile.
func (a Actor) label() string {
	label := path.Join(a.Process, a.Controller)
	if a.Reconcile > 0 {
		label += fmt.Sprintf("#%d", a.Reconcile)
	}
	return label
}

func describeChanges(old, current *unstructured.Unstructured) string {
	if current == nil {
		return ""
	}
	return diff.Objects(cmp.Or(old, &unstructured.Unstructured{}), current)
}

func describeObject(kind schema.GroupVersionKind, namespace, name, subresource string) string {
	text := kind.Kind
	if name != "" {
		text += " " + path.Join(namespace, name)
	}
	if subresource != "" {
		text += " (" + subresource + ")"
	}
	return text
}

// wrap breaks long lines between words.
func wrap(text string) string {
	var lines []string
	for long := range strings.SplitSeq(text, "\n") {
		words := strings.Split(long, " ")
		line := words[0]
		for _, word := range words[1:] {
			if strings.TrimSpace(line) != "" && utf8.RuneCountInString(line+" "+word) > maxColumns {
				lines = append(lines, line)
				line = continuation + word
			} else {
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3fs", d.Seconds()) }
