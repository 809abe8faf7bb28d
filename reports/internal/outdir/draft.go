// Package outdir keeps a folder that shows one run, and that may hold its user's files too.
//
// A run's files are written to a hidden folder inside it, and renamed into place once all of them are whole.
// A list with their digests tells the next run which files it may remove.
package outdir

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/rollsim/rollsim/reports/internal/whole"
)

// The names in a folder, besides those of plots and found scenarios.
const (
	ResultFile = "result.json"
	ReportFile = "report.html"
	FleetFile  = "fleet.toml"

	partialFolder = "partial"
	listFile      = ".sim-files"
)

var draftName = regexp.MustCompile(`^\.sim-[A-Z2-7]{26}$`)

// Prepare creates a folder if need be, and checks that a run can be written to it.
func Prepare(dir string) error {
	d, err := Begin(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	for _, name := range []string{ResultFile, ReportFile, listFile} {
		if d.isFolder(name) {
			return whole.Failure(d.path(name), errors.New("it is there already, and is not a plain file"))
		}
	}
	return nil
}

func makeFolder(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot create the folder %q: %w", dir, cause.Err)
	}
	return err
}

// A Draft holds the files of a run until they are published. Several goroutines may write to it.
type Draft struct {
	folder
	name   string   // of the hidden folder
	handle *os.File // its lock tells other runs that the draft is in use

	mu    sync.Mutex
	files []draftFile
}

// A draftFile is a file that is to become an entry.
type draftFile struct {
	entry
	temporary string
}

// Begin starts a draft in a folder, which it creates if need be. The caller must call [Draft.Close].
func Begin(dir string) (*Draft, error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, whole.Failure(dir, err)
	}
	d := &Draft{folder: folder{root}, name: ".sim-" + rand.Text()}
	d.removeAbandonedDrafts()
	if err = root.Mkdir(d.name, 0o777); err == nil {
		d.handle, err = root.Open(d.name)
	}
	if err != nil {
		d.Close()
		return nil, whole.Failure(dir, err)
	}
	_ = tryLock(d.handle) // where this fails it fails for other runs too, and they leave the draft alone
	return d, nil
}

// removeAbandonedDrafts clears up after runs that were killed.
func (f folder) removeAbandonedDrafts() {
	for _, name := range f.names(".") {
		// An empty draft may be so new that its run has yet to lock it.
		if !draftName.MatchString(name) || !f.isFolder(name) || len(f.names(name)) == 0 {
			continue
		}
		if handle, err := f.root.Open(name); err == nil {
			if tryLock(handle) == nil {
				_ = f.root.RemoveAll(name) // what is left harms nothing
			}
			handle.Close()
		}
	}
}

// Close removes whatever has not been published.
func (d *Draft) Close() {
	d.handle.Close()
	_ = d.root.RemoveAll(d.name) // the next run tries again
	d.root.Close()
}

// Write adds a file, whose name has forward slashes. If ctx ends first, it fails without waiting for write.
func (d *Draft) Write(ctx context.Context, name string, write func(io.Writer) error) error {
	file, err := d.create(ctx, name, write)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.files = append(d.files, file)
	}
	return err
}

func (d *Draft) create(ctx context.Context, name string, write func(io.Writer) error) (draftFile, error) {
	temporary, digest := path.Join(d.name, rand.Text()), sha256.New()
	file, err := d.root.Create(temporary)
	if err != nil {
		return draftFile{}, whole.Failure(d.path(name), err)
	}
	filled := make(chan error, 1)
	go func() {
		filled <- whole.Fill(file, func(w io.Writer) error { return write(io.MultiWriter(w, digest)) })
	}()
	select {
	case err = <-filled:
	case <-ctx.Done():
		file.Close() // so that write fails when it next gets here
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return draftFile{}, whole.Failure(d.path(name), err)
	}
	return draftFile{entry{name, hex.EncodeToString(digest.Sum(nil))}, temporary}, nil
}

// Text returns a function that writes some text.
func Text(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// A folder is reached only through its root, so that no name or link can lead out of it.
type folder struct{ root *os.Root }

// path returns a name as the user knows it.
func (f folder) path(name string) string {
	return filepath.Join(f.root.Name(), filepath.FromSlash(name))
}

// names lists a subfolder. What cannot be read is left out, and so left alone.
func (f folder) names(dir string) (names []string) {
	entries, _ := fs.ReadDir(f.root.FS(), dir)
	for _, e := range entries {
		names = append(names, path.Join(dir, e.Name()))
	}
	return names
}

// isFolder reports whether a name is that of a folder, with no link on the way. A link is always the user's.
func (f folder) isFolder(name string) bool {
	info, err := f.root.Lstat(name)
	return name == "." || err == nil && info.IsDir() && f.isFolder(path.Dir(name))
}

// isFile is like isFolder, for a plain file.
func (f folder) isFile(name string) bool {
	info, err := f.root.Lstat(name)
	return err == nil && info.Mode().IsRegular() && f.isFolder(path.Dir(name))
}

func (f folder) exists(name string) bool {
	_, err := f.root.Lstat(name)
	return err == nil
}

// read returns the start of a plain file, or nil.
func (f folder) read(name string, most int64) []byte {
	if !f.isFile(name) {
		return nil
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, most))
	return data
}

// digest returns the SHA-256 of a plain file, or "".
func (f folder) digest(name string) string {
	if !f.isFile(name) {
		return ""
	}
	file, err := f.root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return ""
	}
	return hex.EncodeToString(digest.Sum(nil))
}
