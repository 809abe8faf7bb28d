package process

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// Activity sums up the reconciles of a run. The zero value is ready for use.
type Activity struct {
	mu        sync.Mutex
	errors    int
	lastError string
	// lastEnded is when each controller last ended a reconcile.
	lastEnded map[string]time.Duration
}

func (a *Activity) record(controller string, at time.Duration, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lastEnded == nil {
		a.lastEnded = map[string]time.Duration{}
	}
	a.lastEnded[controller] = at
	if err != nil {
		a.errors++
		a.lastError = controller + ": " + err.Error()
	}
}

// Errors counts the reconciles that returned an error, and gives the last with its controller.
func (a *Activity) Errors() (count int, last string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.errors, a.lastError
}

// BusyAfter names, in order, the controllers that ended a reconcile after a time.
func (a *Activity) BusyAfter(at time.Duration) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.lastEnded)), func(name string) bool { return a.lastEnded[name] <= at })
}
