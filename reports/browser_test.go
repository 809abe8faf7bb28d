package reports_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios"
)

// startBrowser starts a headless browser that keeps off the network.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		require.Empty(t, os.Getenv("ROLLSIM_REQUIRE_BROWSER"), "ROLLSIM_REQUIRE_BROWSER is set, and chromium is not on PATH")
		t.Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1100, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // without which it refuses to start as root
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func TestAPlansPoolsSortAndFilterInABrowser(t *testing.T) {
	browser, dir := startBrowser(t), t.TempDir()
	r := planned(60, func(i int, pool *scenarios.PoolPlan, ran *scenarios.PoolResult) {
		if i == 59 {
			block(pool, ran, "paused")
			pool.Name, ran.Name = awkward[0], awkward[0]
		}
	})
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, nil))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "report.html"))}).String()
	require.NoError(t, chromedp.Do(browser, chromedp.Navigate(address)))
	got, err := chromedp.Run(browser, chromedp.Evaluate[[]string](`(() => {
		const all = selector => [...document.querySelectorAll(selector)];
		const column = i => all(".pools tbody tr").filter(row => !row.hidden).map(row => row.cells[i].innerText).join(" ");
		const [search, attention] = all(".pools input"), nodes = all(".pools button")[4];
		const type = words => { search.value = words; search.dispatchEvent(new Event("input")); };
		const seen = [all("section > figure title").map(e => e.textContent).join(", "), column(4)];
		nodes.click();
		seen.push(column(4));
		nodes.click();
		seen.push(column(4));
		type("P41 replace");
		seen.push(all(".pools li").filter(e => e.checkVisibility()).map(e => e.textContent).join(), all("output")[0].value);
		type("");
		attention.click();
		return [...seen, all(".pools tbody tr:not([hidden]) td")[0].textContent];
	})()`))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Waves over time, Spare machines", "0/12 12/12 2/2", "12/12 2/2 0/12", "0/12 2/2 12/12",
		"c/p41 +4d to +4d30m", "1 of 60 shown", safe.Line(awkward[0]),
	}, got)
}

func TestAPlotOnAPhoneIsWholeUntilItIsTapped(t *testing.T) {
	browser, dir := startBrowser(t), t.TempDir()
	require.NoError(t, reports.WriteFolder(t.Context(), dir, planned(3, func(int, *scenarios.PoolPlan, *scenarios.PoolResult) {}), nil))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "report.html"))}).String()
	const phone = 390
	require.NoError(t, chromedp.Do(browser, chromedp.EmulateViewport(phone, 800), chromedp.Navigate(address)))
	width := func(selector string) int {
		got, err := chromedp.Run(browser, chromedp.Evaluate[int](`document.querySelector("`+selector+`").scrollWidth`))
		require.NoError(t, err)
		return got
	}
	assert.Less(t, width("figure"), phone)
	require.NoError(t, chromedp.Do(browser, chromedp.Click(chromedp.CSS("figure"))))
	assert.Greater(t, width("figure"), 2*phone)
	assert.LessOrEqual(t, width("html"), phone, "only the plot scrolls sideways")
}

func TestReportInABrowser(t *testing.T) {
	browser := startBrowser(t)
	r, dir := result(awkward[0]+awkward[6], awkward...), t.TempDir()
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, replays(r)))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "report.html"))}).String()

	var mutex sync.Mutex
	var requests, complaints []string
	require.NoError(t, chromedp.Listen(browser, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			requests = append(requests, event.Request.URL)
		case *log.EventEntryAdded: // where the page's own policy would report what it blocked
			complaints = append(complaints, event.Entry.Text)
		}
	}))
	require.NoError(t, chromedp.Do(browser, chromedp.Navigate(address)))
	type page struct {
		Title                  string
		Names, Headings        []string
		Active, Plots, Clipped int
		Overflows              bool
	}
	got, err := chromedp.Run(browser, chromedp.Evaluate[page](`(() => {
		const all = selector => [...document.querySelectorAll(selector)];
		const clipped = text => {
			const a = text.getBoundingClientRect(), b = text.ownerSVGElement.getBoundingClientRect();
			return a.left < b.left || a.right > b.right || a.top < b.top || a.bottom > b.bottom;
		};
		return {
			Title: document.title,
			Names: all(".verdicts b").map(e => e.textContent),
			Headings: all("h2").map(e => e.textContent),
			Active: all("script, img, image, iframe, link, object, [src], [href]").length,
			Plots: all("figure > svg").filter(e => e.getBoundingClientRect().height > 100).length,
			Clipped: all("svg text").filter(clipped).length,
			Overflows: document.documentElement.scrollWidth > innerWidth,
		};
	})()`))
	require.NoError(t, err)

	want := page{
		Title: r.Scenarios[0].Name + " · rollsim", Plots: 5,
		Headings: []string{"Verdict", "Failed expectations", "Comparison", "Plots", "Findings", "Assumptions", "Scenario"},
	}
	for _, name := range awkward {
		want.Names = append(want.Names, safe.Line(name))
	}
	assert.Equal(t, want, got)
	mutex.Lock()
	defer mutex.Unlock()
	assert.Equal(t, []string{address}, requests)
	assert.Empty(t, complaints)
}
