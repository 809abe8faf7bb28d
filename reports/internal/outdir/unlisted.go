package outdir

import (
	"bytes"
	"html"
	"image/png"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

// The first release wrote no list, and a copy of a folder often lacks its hidden files.
// There a file is sim's only if both its name and its content say so.

const (
	headBytes  = 64 << 10
	everything = math.MaxInt64
)

var (
	resultHead  = regexp.MustCompile(`^\s*\{\s*"format":\s*\d+,\s*"version":\s*"[^"]*",\s*"(\w+)"`)
	partialMark = regexp.MustCompile(`"partial":\s*true`)

	plotHead = regexp.MustCompile(`^<svg role="img" font-family="Liberation Sans, Arial, Helvetica, sans-serif"` +
		` width="([\d.]+)pt"[^>]*>\n<title>([^<]*)</title>`)
	plainPlot      = regexp.MustCompile(`^(?:violations|rollout-time|harm-cost|finish-spare|nodes|waves|spare-machines)\.svg$`)
	numberedPlot   = regexp.MustCompile(`^(?:timeline|sweep|waves|spare-machines)-\d+(?:-([a-z0-9-]+))?\.svg$`)
	scenarioFolder = regexp.MustCompile(`^\d{2,}(?:-([a-z0-9-]+))?$`)
	titleBreak     = regexp.MustCompile(`: (?:timeline of |sweep of )?`)
)

// holdsWholeResult reports whether the folder has a result that an interrupted run must not replace.
func (f folder) holdsWholeResult() bool {
	head := f.read(ResultFile, headBytes)
	return f.exists(ResultFile) && !partialMark.Match(head)
}

// unlistedFiles returns the files of sim in a folder whose result is not on the list.
func (f folder) unlistedFiles() []string {
	head := resultHead.FindSubmatch(f.read(ResultFile, headBytes))
	if head == nil {
		return nil
	}
	names := append(f.plotsIn("."), ResultFile)
	if bytes.Contains(f.read(ReportFile, everything), []byte(`<footer class="quiet">Simulated by rollsim`)) {
		names = append(names, ReportFile)
	}
	for _, dir := range f.names(".") {
		// A subfolder with a result is that of another run.
		if scenarioFolder.MatchString(dir) && f.isFolder(dir) && !f.exists(path.Join(dir, ResultFile)) {
			names = append(names, f.plotsIn(dir)...)
		}
	}
	for name, source := range f.storedScenarios(string(head[1]) == "search") {
		if source != "" && string(f.read(name, everything)) == source {
			names = append(names, name)
		}
	}
	return names
}

// storedScenarios returns the scenarios that the result says were written beside it, by name.
func (f folder) storedScenarios(isSearch bool) map[string]string {
	sources := map[string]string{}
	if isSearch {
		if e, err := result.ReadExploration(ResultFile, f.read(ResultFile, everything)); err == nil {
			for _, d := range e.Discoveries {
				sources[path.Base(d.File)] = d.Source
			}
		}
	} else if f.isFile(FleetFile) {
		if r, err := result.Read(ResultFile, f.read(ResultFile, everything)); err == nil && r.Plan != nil && len(r.Scenarios) == 1 {
			sources[FleetFile] = r.Scenarios[0].Source
		}
	}
	return sources
}

func (f folder) plotsIn(dir string) (names []string) {
	for _, name := range f.names(dir) {
		if path.Ext(name) != ".svg" {
			continue
		}
		head := plotHead.FindStringSubmatch(string(f.read(name, headBytes)))
		if head == nil || !namedAfterTitle(name, html.UnescapeString(head[2])) {
			continue
		}
		names = append(names, name)
		if twin := strings.TrimSuffix(name, ".svg") + ".png"; f.isAsWideAs(twin, head[1]) {
			names = append(names, twin)
		}
	}
	return names
}

// namedAfterTitle tells a plot from a copy that the user has made of it, or of its folder.
// A title is like "SCENARIO: timeline of VARIANT", and either name may have a colon of its own.
func namedAfterTitle(name, title string) bool {
	var scenarios, subjects []string
	for _, at := range titleBreak.FindAllStringIndex(title, -1) {
		scenarios, subjects = append(scenarios, safe.Slug(title[:at[0]])), append(subjects, safe.Slug(title[at[1]:]))
	}
	if dir := scenarioFolder.FindStringSubmatch(path.Dir(name)); dir != nil && !slices.Contains(scenarios, dir[1]) {
		return false
	}
	numbered := numberedPlot.FindStringSubmatch(path.Base(name))
	return plainPlot.MatchString(path.Base(name)) || numbered != nil && slices.Contains(subjects, numbered[1])
}

// isAsWideAs reports whether a file is a PNG of the width that sim gives a plot of so many points.
func (f folder) isAsWideAs(name, points string) bool {
	const pixelsPerPoint = 120.0 / 72
	width, _ := strconv.ParseFloat(points, 64) // zero matches no picture
	picture, err := png.DecodeConfig(bytes.NewReader(f.read(name, headBytes)))
	return err == nil && math.Abs(float64(picture.Width)-width*pixelsPerPoint) < 1
}
