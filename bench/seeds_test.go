package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var manySeeds = flag.Int("seeds", 50_000, "how many seeds BenchmarkSeedMemory runs")

// seedCommands builds the command, since its pacing of the garbage collector is part
// of what is measured. It returns a maker of commands that run seeds of a 3-node
// pool on some cores.
func seedCommands(b *testing.B) func(seeds, cores int) *exec.Cmd {
	dir := b.TempDir()
	out, err := exec.Command("go", "build", "-o", dir, "../cmd/sim").CombinedOutput()
	require.NoError(b, err, "%s", out)
	return func(seeds, cores int) *exec.Cmd {
		cmd := exec.Command(filepath.Join(dir, "sim"), "run", "-", "--seeds", strconv.Itoa(seeds))
		cmd.Env, cmd.Stdin = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores)), strings.NewReader(rolling(1, 3))
		cmd.Stderr = os.Stderr
		return cmd
	}
}

// peakBytes runs a command, and returns the most memory that it had resident. It
// polls, since the figure that the kernel gives at exit is at least the parent's.
func peakBytes(b *testing.B, cmd *exec.Cmd) (peak float64) {
	require.NoError(b, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			require.NoError(b, err)
			if peak == 0 {
				b.Skip("needs Linux's /proc")
			}
			return peak
		case <-time.After(time.Millisecond): // some commands last only a few dozen
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, figure, _ := strings.Cut(string(status), "VmHWM:")
			var kibibytes float64
			if _, err := fmt.Sscan(figure, &kibibytes); err == nil {
				peak = kibibytes * 1024
			}
		}
	}
}

// BenchmarkTwoCores compares the rate of seeds on two cores with that on one. The target is 1.7.
func BenchmarkTwoCores(b *testing.B) {
	const seeds = 5000
	command := seedCommands(b)
	var took [2]time.Duration
	for b.Loop() {
		for i := range took {
			start := time.Now()
			require.NoError(b, command(seeds, i+1).Run())
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "x-one-core")
	b.ReportMetric(float64(seeds*b.N)/took[1].Seconds(), "runs/s")
}

// BenchmarkSeedMemory compares the peak memory of text output for many seeds with that for 5,000.
func BenchmarkSeedMemory(b *testing.B) {
	command := seedCommands(b)
	for b.Loop() {
		few, many := peakBytes(b, command(5000, 2)), peakBytes(b, command(*manySeeds, 2))
		b.ReportMetric(many/few, "x-5000-seeds")
		b.ReportMetric(many/1e6, "peak-MB")
	}
}
