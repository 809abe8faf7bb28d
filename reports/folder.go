package reports

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/reports/internal/outdir"
	"github.com/rollsim/rollsim/reports/internal/webpage"
	"github.com/rollsim/rollsim/reports/internal/whole"
	"github.com/rollsim/rollsim/scenarios/result"
)

// WriteFile gives a file what write produces, or else leaves it as it was.
func WriteFile(path string, write func(io.Writer) error) error { return whole.Write(path, write) }

// CheckFile reports whether [WriteFile] could write a file. Call it before the work starts.
func CheckFile(path string) error { return whole.Check(path) }

// PrepareFolder creates a folder if need be, and checks that [WriteFolder] can
// write to it. Call it before the work starts.
func PrepareFolder(dir string) error { return outdir.Prepare(dir) }

// WriteFolder is [Folder.WriteResult]. Once ctx is cancelled it leaves out all plots
// but the first, and still writes the rest, however long that takes.
func WriteFolder(ctx context.Context, dir string, r *result.Result, replays []result.Replay) error {
	_, err := Folder{Dir: dir, Interrupted: ctx.Done(), patient: true}.WriteResult(context.WithoutCancel(ctx), r, replays)
	return err
}

// WriteDiscoveries is [Folder.WriteDiscoveries].
func WriteDiscoveries(dir string, e *result.Exploration) error {
	_, err := Folder{Dir: dir}.WriteDiscoveries(context.Background(), e)
	return err
}

// A Folder shows one run. Writing to it removes the files of the run before, unless they have been edited, and no others.
//
// Its methods return the folder that they wrote to. That is Dir, but for an interrupted run, which goes into
// Dir/partial if Dir has a whole result. If they fail to write a file, or ctx ends, they leave Dir as it was.
type Folder struct {
	Dir string
	// Inputs holds the paths of files that the run has read, besides those that its result names.
	// They stay, even if the run before wrote them.
	Inputs []string
	// Interrupted, once it is closed, leaves out the plots that cannot be drawn in a moment.
	Interrupted <-chan struct{}
	// Warn, if not nil, is told of each file that sim did not write and that has the name of a new one.
	// A plot gives way to such a file. For anything else the file is renamed.
	Warn func(message string)

	patient bool // wait for the plots that have been begun
}

// WriteResult writes result.json, report.html, each plot as SVG and PNG, and a plan's scenario if that calls itself
// Dir/fleet.toml. The plots of several scenarios go into a numbered folder for each. The result must have kept
// its runs, and the plots of single runs need the replays of scenarios.Replays.
func (f Folder) WriteResult(ctx context.Context, r *result.Result, replays []result.Replay) (string, error) {
	if err := checkResult(r); err != nil {
		return "", err
	}
	for _, replay := range replays {
		if err := checkReplay(replay); err != nil {
			return "", err
		}
	}
	draft, err := outdir.Begin(f.Dir)
	if err != nil {
		return "", err
	}
	defer draft.Close()

	files, writing := errgroup.WithContext(ctx)
	files.SetLimit(8) // most of them wait for the disk
	add := func(name string, write func(io.Writer) error) {
		files.Go(func() error { return draft.Write(writing, name, write) })
	}
	add(outdir.ResultFile, r.WriteJSON)
	f.Inputs = slices.Clone(f.Inputs)
	for _, s := range r.Scenarios {
		f.Inputs = append(f.Inputs, s.File)
		if r.Plan != nil && s.File == filepath.Join(f.Dir, outdir.FleetFile) {
			add(outdir.FleetFile, outdir.Text(s.Source))
		}
	}
	plots := f.draw(writing, r, replays)
	cutShort := f.isInterrupted() // the replays may be incomplete too
	pictures := make([][]webpage.Picture, len(r.Scenarios))
	for _, plot := range plots {
		add(plot.path+".svg", outdir.Text(plot.SVG))
		add(plot.path+".png", plot.writePNG)
		if !plot.blank {
			pictures[plot.scenario] = append(pictures[plot.scenario], plot.Picture)
		}
	}
	add(outdir.ReportFile, func(w io.Writer) error { return webpage.Write(w, r, pictures) })
	if err := files.Wait(); err != nil {
		return "", err
	}
	return f.publish(ctx, draft, r.Partial || cutShort)
}

// WriteDiscoveries writes each shrunk scenario of a search, and the search's own JSON.
func (f Folder) WriteDiscoveries(ctx context.Context, e *result.Exploration) (string, error) {
	if e == nil {
		return "", errNoExploration
	}
	draft, err := outdir.Begin(f.Dir)
	if err != nil {
		return "", err
	}
	defer draft.Close()
	for _, d := range e.Discoveries {
		if err := draft.Write(ctx, filepath.Base(d.File), outdir.Text(d.Source)); err != nil {
			return "", err
		}
	}
	if err := draft.Write(ctx, outdir.ResultFile, e.WriteJSON); err != nil {
		return "", err
	}
	return f.publish(ctx, draft, e.Partial)
}

func (f Folder) publish(ctx context.Context, draft *outdir.Draft, partial bool) (string, error) {
	published, err := draft.Publish(ctx, outdir.Options{Partial: partial, Keep: f.Inputs})
	if f.Warn != nil {
		for _, warning := range published.Warnings {
			f.Warn(warning)
		}
	}
	if err != nil {
		return "", err
	}
	return published.Dir, nil
}

func (f Folder) isInterrupted() bool {
	select {
	case <-f.Interrupted:
		return true
	default:
		return false
	}
}
