package spec

import (
	"fmt"
	"strings"
)

// An Error is a world that cannot be run, and where it goes wrong.
type Error struct {
	Section Section // empty for the world's own fields
	Index   int     // in the section's list
	Pool    string  // the name of the cluster's pool that has the key; may be empty
	Key     string  // as in a scenario file, such as "pools" or "set.config"; may be empty
	Cause   string
	// Workload is the name of the cluster's workload that has the key; it may be empty.
	Workload string
}

// A Section is one of a world's lists.
type Section string

// The sections.
const (
	InInputs   Section = "input"
	InClusters Section = "cluster"
	InWindows  Section = "windows"
	InChanges  Section = "change"
	InFaults   Section = "fault"
)

func (e *Error) Error() string {
	place := "world"
	if e.Section != "" {
		place = fmt.Sprintf("%s %d", e.Section, e.Index+1)
	}
	if e.Pool != "" {
		place += fmt.Sprintf(" pool %q", e.Pool)
	}
	if e.Workload != "" {
		place += fmt.Sprintf(" workload %q", e.Workload)
	}
	return strings.TrimSpace(place+" "+e.Key) + ": " + e.Cause
}

func refuse(key, format string, args ...any) *Error {
	return &Error{Key: key, Cause: fmt.Sprintf(format, args...)}
}

// under puts an error, which may be nil, below a key.
func (e *Error) under(key string) *Error {
	if e != nil {
		e.Key = strings.TrimSuffix(key+"."+e.Key, ".")
	}
	return e
}
