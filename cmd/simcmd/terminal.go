package simcmd

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rollsim/rollsim/reports"
)

func terminalOptions(w io.Writer) reports.Options {
	return reports.Options{Width: terminalWidth(w), Color: wantsColor(w)}
}

// terminalWidth returns the columns of the terminal that w writes to, or zero if it is none.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// canAnimate reports whether w is a terminal that understands control sequences.
func canAnimate(w io.Writer) bool { return terminalWidth(w) > 0 && os.Getenv("TERM") != "dumb" }

// wantsColor reports whether output to w may have colour.
func wantsColor(w io.Writer) bool { return canAnimate(w) && os.Getenv("NO_COLOR") == "" }

// newProgress returns a function that moves a progress bar on standard error, and
// one that removes the bar. Off a terminal, and for quick work, nothing is drawn.
func newProgress(cmd *cobra.Command, unit string) (update func(done, total int), finish func()) {
	w := cmd.ErrOrStderr()
	if !canAnimate(w) {
		return func(int, int) {}, func() {}
	}
	const interval = 100 * time.Millisecond
	var bar *progressbar.ProgressBar
	drawn := time.Now()
	update = func(done, total int) {
		if time.Since(drawn) < interval || total <= 0 {
			return
		}
		if bar == nil {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(unit),
				progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
		}
		drawn = time.Now()
		_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
	return update, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}

// warn prints warnings on standard error.
func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable(warning))
	}
}

// printable escapes whatever in a message could command a terminal.
func printable(message string) string {
	var out strings.Builder
	for _, r := range message {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
