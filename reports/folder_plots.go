package reports

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/reports/internal/gallery"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/webpage"
	"github.com/rollsim/rollsim/scenarios/result"
)

// plotPatience is how long an interrupted run waits for the plots that it has begun.
const plotPatience = 300 * time.Millisecond

// A drawnPlot is a plot in memory, ready to be written.
type drawnPlot struct {
	webpage.Picture
	scenario, place int
	path            string // in the folder, without an extension
	blank           bool   // the page leaves it out
	png             bytes.Buffer
	pngErr          error
}

func (p *drawnPlot) writePNG(w io.Writer) error {
	_, err := p.png.WriteTo(w)
	return cmp.Or(p.pngErr, err)
}

// draw returns a result's plots in order. Drawing cannot be stopped, so what is late is left to finish unseen.
func (f Folder) draw(ctx context.Context, r *result.Result, replays []result.Replay) []*drawnPlot {
	var mu sync.Mutex
	var plots []*drawnPlot
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		f.drawEach(ctx, r, replays, func(plot *drawnPlot) {
			mu.Lock()
			defer mu.Unlock()
			plots = append(plots, plot)
		})
	}()
	f.waitForPlots(ctx, finished)
	mu.Lock()
	defer mu.Unlock()
	return slices.SortedFunc(slices.Values(plots), func(a, b *drawnPlot) int { return cmp.Or(a.scenario-b.scenario, a.place-b.place) })
}

func (f Folder) waitForPlots(ctx context.Context, finished <-chan struct{}) {
	var tooLate <-chan time.Time
	select {
	case <-finished:
	case <-ctx.Done():
	case <-f.Interrupted:
		if !f.patient {
			tooLate = time.After(plotPatience)
		}
	}
	select {
	case <-finished:
	case <-ctx.Done():
	case <-tooLate:
	}
}

// drawEach calls keep from several goroutines. After an interrupt it begins no plot but the very first.
func (f Folder) drawEach(ctx context.Context, r *result.Result, replays []result.Replay, keep func(*drawnPlot)) {
	unwanted := func(scenario, place int) bool { return ctx.Err() != nil || scenario+place > 0 && f.isInterrupted() }
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(r.Scenarios) && !unwanted(i, 0); i++ {
		s, dir := &r.Scenarios[i], ""
		if len(r.Scenarios) > 1 {
			dir = strings.TrimSuffix(fmt.Sprintf("%02d-%s", i+1, safe.Slug(s.Name)), "-")
		}
		for j, plot := range append(gallery.PlanPlots(r), gallery.Plots(s, replays, r.Partial)...) {
			tasks.Go(func() error {
				if unwanted(i, j) {
					return nil
				}
				drawn := &drawnPlot{
					Picture:  webpage.Picture{Name: plot.Name, SVG: plot.Figure.SVG()},
					scenario: i, place: j, path: path.Join(dir, plot.Name), blank: plot.Figure.IsBlank(),
				}
				drawn.pngErr = plot.Figure.PNG(&drawn.png)
				keep(drawn)
				return nil
			})
		}
	}
	_ = tasks.Wait() // each plot has its own error
}
