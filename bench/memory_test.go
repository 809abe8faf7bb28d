//go:build linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A usage is what one command took.
type usage struct {
	megabytes float64 // resident, at the peak
	cpu       time.Duration
}

func runMeasured(b *testing.B, program string, args ...string) usage {
	cmd := exec.CommandContext(b.Context(), program, args...)
	peak := peakBytes(b, cmd)
	return usage{megabytes: peak / 1e6, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// The target for each is twice the memory of "sim run".
func BenchmarkMemoryFollowsTheQuestion(b *testing.B) {
	program := filepath.Join(b.TempDir(), "sim")
	built, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, "../cmd/sim").CombinedOutput()
	require.NoError(b, err, "%s", built)
	kubeVirt := strings.Replace(rolling(1, 3000), "aws", "kubevirt", 1)
	for _, c := range []struct{ name, source, command string }{
		{"explain-one-of-5000-pools", rolling(5000, 10), "explain --object c-7/workers"},
		{"explain-pool-of-3000", kubeVirt, "explain"},
		{"out-5000-pools", rolling(5000, 10), "run --out out"},
		{"out-pool-of-3000", kubeVirt, "run --out out"},
		{"out-pool-of-3", rolling(1, 3), "run --out out"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.Chdir(b.TempDir())
			require.NoError(b, os.WriteFile("s.toml", []byte("seeds = 1\n"+c.source), 0o600))
			plain := runMeasured(b, program, "run", "s.toml")
			var asked usage
			for b.Loop() {
				asked = runMeasured(b, program, append(strings.Fields(c.command), "s.toml")...)
			}
			b.ReportMetric(asked.megabytes, "peak-MB")
			b.ReportMetric(asked.megabytes/plain.megabytes, "x-memory")
			b.ReportMetric(asked.cpu.Seconds()/plain.cpu.Seconds(), "x-cpu")
		})
	}
}
