package host

import (
	"flag"
	"regexp"
	"strings"
)

// replayCommand returns the shell command that replays a run of one test, whose
// binary was given args. It has -v, without which a replay that passes prints nothing.
func replayCommand(replay, test string, args []string) string {
	words := []string{replayVariable + "=" + quote(replay), "go test -v -run", quote(runPattern(test)), "."}
	if own := ownArguments(args); len(own) > 0 {
		words = append(words, "-args")
		for _, arg := range own {
			words = append(words, quote(arg))
		}
	}
	return strings.Join(words, " ")
}

// ownArguments drops the flags of package testing, but for -short. Those that are
// left may choose which code runs.
func ownArguments(args []string) []string {
	var own []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		known := flag.Lookup(name)
		if known == nil || !strings.HasPrefix(args[i], "-") || !strings.HasPrefix(name, "test.") || name == "test.short" {
			own = append(own, args[i])
			continue
		}
		if _, isBool := known.Value.(interface{ IsBoolFlag() bool }); !isBool && !hasValue {
			i++ // The next argument is its value.
		}
	}
	return own
}

// runPattern returns the argument of -run that selects one test.
func runPattern(test string) string {
	var levels []string
	for level := range strings.SplitSeq(test, "/") {
		levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
	}
	return strings.Join(levels, "/")
}

var plainWord = regexp.MustCompile(`^[\w,./:=-]+$`)

// quote makes text one word for a shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
