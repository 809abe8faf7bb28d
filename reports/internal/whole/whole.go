// Package whole writes files whole or not at all.
package whole

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path what write produces, or else leaves it as it was. A link stays a link, and a file keeps its mode.
func Write(path string, write func(io.Writer) error) error {
	target := follow(path)
	file, err := createBeside(target)
	if err != nil {
		return Failure(path, err)
	}
	defer os.Remove(file.Name())
	if old, err := os.Stat(target); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	if err = Fill(file, write); err == nil {
		err = os.Rename(file.Name(), target)
	}
	return Failure(path, err)
}

// Fill puts what write produces on the disk, and closes the file.
func Fill(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// Check reports whether [Write] could write path, and leaves nothing behind.
func Check(path string) error {
	file, err := createBeside(follow(path))
	if err != nil {
		return Failure(path, err)
	}
	return Failure(path, errors.Join(file.Close(), os.Remove(file.Name())))
}

// follow returns the file that a link leads to, or else path.
func follow(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func createBeside(path string) (*os.File, error) {
	// Renaming would put a file in the place of a device or a pipe.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is there already, and is not a plain file")
	}
	// Unlike os.CreateTemp, this leaves the mode to the umask.
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".sim-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Failure names the file that the user knows, and not the temporary one. It returns nil for nil.
func Failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %q: %w", path, err)
}
