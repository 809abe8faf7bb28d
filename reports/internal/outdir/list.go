package outdir

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An entry of the list says that sim wrote a file. The file is sim's for as long as it has that digest.
type entry struct{ name, digest string }

// listLine is a line as sha256sum prints it. It admits only names of the shape that sim gives, whoever edits the list.
var listLine = regexp.MustCompile(`(?m)^([0-9a-f]{64})  ((?:partial/)?` +
	`(?:result\.json|report\.html|[^/\\\n]+\.toml|(?:\d+[a-z0-9-]*/)?[a-z0-9-]+\.(?:svg|png)))\r?$`)

func (f folder) readList() (entries []entry) {
	const mostBytes = 64 << 20
	for _, line := range listLine.FindAllStringSubmatch(string(f.read(listFile, mostBytes)), -1) {
		entries = append(entries, entry{name: line[2], digest: line[1]})
	}
	return entries
}

func formatList(entries []entry) string {
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s  %s\n", e.digest, e.name))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

// earlierFiles returns the files that earlier runs wrote below a subfolder, by name, and the list's other entries.
func (f folder) earlierFiles(home string) (files map[string]entry, elsewhere []entry) {
	files = map[string]entry{}
	listed := map[string]bool{}
	for _, e := range f.readList() {
		switch listed[e.name] = true; {
		case home != "." && !strings.HasPrefix(e.name, home+"/"):
			elsewhere = append(elsewhere, e)
		case f.digest(e.name) == e.digest:
			files[e.name] = e
		}
	}
	if _, asWritten := files[ResultFile]; !asWritten && home == "." {
		for _, name := range f.unlistedFiles() {
			if !listed[name] { // one that is on the list with another digest has been edited
				files[name] = entry{name, f.digest(name)}
			}
		}
	}
	return files, elsewhere
}
