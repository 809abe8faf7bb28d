package forecast

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
)

// StageEdits leaves the time of the dumps' edits to a file's stages, if it has changes that do nothing themselves.
// It must come before [Forecast.Merge]. What is under way cannot wait.
func (f *Forecast) StageEdits(extra *document.Document) {
	if !slices.ContainsFunc(extra.Changes, func(c document.Change) bool { return !c.Acts() }) {
		return
	}
	apart := map[string]bool{} // the pools whose rollout under way is a change of its own
	for i := range f.Document.Changes {
		if c := &f.Document.Changes[i]; i < f.begun {
			apart[c.Pools] = true
		} else {
			c.Staged = apart[c.Pools] || !f.Underway[c.Pools]
		}
	}
	if slices.ContainsFunc(extra.Changes, func(c document.Change) bool { return !c.Acts() && c.Per != spec.PerCluster }) {
		f.noteWindowsSecrets()
	}
}

// noteWindowsSecrets warns that stages cannot give the sets of a cluster their turns at a new key.
func (f *Forecast) noteWindowsSecrets() {
	var clusters []string
	for _, w := range f.Document.Windows {
		editsSecret := func(c document.Change) bool { return c.Clusters == w.Name && c.Set != nil }
		if len(w.Sets)+min(int(w.BYOH), 1) > 1 && slices.ContainsFunc(f.Document.Changes, editsSecret) {
			clusters = append(clusters, w.Name)
		}
	}
	if clusters != nil {
		f.caution(`an edit to WMCO's Secrets reaches all the sets of a cluster at once, so its stage needs per = "cluster"`, clusters)
	}
}

// NoteStages warns of the edits that the stages do not hold back as they seem to.
func (f *Forecast) NoteStages(groups []record.StagedGroup) {
	var unselected []string
	sharers := map[string][]string{} // pools, by edited object
	firstGroup := map[string]int{}
	var split []string
	for i, group := range groups {
		if group.Stage == "" {
			unselected = append(unselected, group.Targets...)
		}
		for _, pool := range group.Targets {
			for _, object := range f.referredEdits(pool) {
				if sharers[object] == nil {
					firstGroup[object] = i
				} else if firstGroup[object] != i && !slices.Contains(split, object) {
					split = append(split, object)
				}
				sharers[object] = append(sharers[object], pool)
			}
		}
	}
	if unselected != nil {
		f.caution("edits that no stage selects happen at time 0", unselected)
	}
	for _, object := range split {
		f.caution(fmt.Sprintf("an edit to %s cannot be staged, since it reaches all its pools at once; the plan is "+
			"for a copy under a new name, to which each pool is moved in its turn", object), sharers[object])
	}
}

// referredEdits returns the edited objects that roll a pool, other than its own and its cluster's.
func (f *Forecast) referredEdits(pool string) (objects []string) {
	if account := f.Accounts[pool]; account != nil {
		for _, edit := range account.Edits {
			kind, _, _ := strings.Cut(edit.Object, " ")
			own := slices.Contains([]string{"NodePool", "HostedCluster", "MachineDeployment", "Cluster"}, kind)
			if edit.Cause != "" && !own && !slices.Contains(objects, edit.Object) {
				objects = append(objects, edit.Object)
			}
		}
	}
	return objects
}

// caution says something on standard error, and again in the plan.
func (f *Forecast) caution(sentence string, names []string) {
	line := grouping{sentence: names}.lines()[0]
	f.Notes = append(f.Notes, dump.Note{Level: dump.Warning, Text: line}, dump.Note{Level: dump.Assumed, Text: line})
}
