// Package whole writes files whole or not at all.
package whole

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path what write produces, or else leaves it as it was.
func Write(path string, write func(io.Writer) error) error {
	file, err := createBeside(path)
	if err != nil {
		return failure(path, err)
	}
	defer os.Remove(file.Name())
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	return failure(path, err)
}

// Check reports whether [Write] could write path, and leaves nothing behind.
func Check(path string) error {
	file, err := createBeside(path)
	if err != nil {
		return failure(path, err)
	}
	return failure(path, errors.Join(file.Close(), os.Remove(file.Name())))
}

func createBeside(path string) (*os.File, error) {
	// Renaming would put a file in the place of a device or a pipe.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is there already, and is not a plain file")
	}
	// Unlike os.CreateTemp, this leaves the mode to the umask.
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".sim-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// failure names the file that the user knows, and not the temporary one.
func failure(path string, err error) error {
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
