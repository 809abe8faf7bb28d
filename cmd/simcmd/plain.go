package simcmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/reports"
)

// A plainFormat is the --format of a command that prints no result: text or JSON.
type plainFormat reports.Format

func addPlainFormat(cmd *cobra.Command) *plainFormat {
	format := plainFormat(reports.Text)
	cmd.Flags().Var(&format, "format", "print in this `FORMAT`: text or json")
	completeFlag(cmd, "format", string(reports.Text), string(reports.JSON))
	return &format
}

func (f *plainFormat) String() string { return string(*f) }

func (f *plainFormat) Type() string { return "format" }

func (f *plainFormat) Set(name string) error {
	format, _ := reports.ParseFormat(name) // its error offers formats that do not apply
	if format != reports.Text && format != reports.JSON {
		return errors.New("use text or json")
	}
	*f = plainFormat(format)
	return nil
}

// printPlain prints text, or else rows as JSON.
func printPlain[Row any](cmd *cobra.Command, format plainFormat, text string, rows []Row) error {
	if reports.Format(format) == reports.Text {
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(rows)
}

// columns aligns rows of cells, and wraps the last cell of each to a terminal's
// width. Where too little is left for it, it goes below the others.
func columns(rows [][]string, width int) string {
	const gutter, leastRoom, below = 2, 36, 4
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(printable(row[i]))+gutter)
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, w := range widths {
			line += printable(row[i]) + strings.Repeat(" ", w-utf8.RuneCountInString(printable(row[i])))
		}
		indent, room := utf8.RuneCountInString(line), cmp.Or(width, 1<<20) // a pipe gets a line for each row
		if room-indent < leastRoom {
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			indent, line = below, strings.Repeat(" ", below)
		}
		for i, word := range strings.Fields(printable(row[len(widths)])) {
			if i > 0 && utf8.RuneCountInString(line+word) > room {
				out.WriteString(strings.TrimRight(line, " ") + "\n")
				line = strings.Repeat(" ", indent)
			}
			line += word + " "
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}
