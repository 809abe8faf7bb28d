package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A Hash names a rendered config or a machine template. Zero means none.
type Hash uint32

// HashOf hashes some strings. The result is never zero.
func HashOf(parts ...string) Hash {
	var s sim.Seed
	for _, part := range parts {
		s = s.Key(part)
	}
	return max(Hash(s>>32), 1)
}

func (h Hash) String() string {
	digits := h.digits()
	return string(digits[:])
}

func (h Hash) digits() (digits [8]byte) {
	for i := range digits {
		digits[i] = "0123456789abcdef"[h>>(28-4*i)&15]
	}
	return digits
}

// A Platform is where a cluster's machines run, in lower case.
type Platform string

// The platforms whose providers differ. Any other gets the generic provider.
const (
	AWS      Platform = "aws"
	KubeVirt Platform = "kubevirt"
)

// UnreadyTimeout is how long HyperShift's health check lets a node be unready by default.
func (p Platform) UnreadyTimeout() time.Duration {
	if p == "agent" || p == "none" {
		return 16 * time.Minute // these hosts may be slow to reboot
	}
	return 8 * time.Minute
}

// A Strategy is how a pool's nodes reach a new target.
type Strategy string

// The strategies.
const (
	Replace  Strategy = "replace"
	InPlace  Strategy = "in-place"
	OnDelete Strategy = "on-delete"
)

// An Amount is a number of machines, or a percentage of a pool's replicas.
type Amount struct {
	N       int32
	Percent bool
}

// Up resolves the amount, rounding a percentage up as a surge does.
func (a Amount) Up(replicas int32) int32 { return a.of(replicas, 99) }

// Down resolves the amount, rounding a percentage down.
func (a Amount) Down(replicas int32) int32 { return a.of(replicas, 0) }

func (a Amount) of(replicas int32, carry int64) int32 {
	if !a.Percent {
		return a.N
	}
	return int32(min((int64(a.N)*int64(replicas)+carry)/100, 1<<30))
}

func (a Amount) String() string {
	if a.Percent {
		return fmt.Sprintf("%d%%", a.N)
	}
	return strconv.Itoa(int(a.N))
}

// Autoscale is the range in which an autoscaler keeps a pool. The zero value
// means that the pool is not autoscaled.
type Autoscale struct {
	Min int32 `toml:"min,required"`
	Max int32 `toml:"max,required,positive"`
}

// Enabled reports whether the pool is autoscaled.
func (a Autoscale) Enabled() bool { return a.Max > 0 }

// Clamp returns the size in the range that is nearest to n.
func (a Autoscale) Clamp(n int32) int32 { return max(a.Min, min(a.Max, n)) }

// A Release is an OpenShift version, or the Kubernetes version of a plain Cluster API cluster.
type Release struct {
	Major, Minor, Patch uint16
	Pre                 string // such as "rc.1"; a build follows with its sign, as in "+rke2r1"
}

var releasePattern = regexp.MustCompile(`^[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?:-([0-9A-Za-z.-]+))?(\+[0-9A-Za-z.-]+)?$`)

// ParseRelease reads "4.20.8", "v4.20" (patch 0), "4.21.0-rc.1" or, of Kubernetes, "v1.33.2+rke2r1".
func ParseRelease(s string) (Release, error) {
	m := releasePattern.FindStringSubmatch(s)
	if m == nil || m[5] != "" && m[1] != "1" {
		return Release{}, fmt.Errorf("%q is not a release such as \"4.20.8\"", s)
	}
	var parts [3]uint16
	for i := range parts {
		for _, digit := range m[i+1] {
			parts[i] = parts[i]*10 + uint16(digit-'0')
		}
	}
	return Release{parts[0], parts[1], parts[2], m[4] + m[5]}, nil
}

func (r Release) String() string {
	s := strconv.Itoa(int(r.Major)) + "." + strconv.Itoa(int(r.Minor)) + "." + strconv.Itoa(int(r.Patch))
	if r.Pre != "" && r.Pre[0] != '+' {
		s += "-"
	}
	return s + r.Pre
}

// Kubernetes reports whether it is a version of Kubernetes, and not of OpenShift.
func (r Release) Kubernetes() bool { return r.Major == 1 }

// Stream returns the release's minor version on the 4.x scale, where upstream
// counts 5.0 as 4.23.
func (r Release) Stream() int { return (int(r.Major)-4)*23 + int(r.Minor) }

// Compare orders releases by stream, then by patch. It ignores Pre.
func (r Release) Compare(o Release) int {
	return cmp.Or(cmp.Compare(r.Stream(), o.Stream()), cmp.Compare(r.Patch, o.Patch))
}

// Feeds is a set of the hashes that upstream computes for a pool.
type Feeds uint8

// The hashes.
const (
	FullHash     Feeds = 1 << iota // names the token and user-data Secrets
	ShortHash                      // the full hash without release and global config
	RolloutHash                    // what HyperShift PR 8698 decides by
	TemplateHash                   // names the machine template
)
