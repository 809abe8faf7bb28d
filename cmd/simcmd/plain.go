package simcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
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
// width. A width of zero, as of a pipe, gives one line for each row.
func columns(rows [][]string, width int) string {
	const gutter, leastRoom, below = 2, 36, 4
	var aligned, out strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, gutter, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, printable(strings.Join(row[:len(row)-1], "\t"))+"\t")
	}
	_ = table.Flush() // a Builder does not fail
	starts := strings.Split(aligned.String(), "\n")
	for i, row := range rows {
		start, indent := starts[i], utf8.RuneCountInString(starts[i])
		last := strings.Join(strings.Fields(printable(row[len(row)-1])), " ")
		if width > 0 {
			if width-indent < leastRoom { // the last cell goes below the others
				start = strings.TrimRight(start, " ") + "\n" + strings.Repeat(" ", below)
				indent = below
			}
			last = wordwrap.WrapString(last, uint(max(0, width-indent)))
		}
		line := start + strings.ReplaceAll(last, "\n", "\n"+strings.Repeat(" ", indent))
		fmt.Fprintln(&out, strings.TrimRight(line, " "))
	}
	return out.String()
}
