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

var utf8Mark = []byte("\ufeff")

// Clean returns data as UTF-8 with "\n" for line ends and no byte-order marks.
// It recognises UTF-16 by its mark, or by the zero beside a first ASCII letter.
func Clean(data []byte) []byte {
	if order, ok := utf16Order(data); ok {
		// The decoder replaces what it cannot read, so it does not fail.
		data, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	}
	for bytes.HasPrefix(data, utf8Mark) {
		data = data[len(utf8Mark):]
	}
	// Files that were joined have a mark at the start of each.
	for _, pair := range [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\n\ufeff", "\n"}} {
		if bytes.Contains(data, []byte(pair[0])) {
			data = bytes.ReplaceAll(data, []byte(pair[0]), []byte(pair[1]))
		}
	}
	return bytes.TrimSuffix(data, []byte("\x1a")) // the end-of-file mark of "copy a+b"
}

// PasteHint names what copying from a page or a chat often does to a line, or returns "".
func PasteHint(line string) string {
	switch {
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.ContainsAny(line, "“”‘’"):
		return "; use straight quotes in place of curly ones"
	case strings.Contains(line, "\u00a0"):
		return "; there is a no-break space in place of a space"
	}
	return ""
}

func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}
