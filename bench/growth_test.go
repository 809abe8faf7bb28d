package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// A direction is one way in which a scenario can grow.
type direction struct {
	name   string
	size   int // N
	source func(n int) string
}

const rollAll = "[[change]]\nat = \"1h\"\nset = { config = \"b\" }\n"

// table returns a table of a scenario, with a line for each key.
func table(header string, keys ...string) string {
	return "[[" + header + "]]\n" + strings.Join(keys, "\n") + "\n"
}

// repeated writes a text n times. In the ith, each # stands for i, and each ^ for i-1.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "^", fmt.Sprint(i-1)).Replace(text))
	}
	return all.String()
}

func key(name string, n int) string { return fmt.Sprint(name, " = ", n) }

func poolTable(replicas int, keys ...string) string {
	return table("cluster.pool", append(keys, `name = "w"`, key("replicas", replicas))...)
}

func onePool(replicas int, keys ...string) string {
	return table("cluster", `name = "c"`) + poolTable(replicas, keys...)
}

func smallClusters(n int) string {
	return table("cluster", `name = "c"`, key("count", n)) + poolTable(3)
}

func workloadTable(name string, replicas int, keys ...string) string {
	return table("cluster.workload", append(keys, fmt.Sprintf("name = %q", name), key("replicas", replicas))...)
}

const (
	oneAtATime = "max_unavailable = 1"
	wideSurge  = `max_surge = "10%"`
)

var directions = []direction{
	{"replace-pool", 600, func(n int) string { return onePool(n) + rollAll }},
	{"in-place-pool", 200, func(n int) string { return onePool(n, `upgrade = "in-place"`) + rollAll }},
	{"kubevirt-pool", 300, func(n int) string {
		return table("cluster", `name = "c"`, `platform = "kubevirt"`) + poolTable(n) + rollAll
	}},
	{"idle-pool", 15_000, func(n int) string { return onePool(n) }},
	{"windows-set", 50, func(n int) string {
		return table("windows", `name = "win"`, fmt.Sprintf(`machine_sets = [{ name = "a", replicas = %d }]`, n)) +
			table("change", `at = "1h"`, `set = { windows_user_data = "b" }`)
	}},
	{"many-changes", 1000, func(n int) string {
		return onePool(3) + repeated(n, table("change", `at = "#h"`, `set = { config = "v#" }`))
	}},
	{"many-inputs", 100, func(n int) string {
		return repeated(n, table("input", `name = "in#"`)) + onePool(3, "count = 20", repeated(n, "inputs.in# = \"a\"\n")) +
			table("change", `at = "1h"`, repeated(n, "set.in# = \"b\"\n"))
	}},
	{"many-pools", 200, func(n int) string { return onePool(3, key("count", n)) + rollAll }},

	{"repaired-pool", 400, func(n int) string { return onePool(n, "auto_repair = true") + rollAll }},
	{"autoscaled-pool", 400, func(n int) string { return onePool(n, fmt.Sprintf("autoscale = { min = 1, max = %d }", n)) + rollAll }},

	{"pods", 10_000, func(n int) string { return onePool(10) + workloadTable("a", n, oneAtATime) + rollAll }},
	{"workloads", 1000, func(n int) string { return onePool(10) + repeated(n, workloadTable("a#", 3, oneAtATime)) + rollAll }},
	{"workloads-and-nodes", 200, func(n int) string {
		return onePool(n, wideSurge) + repeated(2*n, workloadTable("a#", 3, oneAtATime)) + rollAll
	}},
	{"pod-on-each-node", 200, func(n int) string {
		return onePool(n, wideSurge) + workloadTable("a", n, oneAtATime, "one_per_node = true") + rollAll
	}},
	{"pending-pods", 200, func(n int) string {
		return onePool(n, wideSurge) + workloadTable("a", 10*n, "one_per_node = true") + rollAll
	}},
	{"workload-on-each-pool", 100, func(n int) string {
		return onePool(3, key("count", n)) + repeated(n, workloadTable("a#", 3, oneAtATime, `pools = "w-#"`)) + rollAll
	}},
	{"clusters-with-workloads", 100, func(n int) string { return smallClusters(n) + workloadTable("a", 6, oneAtATime) + rollAll }},

	{"campaign-by-tenths", 100, func(n int) string {
		return smallClusters(n) + rollAll + "per = \"cluster\"\nconcurrency = \"10%\"\ndeadline = \"6h\""
	}},
	{"campaign-in-windows", 50, func(n int) string {
		return smallClusters(n) + rollAll + "concurrency = \"10%\"\nwindow = { cron = \"0 22 * * *\", for = \"2h\" }"
	}},
	{"campaign-in-one-cluster", 100, func(n int) string { return onePool(3, key("count", n)) + rollAll + `concurrency = "10%"` }},
	{"short-of-capacity", 100, func(n int) string {
		return smallClusters(n) + rollAll + table("fault", `kind = "capacity"`, `for = "forever"`, key("max_machines", 3*n+n/10))
	}},
	{"chain-of-stages", 200, func(n int) string {
		return onePool(3) + table("change", `name = "s0"`, "restart = true") +
			repeated(n, table("change", `name = "s#"`, `after = "s^"`, `set = { config = "v#" }`))
	}},
	{"repeats", 200, func(n int) string {
		return onePool(3) + table("change", `at = "1h"`, `every = "1h"`, key("times", n), "restart = true")
	}},
	{"ring-for-each-cluster", 200, func(n int) string {
		return repeated(n, table("cluster", `name = "c#"`, `labels = { ring = "r#" }`)+poolTable(1)) +
			repeated(n, table("change", `where = { labels = { ring = "r#" } }`, "concurrency = 1", `set = { config = "b" }`))
	}},

	// This one is quadratic, as a real fleet's work is: ten times the pools wait ten times as long, and
	// each rotates its token every five and a half hours meanwhile. So x-time should follow x-events.
	{"campaign-one-at-a-time", 100, func(n int) string { return smallClusters(n) + rollAll + "concurrency = 1" }},
}

// loadTimed returns a scenario under a preset, and the nanoseconds that it took to load.
func loadTimed(b *testing.B, source, preset string) (*scenarios.Variant, float64) {
	start := time.Now()
	s, err := scenarios.Parse("bench", []byte(source), scenarios.LoadOptions{Preset: preset})
	require.NoError(b, err)
	return &s.Variants[0], float64(time.Since(start))
}

// The targets for ten times the size are 20 times the time, loading included, and 12 times the memory of a run.
func BenchmarkGrowth(b *testing.B) {
	for _, d := range directions {
		for _, preset := range []string{"upstream", "recommended"} {
			b.Run(d.name+"/"+preset, func(b *testing.B) {
				small, smallLoad := loadTimed(b, d.source(d.size), preset)
				large, largeLoad := loadTimed(b, d.source(10*d.size), preset)
				one := measure(b, small, times(3))
				ten := measure(b, large, b.Loop)
				again := measure(b, small, times(3)) // on both sides, against drift in the machine's speed
				b.ReportMetric((largeLoad+ten.nanoseconds)/(smallLoad+(one.nanoseconds+again.nanoseconds)/2), "x-time")
				b.ReportMetric(peakHeap(b, large)/peakHeap(b, small), "x-memory")
				b.ReportMetric(ten.events/one.events, "x-events")
			})
		}
	}
}
