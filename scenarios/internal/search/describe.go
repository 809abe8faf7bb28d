package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/result"
)

// describe writes a shrunk case as a scenario that states what it shows.
func (x *searcher) describe(d *result.Discovery, c candidate) {
	name := fileName(&c.Violation)
	scenario := c.Scenario()
	d.File = name + ".toml"
	d.Changes, d.Faults = len(scenario.Changes), len(scenario.Faults)
	d.Finding = run.FindingOf(1, &c.Finding)

	scenario.Format = document.Format
	scenario.Name, scenario.Description = name, c.Finding.Message
	scenario.Seeds = 1
	scenario.Explore = document.Explore{}
	at := text.FormatDuration(c.Finding.At.Round(time.Second))
	scenario.Comment = fmt.Sprintf(
		"Found by \"sim explore\" in history %d of %s, and shrunk.\n%s at %s, %s:\n%s\n\nTo see why: sim explain %s",
		d.Seed, x.Search.Scenario, c.Finding.Rule(), at, c.Finding.Object, c.Finding.Message, d.File)

	scenario.Variants = slices.Clone(scenario.Variants)
	ours, theirs := c.Expectations()
	scenario.Variants[0].Expect = document.Expect{ours}
	if x.Search.Against != nil {
		baseline := &scenario.Variants[1]
		baseline.Expect = document.Expect{theirs}
		baseline.Comment = fmt.Sprintf("The baseline. It has no %s in %s for the reason %q.",
			c.Finding.Rule(), c.Finding.Pool, c.Finding.Reason)
	}
	d.Source = string(scenario.TOML())
}

// fileName is different for each kind.
func fileName(v *explore.Violation) string {
	name := strings.ReplaceAll(v.Finding.Rule(), "_", "-")
	if v.Pool != explore.Replace {
		name += "-" + string(v.Pool)
	}
	if v.Reason != "" && v.Invariant == "" {
		name += "-" + string(v.Reason)
	}
	return name
}
