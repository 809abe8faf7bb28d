// Package text reads files, names and durations as people write them.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile is [Read] for a file, which is refused unread if it is too large.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, Named(path, err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > int64(limit) {
		return nil, TooLarge(path, limit)
	}
	return Read(path, f, limit)
}

// Read returns all of r, if that is at most limit bytes. Errors call it name.
func Read(name string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, Named(name, err)
	}
	if len(data) > limit {
		return nil, TooLarge(name, limit)
	}
	return data, nil
}

// TooLarge is the error for input of more than limit bytes.
func TooLarge(name string, limit int) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB", name, limit>>20)
}

// Named puts a file's name before an error, in place of the system call's.
func Named(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// UTF8 decodes a file by its byte order mark. PowerShell's ">" adds one, and may write UTF-16.
func UTF8(data []byte) []byte {
	// The decoder replaces what it cannot read, so it does not fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data
}

// lineEnds holds what [Clean] turns into "\n", in order. TOML forbids a lone "\r", and no
// parser expects the byte order mark that ">>" leaves at the start of each appended file.
var lineEnds = []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"}

// Clean returns data as UTF-8, with "\n" for line ends.
func Clean(data []byte) []byte {
	data = UTF8(data)
	for _, end := range lineEnds {
		if bytes.Contains(data, []byte(end)) { // ReplaceAll would copy a large dump regardless
			data = bytes.ReplaceAll(data, []byte(end), []byte("\n"))
		}
	}
	return bytes.Trim(data, "\ufeff\x1a") // the mark of an empty first file, and the last byte of "copy a+b"
}

// PasteHint returns the end of an error message about a line that copying or saving has
// visibly damaged, or else "".
func PasteHint(line string) string {
	switch {
	case strings.Contains(line, "\x00"): // as in UTF-16 that has lost its byte order mark
		return "; save the file as UTF-8"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.ContainsAny(line, "“”‘’"):
		return "; use straight quotes in place of curly ones"
	case strings.Contains(line, "\u00a0"):
		return "; there is a no-break space in place of a space"
	}
	return ""
}
