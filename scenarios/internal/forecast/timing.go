package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// longestStart tells a machine's start from a condition that changed again later.
const longestStart = 2 * time.Hour

type samples struct {
	machines        int
	provision, boot []time.Duration
	whole           []time.Duration // of machines that show only when they were made and joined
}

func (s *samples) add(m dump.Machine) (used bool) {
	keep := func(into *[]time.Duration, from, to time.Time) {
		if d := to.Sub(from); !from.IsZero() && d > 0 && d <= longestStart {
			*into, used = append(*into, d.Round(time.Second)), true
		}
	}
	keep(&s.provision, m.Created, m.Provisioned)
	if used {
		keep(&s.boot, m.Provisioned, m.Joined)
	} else {
		keep(&s.whole, m.Created, m.Joined)
	}
	if used {
		s.machines++
	}
	return used
}

func (s *samples) timing() document.Timing {
	if len(s.boot) == 0 && len(s.whole) > 0 {
		return document.Timing{Provision: &document.Span{}, Boot: fit(s.whole)}
	}
	return document.Timing{Provision: fit(s.provision), Boot: fit(s.boot)}
}

// fit takes the median and the 99th percentile, by nearest rank.
func fit(durations []time.Duration) *document.Span {
	if len(durations) == 0 {
		return nil
	}
	slices.Sort(durations)
	rank := func(percent int) time.Duration { return max(durations[(len(durations)*percent+99)/100-1], time.Second) }
	return &document.Span{Low: rank(50), High: rank(99), LogNormal: rank(50) < rank(99)}
}

// fitTiming fits each platform to its own machines. One fit serves the whole
// fleet only if that has one platform, or no machine names its pool.
func (b *builder) fitTiming() {
	platformOf, platforms := map[string]api.Platform{}, map[api.Platform]bool{}
	for _, c := range b.Document.Clusters {
		platformOf[c.Name], platforms[c.Platform] = c.Platform, true
	}
	var all samples
	byPlatform := map[api.Platform]*samples{}
	for _, m := range b.before.Machines {
		if p := b.before.Pools[m.Pool]; all.add(m) && p != nil {
			platform := platformOf[clusterName(p.Cluster)]
			byPlatform[platform] = cmp.Or(byPlatform[platform], &samples{})
			byPlatform[platform].add(m)
		}
	}
	if unusable := len(b.before.Machines) - all.machines; unusable > 0 {
		b.note(dump.Ignored, dump.Object{}, "%s whose timestamps show no start of under 2h", text.Count(unusable, "Machine"))
	}
	switch mixed := len(platforms)+len(b.Document.Windows) > 1; {
	case all.machines == 0:
		return
	case mixed && len(byPlatform) > 0:
		b.fitPlatforms(byPlatform)
	case mixed:
		b.note(dump.Assumed, dump.Object{}, "the Machines name no pool of the dump, so their provision and boot times hold on every platform")
		fallthrough
	default:
		b.Document.Timing = all.timing()
		b.Document.Timing.Comment = fmt.Sprintf("Fitted to %s. The other durations are the defaults.", text.Count(all.machines, "Machine"))
		if len(all.boot) == 0 && len(all.whole) > 0 {
			b.Document.Timing.Comment += "\nThey do not show when provisioning ended, so boot covers both."
		}
	}
	b.fitted = true
}

func (b *builder) fitPlatforms(byPlatform map[api.Platform]*samples) {
	fitted := map[api.Platform]document.Timing{}
	var counts []string
	for _, platform := range slices.Sorted(maps.Keys(byPlatform)) {
		s := byPlatform[platform]
		fitted[platform], counts = s.timing(), append(counts, fmt.Sprintf("%s on %s", text.Count(s.machines, "Machine"), platform))
	}
	for i := range b.Document.Clusters {
		b.Document.Clusters[i].Timing = fitted[b.Document.Clusters[i].Platform]
	}
	b.note(dump.Assumed, dump.Object{}, "provision and boot times are fitted to %s; other platforms and Windows have the defaults", strings.Join(counts, ", "))
}
