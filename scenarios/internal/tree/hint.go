package tree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	toml "github.com/pelletier/go-toml/v2/unstable"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

var (
	// bareValue matches a key, and its value if that has no quotes or brackets.
	bareValue = regexp.MustCompile(`([\w-]+)\s*=\s*([^\s"'\[{,}#][^"',}#=]*?)\s*(?:[,}#]|$)`)
	yamlLine  = regexp.MustCompile(`^\s*"?[\w-]+"?:(\s|$)|^\s*(---|\{)`)
	// booleans holds the spellings of Python and YAML, in lower case.
	booleans = map[string]string{
		"true": "true", "yes": "true", "on": "true",
		"false": "false", "no": "false", "off": "false",
	}
)

func syntaxError(file string, parser *toml.Parser, failed *toml.ParserError) error {
	start := parser.Shape(parser.Range(failed.Highlight)).Start
	message := failed.Message
	if letter, size := utf8.DecodeRune(parser.Data()[start.Offset:]); size > 1 {
		message = fmt.Sprintf("unexpected character %q", letter) // the library names only its first byte
	}
	line := strings.SplitN(string(parser.Data()), "\n", start.Line+1)[start.Line-1]
	return Place{File: file, Line: start.Line}.Errorf("%s", explain(message, line))
}

// explain adds to the library's message about a line what its writer probably meant.
func explain(message, line string) string {
	if yamlLine.MatchString(line) {
		return `this looks like YAML or JSON, and a scenario is TOML (key = value); "sim import" reads cluster dumps`
	}
	if hint := text.PasteHint(line); hint != "" {
		return message + hint
	}
	if strings.HasSuffix(strings.TrimSpace(line), "=") {
		return message + "; a value must follow on the same line"
	}
	for _, match := range bareValue.FindAllStringSubmatch(line, 20) {
		key, value := match[1], match[2]
		meant, isBoolean := booleans[strings.ToLower(value)]
		if isBoolean && meant != value {
			return fmt.Sprintf("%s; a boolean is true or false, as in %s = %s", message, key, meant)
		}
		if _, err := strconv.ParseFloat(value, 64); err != nil && !isBoolean {
			return fmt.Sprintf("%s; text needs quotes, as in %s = %s", message, key, text.Quote(value))
		}
	}
	return message
}
