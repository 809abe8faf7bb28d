package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/apply"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A role is what some files were given as.
type role uint8

const (
	firstDump role = iota
	secondDump
	manifests
	guestObjects
)

// A source is the files of one role, as they are being read.
type source struct {
	*reader
	role  role
	visit func(*tree.Node)
	size  int // in bytes, so far
}

// readAll visits the objects of files and folders. A file that was named must be readable. One that
// was only found in a folder need not be, as long as another is.
func (r *reader) readAll(names []string, role role, visit func(*tree.Node)) error {
	s := &source{reader: r, role: role, visit: visit}
	for _, name := range names {
		var err error
		if info, statErr := os.Stat(name); statErr == nil && info.IsDir() && name != "-" {
			err = s.readFolder(name)
		} else {
			err = s.readObjects(name)
		}
		if s.size > dump.MaxBytes {
			return text.TooLarge(labels(names), dump.MaxBytes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *source) readFolder(folder string) error {
	files, err := filesIn(folder)
	if err != nil {
		return err
	}
	patches := patchesAmong(files)
	var firstErr error
	var read int
	for _, file := range files {
		err := tree.Place{File: file}.Wrap(errPatch)
		if !patches[file] {
			err = s.readObjects(file)
		}
		switch {
		case s.size > dump.MaxBytes:
			return err
		case err == nil:
			read++
		default:
			firstErr = cmp.Or(firstErr, err)
			s.leaveOut(tree.Place{File: file}, err, !errors.Is(err, errPlainList))
		}
	}
	if read == 0 {
		return firstErr
	}
	return nil
}

// leaveOut warns of what could not be read. If that might have held a pool, the plan has a gap.
func (s *source) leaveOut(at tree.Place, cause error, mayHoldPool bool) {
	if placed, ok := errors.AsType[*tree.Error](cause); ok {
		at, cause = placed.Place, placed.Cause
	} else if inner := errors.Unwrap(cause); inner != nil { // without the file's name
		cause = inner
	}
	s.found.Notes = append(s.found.Notes, dump.Note{Level: dump.Warning, Object: dump.Object{Place: at}, Text: fmt.Sprint("left out: ", cause)})
	switch {
	case !mayHoldPool:
	case s.role == guestObjects:
		s.found.Gaps = append(s.found.Gaps, forecast.Gap{
			Why:    s.redactor.Alias("file", at.File) + " could not be read in full, and may hold a workload or a budget",
			Supply: "do as its warning says, or take it out",
		})
	default:
		s.found.Gaps = append(s.found.Gaps, forecast.Gap{
			Why:      s.redactor.Alias("file", at.File) + " could not be read in full, and may hold or change a pool",
			Supply:   "do as its warning says, or take it out",
			InBefore: s.role == firstDump,
			// Manifests are merged over the first dump, so they delete nothing.
			InAfter: s.role == secondDump,
		})
	}
}

// readObjects visits those of one file, up to the first that cannot be read.
func (s *source) readObjects(file string) error {
	data, err := s.readFile(file, dump.MaxBytes)
	if s.size += len(data); err != nil || s.size > dump.MaxBytes {
		return err
	}
	read := manifest.Read
	if s.role == manifests {
		read = manifest.ReadWithNulls
	}
	// Most files have no placeholder, and are spared the search of each object.
	search := bytes.Contains(data, []byte("{{")) || s.role == manifests
	var unrendered error
	err = read(load.Label(file), data, func(n *tree.Node) {
		if unrendered == nil {
			unrendered = checkRendered(n, search, s.role == manifests)
		}
		if unrendered == nil {
			s.take(n)
		}
	})
	return cmp.Or(unrendered, err)
}

func (s *source) take(n *tree.Node) {
	if kind := manifest.Text(n, "kind"); kind == "" || manifest.Text(n, "apiVersion") == "" {
		// Helm's values and the settings of other tools have neither a kind nor a spec.
		s.leaveOut(n.Place, errors.New("a document that has no kind or no apiVersion"), kind != "" || n.Get("spec") != nil)
		return
	}
	if s.role != manifests { // theirs is stored once it has been merged
		apply.StoreSecret(n)
	}
	s.visit(n)
}

// filesIn returns the YAML and JSON files in and below a folder that are not hidden.
func filesIn(folder string) (files []string, err error) {
	extensions := []string{".yaml", ".yml", ".json"}
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch file := filepath.Join(folder, path); {
		case err != nil:
			return text.Named(file, err)
		case path != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no *.yaml, *.yml or *.json file", folder)
	}
	return files, err
}
