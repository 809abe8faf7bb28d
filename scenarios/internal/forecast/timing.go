package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// longestStart tells a machine's start from a condition that changed again later.
const longestStart = 2 * time.Hour

type samples struct {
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

// fitTiming fits the whole fleet, and each platform if the machines are on several.
func (b *builder) fitTiming() {
	var all samples
	byPlatform := map[api.Platform]*samples{}
	var used int
	for _, m := range b.before.Machines {
		if !all.add(m) {
			continue
		}
		used++
		if p := b.before.Pools[m.Pool]; p != nil {
			if byPlatform[p.Platform] == nil {
				byPlatform[p.Platform] = &samples{}
			}
			byPlatform[p.Platform].add(m)
		}
	}
	if unusable := len(b.before.Machines) - used; unusable > 0 {
		b.note(dump.Ignored, dump.Object{}, "%s whose timestamps show no start of under 2h", text.Count(unusable, "Machine"))
	}
	if used == 0 {
		return
	}
	b.Document.Timing = all.timing()
	b.Document.Timing.Comment = fmt.Sprintf("Fitted to %s. The other durations are the defaults.", text.Count(used, "Machine"))
	if len(all.boot) == 0 && len(all.whole) > 0 {
		b.Document.Timing.Comment += "\nThey do not show when provisioning ended, so boot covers both."
	}
	if len(byPlatform) < 2 {
		return
	}
	fitted := map[api.Platform]document.Timing{}
	for platform, s := range byPlatform {
		fitted[platform] = s.timing()
	}
	for i := range b.Document.Clusters {
		b.Document.Clusters[i].Timing = fitted[b.Document.Clusters[i].Platform]
	}
}
