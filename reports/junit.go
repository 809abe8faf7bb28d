package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

// The types below follow junit-10.xsd, the schema of Jenkins' xUnit plugin. Every time is zero:
// a result holds no wall-clock time, and a reader would take a simulated one for the test's own.

type junitTotals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"` // always zero, since bad input gives no report
	Time     int `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Skipped int         `xml:"skipped,attr"` // the schema does not allow it on the root
	Cases   []junitCase `xml:"testcase"`
	Notes   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    int           `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *junitReason  `xml:"skipped"`
}

type junitFailure struct {
	junitReason
	Type failureType `xml:"type,attr"`
}

// A junitReason's Text starts with its Message, since GitLab and Prow show only the text.
type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type failureType string

const (
	failedExpectation failureType = "expectation"
	failedGate        failureType = "gate"
)

func writeJUnit(w io.Writer, r *result.Result, gates []Gate) error {
	file := junitFile{Name: "rollsim"}
	for i := range r.Scenarios {
		file.add(suiteOf(&r.Scenarios[i]))
	}
	if r.Partial { // or an interrupted job would show as green
		gates = []Gate{{"every seed ran", []string{outline.Caveat(r)}}}
	}
	if len(gates) > 0 {
		file.add(suiteOfGates(gates))
	}
	file.numberRepeats()
	data, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}

func (f *junitFile) add(suite junitSuite) {
	for _, c := range suite.Cases {
		suite.Tests++
		if c.Failure != nil {
			suite.Failures++
		}
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	f.Tests, f.Failures, f.Suites = f.Tests+suite.Tests, f.Failures+suite.Failures, append(f.Suites, suite)
}

// numberRepeats tells apart the cases of scenarios that share a name. Of cases with one name,
// GitLab keeps only the first, and Prow calls them flaky if only some fail.
func (f *junitFile) numberRepeats() {
	seen := map[string]int{}
	for _, suite := range f.Suites {
		for i, c := range suite.Cases {
			seen[c.Name]++
			if n := seen[c.Name]; n > 1 {
				suite.Cases[i].Name += fmt.Sprintf(" (%d)", n)
			}
		}
	}
}

func suiteOfGates(gates []Gate) junitSuite {
	suite := junitSuite{Name: "rollsim"}
	for _, gate := range gates {
		c := junitCase{Name: safe.Line(gate.Name), Class: suite.Name}
		var lines []string
		for _, failure := range gate.Failures {
			lines = append(lines, safe.Line(failure))
		}
		if lines != nil {
			c.Failure = &junitFailure{junitReason{lines[0], strings.Join(lines, "\n")}, failedGate}
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}

func suiteOf(s *result.ScenarioResult) junitSuite {
	suite := junitSuite{Name: safe.Line(s.Name), Notes: safe.Line(strings.Join(append(outline.Notes(s), s.Warnings...), " "))}
	for i := range s.Variants {
		v := &s.Variants[i]
		for _, e := range v.Expectations {
			// Prow shows a case by its name alone, so that must say whose it is.
			c := junitCase{Name: safe.Line(s.Name + " / " + v.Name + ": " + outline.Wanted(&e)), Class: suite.Name}
			if !e.Passed {
				item := outline.Failure(s, v, &e)
				message := safe.Line("wanted " + outline.Wanted(&e) + ", " + item.Text)
				reason := junitReason{message, message + "\n" + safe.Command(item.Command...)}
				if s.Ranking != nil { // points may miss, and the case below judges them together
					c.Skipped = &reason
				} else {
					c.Failure = &junitFailure{reason, failedExpectation}
				}
			}
			suite.Cases = append(suite.Cases, c)
		}
	}
	if answer := outline.Answer(s); answer.Text != "" {
		c := junitCase{Name: safe.Line(s.Name + ": some point finishes and meets every expectation"), Class: suite.Name}
		if answer.Tone == outline.Bad {
			c.Failure = &junitFailure{junitReason{answer.Text, answer.Text}, failedExpectation}
		}
		suite.Cases = append(suite.Cases, c)
		suite.Notes = strings.TrimSpace(safe.Line(answer.Text) + " " + suite.Notes)
	}
	return suite
}
