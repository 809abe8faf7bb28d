package outdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/reports/internal/whole"
)

// Options says how to publish a draft.
type Options struct {
	// Partial marks the draft of an interrupted run. If the folder has a whole result, it goes into a subfolder.
	Partial bool
	// Keep holds the paths of files that the run has read, which are not removed.
	Keep []string
}

// Published says what became of a draft.
type Published struct {
	Dir      string
	Warnings []string
}

// Publish puts the draft's files in the place of the earlier run's. If ctx ends before it has begun, it changes nothing.
func (d *Draft) Publish(ctx context.Context, options Options) (Published, error) {
	defer d.waitForTurn()()
	home := "."
	if options.Partial && d.holdsWholeResult() {
		home = partialFolder
	}
	p := publication{Draft: d}
	p.earlier, p.staying = d.earlierFiles(home)
	before := slices.AppendSeq(slices.Clone(p.staying), maps.Values(p.earlier))
	p.spare(options.Keep)
	for _, file := range inOrder(d.files) {
		file.name = path.Join(home, file.name)
		if err := p.place(file); err != nil {
			return Published{}, whole.Failure(d.path(file.name), err)
		}
	}

	// All that needs room on the disk is written before anything is replaced.
	after := p.staying
	for _, file := range p.arriving {
		after = append(after, file.entry)
	}
	both, err := d.create(ctx, listFile, Text(formatList(slices.Concat(before, after))))
	if err != nil {
		return Published{}, err
	}
	final, err := d.create(ctx, listFile, Text(formatList(after)))
	if err == nil {
		err = p.replace(both, final)
	}
	return Published{d.path(home), p.warnings}, err
}

// waitForTurn keeps two runs from publishing at once, and returns what ends the turn.
// A turn takes moments, so a lock that lasts is another program's, and is passed over.
func (f folder) waitForTurn() (end func()) {
	handle, err := f.root.Open(".")
	if err != nil {
		return func() {}
	}
	for tries := 0; tries < 100 && errors.Is(tryLock(handle), errLocked); tries++ {
		time.Sleep(10 * time.Millisecond)
	}
	return func() { handle.Close() }
}

var errLocked = errors.New("another process has the lock")

// inOrder puts the page and then the result last, so that whoever finds the new result finds the rest too.
func inOrder(files []draftFile) []draftFile {
	rank := func(file draftFile) int { return slices.Index([]string{ReportFile, ResultFile}, file.name) }
	return slices.SortedFunc(slices.Values(files), func(a, b draftFile) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.name, b.name))
	})
}

// A publication works out what is to happen to each file, and then does it.
type publication struct {
	*Draft
	earlier  map[string]entry // sim's files that nothing has claimed yet; in the end, those to remove
	staying  []entry
	arriving []draftFile
	inTheWay []string // the user's files under names that the result cannot do without
	warnings []string
}

func (p *publication) place(file draftFile) error {
	_, replacesOurs := p.earlier[file.name]
	delete(p.earlier, file.name)
	obstacle := p.obstacle(file.entry)
	isPlot := slices.Contains([]string{".svg", ".png"}, path.Ext(file.name))
	switch {
	case replacesOurs:
	case obstacle == "" && path.Ext(file.name) == ".toml" && p.digest(file.name) == file.digest:
		return nil // the user's own copy, or an input, which the list must not hand to a later run
	case obstacle == "":
	case isPlot:
		warning := fmt.Sprintf("%s is not as sim wrote it, so it stays; this run's plots are all in %s", p.path(obstacle), ReportFile)
		if !slices.Contains(p.warnings, warning) {
			p.warnings = append(p.warnings, warning)
		}
		return nil
	case obstacle != file.name || p.isFolder(obstacle):
		return fmt.Errorf("%q is in the way", p.path(obstacle))
	default:
		p.inTheWay = append(p.inTheWay, obstacle)
	}
	p.staying = slices.DeleteFunc(p.staying, func(e entry) bool { return e.name == file.name })
	p.arriving = append(p.arriving, file)
	return nil
}

// obstacle returns the name of what would be lost if a file were put in its place, or "".
func (f folder) obstacle(file entry) string {
	for dir := path.Dir(file.name); dir != "."; dir = path.Dir(dir) {
		if f.exists(dir) && !f.isFolder(dir) {
			return dir
		}
	}
	info, err := f.root.Lstat(file.name)
	// A shell makes an empty file for "> DIR/result.json".
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 || f.digest(file.name) == file.digest {
		return ""
	}
	return file.name
}

// spare keeps those of the earlier files that have one of these paths.
func (p *publication) spare(paths []string) {
	var inputs []os.FileInfo
	for _, input := range paths {
		if info, err := os.Stat(input); err == nil { // a built-in scenario has no file
			inputs = append(inputs, info)
		}
	}
	for name, e := range p.earlier {
		info, err := p.root.Stat(name)
		if err == nil && slices.ContainsFunc(inputs, func(input os.FileInfo) bool { return os.SameFile(info, input) }) {
			p.staying = append(p.staying, e)
			delete(p.earlier, name)
		}
	}
}

// replace only renames and removes. Meanwhile the list has both runs' files, so that if
// the program is killed here, the next run still knows them all.
func (p *publication) replace(both, final draftFile) error {
	for _, file := range p.arriving {
		if err := p.root.MkdirAll(path.Dir(file.name), 0o777); err != nil {
			return whole.Failure(p.path(file.name), err)
		}
	}
	for _, name := range p.inTheWay {
		if err := p.setAside(name); err != nil {
			return whole.Failure(p.path(name), err)
		}
	}
	for _, file := range append([]draftFile{both}, p.arriving...) {
		if err := p.rename(file); err != nil {
			return err
		}
	}
	for name := range p.earlier {
		if err := p.root.Remove(name); err != nil {
			return fmt.Errorf("cannot remove %q, of an earlier run: %w", p.path(name), errors.Unwrap(err))
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			_ = p.root.Remove(dir) // which fails unless it is empty
		}
	}
	return p.rename(final)
}

func (d *Draft) rename(file draftFile) error {
	return whole.Failure(d.path(file.name), d.root.Rename(file.temporary, file.name))
}

func (p *publication) setAside(name string) error {
	aside := name + ".bak"
	for n := 2; p.exists(aside); n++ {
		aside = fmt.Sprintf("%s.bak%d", name, n)
	}
	err := p.root.Rename(name, aside)
	if err == nil {
		p.warnings = append(p.warnings, fmt.Sprintf("%s is kept as %s, since this run needs its name", p.path(name), path.Base(aside)))
	}
	return err
}
