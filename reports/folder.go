package reports

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/reports/internal/gallery"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/reports/internal/webpage"
	"github.com/rollsim/rollsim/reports/internal/whole"
	"github.com/rollsim/rollsim/scenarios/result"
)

const (
	resultFile = "result.json"
	reportFile = "report.html"
)

// WriteFile gives a file what write produces, or else leaves it as it was.
func WriteFile(path string, write func(io.Writer) error) error { return whole.Write(path, write) }

// CheckFile reports whether [WriteFile] could write a file. Call it before the work starts.
func CheckFile(path string) error { return whole.Check(path) }

// PrepareFolder creates a folder if need be, and checks that [WriteFolder] can
// write to it. Call it before the work starts.
func PrepareFolder(dir string) error {
	if err := makeFolder(dir); err != nil {
		return err
	}
	if err := whole.Check(filepath.Join(dir, resultFile)); err != nil {
		return err
	}
	return whole.Check(filepath.Join(dir, reportFile))
}

func makeFolder(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot create the folder %q: %w", dir, cause.Err)
	}
	return err
}

// WriteFolder writes result.json, report.html and each plot as SVG and PNG. The plots
// of several scenarios go into a numbered folder for each. The result must have kept
// its runs, and the plots of single runs need the replays of scenarios.Replays.
//
// Once ctx is cancelled it leaves out all plots but the first, and still writes the rest.
func WriteFolder(ctx context.Context, dir string, r *result.Result, replays []result.Replay) error {
	if err := checkResult(r); err != nil {
		return err
	}
	for _, replay := range replays {
		if err := checkReplay(replay); err != nil {
			return err
		}
	}
	if err := makeFolder(dir); err != nil {
		return err
	}
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0) + 1) // one may be waiting for the disk
	tasks.Go(func() error { return whole.Write(filepath.Join(dir, resultFile), r.WriteJSON) })
	pictures := make([][]webpage.Picture, len(r.Scenarios))
	for i := range r.Scenarios {
		s, home := &r.Scenarios[i], dir
		if i > 0 && ctx.Err() != nil {
			break
		}
		if len(r.Scenarios) > 1 {
			home = filepath.Join(dir, strings.TrimSuffix(fmt.Sprintf("%02d-%s", i+1, safe.Slug(s.Name)), "-"))
		}
		plots := append(gallery.PlanPlots(r), gallery.Plots(s, replays, r.Partial)...)
		pictures[i] = make([]webpage.Picture, len(plots))
		for j, plot := range plots {
			tasks.Go(func() (err error) {
				if i+j == 0 || ctx.Err() == nil {
					pictures[i][j], err = writePlot(home, plot)
				}
				if plot.Figure.IsBlank() {
					pictures[i][j].SVG = "" // the page leaves it out
				}
				return err
			})
		}
	}
	err := tasks.Wait()
	return errors.Join(err, whole.Write(filepath.Join(dir, reportFile), func(w io.Writer) error {
		return webpage.Write(w, r, pictures)
	}))
}

func writePlot(dir string, plot gallery.Plot) (webpage.Picture, error) {
	picture, path := webpage.Picture{Name: plot.Name, SVG: plot.Figure.SVG()}, filepath.Join(dir, plot.Name)
	if err := makeFolder(dir); err != nil {
		return picture, err
	}
	return picture, errors.Join(whole.Write(path+".png", plot.Figure.PNG), whole.Write(path+".svg", func(w io.Writer) error {
		_, err := io.WriteString(w, picture.SVG)
		return err
	}))
}
