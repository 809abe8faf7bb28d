package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// header returns the comment that opens the scenario. It names no file or line,
// so that every form of one dump gives the same scenario.
func (b *builder) header() string {
	var sets, windowsNodes int
	for _, w := range b.Document.Windows {
		windowsNodes += int(w.BYOH)
		for _, set := range w.Sets {
			sets, windowsNodes = sets+1, windowsNodes+int(set.Replicas)
		}
	}
	parts := slices.Concat(b.describeClusters("hosted cluster", false), b.describeClusters("Cluster API cluster", true))
	if len(b.Document.Windows) > 0 {
		parts = append(parts, fmt.Sprintf("%s with %s", text.Count(sets, "Windows set"), text.Count(windowsNodes, "node")))
	}
	b.Document.Description = strings.Join(parts, "; ") + "."
	b.noteUnused()

	var doubts grouping
	for _, d := range b.Doubts {
		if len(d.When) == 0 && !d.IfReleaseRefused {
			doubts.add(d.Why+"; "+d.Supply, d.Pool)
		}
	}
	for _, gap := range b.Gaps {
		doubts.add(gap.Why+"; "+gap.Supply, "")
	}
	assumed := b.Lines(dump.Assumed)
	if !b.fitted { // no note, since a result says which durations are still guessed
		assumed = append(assumed, "the default durations, as the dump has no Machines with timestamps; [timing] sets them")
	}
	return "Imported from a dump. Apart from instance types, input values are digests: only whether they differ matters.\n" +
		section("Warnings", b.Lines(dump.Warning)) + section("Unknown", doubts.lines()) +
		section("Assumed", assumed) + section("Ignored", b.Lines(dump.Ignored))
}

// describeClusters counts the plain Cluster API clusters, or the others. It says nothing if there are none.
func (b *builder) describeClusters(noun string, plain bool) []string {
	var clusters, pools, nodes int
	for _, c := range b.Document.Clusters {
		if c.Plain() != plain {
			continue
		}
		clusters++
		for _, p := range c.Pools {
			pools, nodes = pools+1, nodes+int(*p.Replicas)
		}
	}
	if clusters == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s with %s and %s", text.Count(clusters, noun), text.Count(pools, "pool"), text.Count(nodes, "node"))}
}

func (b *builder) noteUnused() {
	for _, kind := range slices.Sorted(maps.Keys(b.before.Unused)) {
		b.note(dump.Ignored, dump.Object{}, "%s of kind %s", text.Count(b.before.Unused[kind], "object"), kind)
	}
	unused := slices.DeleteFunc(sortedIDs(b.before.ConfigMaps), func(id dump.ID) bool { return b.used[id] })
	if len(unused) > 0 {
		b.note(dump.Ignored, dump.Object{}, "%s that nothing refers to", text.Count(len(unused), "ConfigMap"))
	}
	if n := len(b.before.Secrets); n > 0 {
		b.note(dump.Ignored, dump.Object{}, "the data of %s, beyond a digest of SSH keys, pull secrets and WMCO's key and user data", text.Count(n, "Secret"))
	}
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	const width = 112
	var out strings.Builder
	out.WriteString("\n" + title + ":\n")
	for _, line := range lines {
		row := "-"
		for word := range strings.FieldsSeq(line) {
			if len(row)+len(word) >= width && len(row) > 1 {
				out.WriteString(row + "\n")
				row = " "
			}
			row += " " + word
		}
		out.WriteString(row + "\n")
	}
	return out.String()
}

// Lines words the notes of one level, with like notes as one.
func (f *Forecast) Lines(level dump.Level) []string {
	var g grouping
	for _, n := range f.Notes {
		switch {
		case n.Level != level:
		case n.Object.Kind == "":
			g.add(n.Text, "")
		case level == dump.Warning:
			g.add(n.Object.String()+": "+n.Text, "")
		default:
			g.add(n.Text, n.Object.ID.String())
		}
	}
	return g.lines()
}

// Warnings words each warning once, with the place of its object.
func (f *Forecast) Warnings() []string {
	var warnings []string
	seen := map[string]bool{}
	for _, n := range f.Notes {
		if n.Level != dump.Warning {
			continue
		}
		place := n.Object.Place
		if n.Object.Kind != "" {
			place.Key = n.Object.String()
		}
		if warning := place.Errorf("%s", n.Text).Error(); !seen[warning] {
			seen[warning], warnings = true, append(warnings, warning)
		}
	}
	return warnings
}

// A grouping holds the names of the objects that each sentence is about.
type grouping map[string][]string

func (g *grouping) add(sentence, name string) {
	if *g == nil {
		*g = grouping{}
	}
	(*g)[sentence] = append((*g)[sentence], name)
}

func (g grouping) lines() (lines []string) {
	const most = 10
	for _, sentence := range slices.Sorted(maps.Keys(g)) {
		names := slices.Compact(slices.Sorted(slices.Values(g[sentence])))
		if len(names) > most {
			names = append(names[:most], fmt.Sprintf("and %s more", text.Number(len(names)-most)))
		}
		if list := strings.Join(names, ", "); list != "" {
			sentence += " (" + list + ")"
		}
		lines = append(lines, sentence)
	}
	return lines
}
