package reports

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
	Notes string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    int           `xml:"time,attr"` // some readers insist on one; a result holds no wall-clock time
	Failure *junitFailure `xml:"failure"`
	Skipped *junitFailure `xml:"skipped"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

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
	}
	f.Tests, f.Failures, f.Suites = f.Tests+suite.Tests, f.Failures+suite.Failures, append(f.Suites, suite)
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
			c.Failure = &junitFailure{lines[0], strings.Join(lines, "\n")}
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
				c.Failure = &junitFailure{message, message + "\n" + safe.Command(item.Command...)}
			}
			if s.Ranking != nil { // points may miss, and the case below judges them together
				c.Skipped, c.Failure = c.Failure, nil
			}
			suite.Cases = append(suite.Cases, c)
		}
	}
	if answer := outline.Answer(s); answer.Text != "" {
		c := junitCase{Name: safe.Line(s.Name + ": some point finishes and meets every expectation"), Class: suite.Name}
		if answer.Tone == outline.Bad {
			c.Failure = &junitFailure{answer.Text, answer.Text}
		}
		suite.Cases = append(suite.Cases, c)
		suite.Notes = strings.TrimSpace(safe.Line(answer.Text) + " " + suite.Notes)
	}
	return suite
}
