// Package reports words and draws results. It runs nothing.
//
// Whatever a user named stays text in every medium: a terminal, Markdown, CSV,
// XML, HTML, SVG, a printed command and a file name.
package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/result"
)

// A Format is a way to write a result.
type Format string

// The formats.
const (
	Text     Format = "text"     // one screen for each scenario
	Markdown Format = "markdown" // for a pull-request comment
	JSON     Format = "json"     // everything
	CSV      Format = "csv"      // a row for each run
	JUnit    Format = "junit"    // a case for each expectation
)

// Formats lists the formats.
func Formats() []Format { return []Format{Text, Markdown, JSON, CSV, JUnit} }

// ParseFormat returns the format of this name.
func ParseFormat(name string) (Format, error) {
	if f := Format(strings.ToLower(strings.TrimSpace(name))); slices.Contains(Formats(), f) {
		return f, nil
	}
	return "", fmt.Errorf("unknown format %q: use text, markdown, json, csv or junit", name)
}

// NeedsRuns reports whether the format lists single runs, which the result must then have kept.
func (f Format) NeedsRuns() bool { return f == JSON || f == CSV }

// Options describes the terminal that text is written for.
type Options struct {
	Width int // in columns; zero means 80
	Color bool
	// Gates holds what else the result was held to. JUnit and Markdown report them.
	Gates []Gate
	// Command holds the words, unquoted, of the command that made the result. Markdown ends with it.
	Command []string
}

// A Gate is a check beside the expectations, such as a baseline. It is met if it has no failures.
type Gate struct {
	Name     string
	Failures []string
}

// Write writes a result in one format. As text, Markdown and CSV, one that has a plan gets a row for each pool.
func Write(w io.Writer, format Format, r *result.Result, options Options) error {
	if err := checkResult(r); err != nil {
		return err
	}
	switch {
	case r.Plan == nil || len(r.Scenarios) != 1:
	case format == Text:
		return writePointsAndPlan(w, r, options)
	case format == CSV:
		return writePlanCSV(w, r.Plan)
	}
	switch format {
	case Text:
		return writeText(w, r, options)
	case Markdown:
		return writeMarkdown(w, r, options)
	case JSON:
		return r.WriteJSON(w)
	case CSV:
		return writeCSV(w, r)
	case JUnit:
		return writeJUnit(w, r, options.Gates)
	}
	return fmt.Errorf("unknown format %q", format)
}
