package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// upgrade is a fleet with ten pools of ten nodes in each cluster, and one edit that replaces every node.
func upgrade(clusters int, pacing string) string {
	return fmt.Sprintf(`
cluster = [{ name = "c", count = %d, pool = [{ name = "workers", count = 10, replicas = 10 }] }]
[[change]]
set = { config = "b" }
%s`, clusters, pacing)
}

// A cluster takes under two hours, so each place serves about three in a window, and the fleet needs four Saturdays.
const fourWeekends = `
per = "cluster"
concurrency = "10%"
deadline = "6h"
window = { cron = "0 22 * * 6", for = "4h30m" }`

// The target is twice the time of rolling every pool at once.
func BenchmarkCampaign(b *testing.B) {
	for _, clusters := range []int{50, 500} {
		b.Run(fmt.Sprint("clusters=", clusters), func(b *testing.B) {
			atOnce := measure(b, variant(b, upgrade(clusters, "")), times(1))
			paced := measure(b, variant(b, upgrade(clusters, fourWeekends)), b.Loop)
			require.Equal(b, atOnce.machines, paced.machines)
			b.ReportMetric(paced.nanoseconds/atOnce.nanoseconds, "x-time")
			b.ReportMetric(paced.events/atOnce.events, "x-events")
		})
	}
}
