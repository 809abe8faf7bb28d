// Package logs keeps what the code under test logs, with virtual times.
package logs

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
)

const (
	verbosity = 4
	// maxLines bounds a log. When it is reached, the older half goes.
	maxLines = 100_000
)

// Current is where the Global logger writes. While it is nil, that is nowhere.
var Current atomic.Pointer[Log]

// Global is for loggers that outlive a run.
func Global() logr.Logger { return logr.New(&sink{log: Current.Load}) }

// A Log holds the lines of one run. A nil Log drops them at almost no cost.
type Log struct {
	start time.Time
	mu    sync.Mutex
	lines []string
}

// New returns a log whose times count from now.
func New() *Log { return &Log{start: time.Now()} }

// Logger writes to the log under a name.
func (l *Log) Logger(name string) logr.Logger {
	if l == nil {
		// Not logr.Discard, which a manager takes for no choice.
		return logr.New(silence{})
	}
	return logr.New(&sink{log: func() *Log { return l }, name: name})
}

func (l *Log) String() string {
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "")
}

// The values of logr's interface are of any type.
type values = []any

type sink struct {
	log    func() *Log
	name   string
	values values
}

func (s *sink) Init(logr.RuntimeInfo)  {}
func (s *sink) Enabled(level int) bool { return level <= verbosity && s.log() != nil }

func (s *sink) Info(_ int, message string, pairs ...any) { s.write(message, pairs) }

func (s *sink) Error(err error, message string, pairs ...any) {
	s.write(message, append(values{"error", err}, pairs...))
}

func (s *sink) WithValues(pairs ...any) logr.LogSink {
	return &sink{s.log, s.name, slices.Concat(s.values, pairs)}
}

func (s *sink) WithName(name string) logr.LogSink {
	return &sink{s.log, strings.TrimPrefix(s.name+"/"+name, "/"), s.values}
}

func (s *sink) write(message string, pairs values) {
	l := s.log()
	if l == nil {
		return
	}
	noLevel := ""
	formatter := funcr.NewFormatter(funcr.Options{LogInfoLevel: &noLevel})
	_, text := formatter.FormatInfo(0, message, slices.Concat(pairs, s.values))
	line := fmt.Sprintf("%9.3fs %s %s\n", time.Since(l.start).Seconds(), s.name, strings.TrimPrefix(text, `"msg"=`))

	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lines) == maxLines {
		l.lines = slices.Replace(l.lines, 0, maxLines/2, "(earlier lines are left out)\n")
	}
	l.lines = append(l.lines, line)
}

type silence struct{}

func (silence) Init(logr.RuntimeInfo)            {}
func (silence) Enabled(int) bool                 { return false }
func (silence) Info(int, string, ...any)         {}
func (silence) Error(error, string, ...any)      {}
func (s silence) WithValues(...any) logr.LogSink { return s }
func (s silence) WithName(string) logr.LogSink   { return s }
