package reports

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/abridge"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

const (
	// commentBytes keeps under GitHub's 65,536 characters however they are counted, with room for a line of the poster's own.
	commentBytes   = 65_000
	longestCommand = 16_000
	widestHeadline = 800

	abridgedNote = "*This was shortened to fit a GitHub comment. `--out` and `--format json` have everything.*\n\n"
)

// writeMarkdown writes a pull-request comment: the verdict, the evidence, and the command that repeats it.
func writeMarkdown(w io.Writer, r *result.Result, options Options) error {
	var body strings.Builder
	c := comment{bufio.NewWriter(&body)}
	c.headline(r, options.Gates)
	if r.Plan == nil || len(r.Scenarios) != 1 {
		c.scenarios(r)
	} else if err := c.pointsAndPlan(r); err != nil {
		return err
	}
	if err := c.Flush(); err != nil {
		return err
	}
	ending := howToRepeat(r, options.Command)
	fitted, abridged := abridge.Fit(body.String(), commentBytes-len(ending)-len(abridgedNote))
	if abridged {
		fitted += abridgedNote
	}
	_, err := io.WriteString(w, fitted+ending)
	return err
}

func (c comment) headline(r *result.Result, gates []Gate) {
	var failed []string
	for _, gate := range gates {
		if len(gate.Failures) > 0 {
			failed = append(failed, gate.Name)
		}
	}
	if headline := outline.Headline(r, failed); headline != "" {
		fmt.Fprint(c, bold(human.Fit(headline, widestHeadline))+"\n\n")
	}
	if caveat := outline.Caveat(r); caveat != "" {
		fmt.Fprint(c, "> "+bold(caveat)+"\n\n")
	}
	c.gates(gates)
}

func (c comment) pointsAndPlan(r *result.Result) error {
	s := &r.Scenarios[0]
	featured, heading := outline.Featured(r)
	if heading != "" {
		c.sweep(outline.SweepOf(r, s))
		c.paragraph(heading)
	}
	if err := writePlanMarkdown(c, featured, nil); err != nil {
		return err
	}
	c.policies(s)
	return nil
}

func howToRepeat(r *result.Result, command []string) string {
	if len(command) == 0 {
		return ""
	}
	code := safe.Fence("sh", safe.Command(command...))
	if len(code) > longestCommand {
		return fmt.Sprintf("*Left out: the command, which has %s.*\n", human.Plural(len(command)-1, "argument"))
	}
	lead := "To repeat this, with rollsim " + human.Fit(r.Version, 80)
	if slices.ContainsFunc(command, func(word string) bool { return word == "-" || strings.HasSuffix(word, "=-") }) {
		lead += " and the same standard input"
	}
	return safe.Markdown(lead) + ":\n\n" + code
}
