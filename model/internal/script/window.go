package script

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// A Window is a [spec.Window] on a run's clock. A nil one is always open.
type Window struct {
	schedule cron.Schedule
	length   time.Duration
	start    time.Time // the date of time 0
}

func newWindow(w *spec.Window, start time.Time) (*Window, error) {
	const form = `want minute, hour, day of month, month and day of week (0 is Sunday), as in "0 22 * * 6"`
	switch {
	case strings.Contains(w.Cron, "TZ="):
		return nil, errors.New("a window is in UTC, and takes no time zone")
	case strings.HasPrefix(w.Cron, "@every"):
		return nil, fmt.Errorf("%.80q names no time of day; %s", w.Cron, form)
	}
	schedule, err := cron.ParseStandard(w.Cron)
	if err != nil {
		return nil, fmt.Errorf("%.80q is no cron schedule (%.120s); %s", w.Cron, err.Error(), form)
	}
	window := &Window{schedule, w.For, start}
	if window.Opens(0) == sim.Never {
		return nil, fmt.Errorf("the window never opens: no date in the five years from the start matches %.80q", w.Cron)
	}
	return window, nil
}

// Opens returns the first time from now on at which the window is open. At its very end it is closed.
func (w *Window) Opens(now time.Duration) time.Duration {
	if w == nil {
		return now
	}
	opening := w.schedule.Next(w.start.Add(now - w.length))
	if opening.IsZero() {
		return sim.Never
	}
	return max(now, opening.Sub(w.start))
}
