package forecast

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

// mostLabels is as many as one table of a scenario may have.
const mostLabels = 1_000

// The forms of a label's key and value that the API server accepts, give or take their ends.
var (
	labelKey   = lazy.Regexp(`^([a-z0-9][a-z0-9.-]*/)?[A-Za-z0-9][\w.-]{0,62}$`)
	labelValue = lazy.Regexp(`^[\w.-]{0,63}$`)
)

// Labels returns an object's labels for the scenario: those of the first dump, which a campaign
// selects by, and those that the second adds. The redactor may be nil.
func (f *Forecast) Labels(redactor *dump.Redactor, o dump.Object, before, after dump.Labels) (labels spec.Labels) {
	all := dump.Labels{}
	maps.Copy(all, after)
	maps.Copy(all, before)
	for i, key := range slices.Sorted(maps.Keys(all)) {
		if i < mostLabels && len(key) <= document.MaxName && labelKey().MatchString(key) && labelValue().MatchString(all[key]) {
			labels = labels.With(redactor.Alias("label", key), redactor.Alias("label", all[key]))
		} else {
			f.Notes = append(f.Notes, dump.Note{Level: dump.Ignored, Object: o, Text: "labels that are not valid, too long or too many"})
		}
	}
	return labels
}

// RedactLabels puts a file's labels in the terms of a redacted import, so that they select what they would without it.
func RedactLabels(redactor *dump.Redactor, d *document.Document) {
	redact := func(labels *spec.Labels) {
		var shown spec.Labels
		for key, value := range labels.All() { // Original lets the file use the aliases too
			shown = shown.With(redactor.Alias("label", redactor.Original(key)), redactor.Alias("label", redactor.Original(value)))
		}
		*labels = shown
	}
	for i := range d.Changes {
		redact(&d.Changes[i].Where.Labels)
		if p := d.Changes[i].Create; p != nil {
			redact(&p.Labels)
		}
	}
	for i := range d.Faults {
		redact(&d.Faults[i].Where.Labels)
	}
	for i := range d.Clusters {
		redact(&d.Clusters[i].Labels)
		for j := range d.Clusters[i].Pools {
			redact(&d.Clusters[i].Pools[j].Labels)
		}
	}
	for i := range d.Windows {
		redact(&d.Windows[i].Labels)
	}
}
