package fault

import (
	"math"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

// A random fault lasts from shortest to longest, with each factor of ten as likely as the next.
const (
	shortest = 100 * time.Millisecond
	longest  = time.Minute
)

// An Injector carries out a plan in one run.
type Injector struct {
	planned map[Site]Strike
	chances []Chance
	dice    *sched.Dice
	counts  map[Site]int
}

// NewInjector returns an injector that has seen no site.
func NewInjector(plan Plan) *Injector {
	in := &Injector{
		planned: map[Site]Strike{},
		chances: plan.Chances,
		dice:    sched.NewDice(plan.Seed),
		counts:  map[Site]int{},
	}
	for _, strike := range plan.Strikes {
		in.planned[strike.Site] = strike
	}
	return in
}

// Calm ends the random faults.
func (in *Injector) Calm() { in.chances = nil }

// Visit numbers a site, whose N must be 0. The result has a Kind if a fault strikes there.
func (in *Injector) Visit(site Site, writes bool) Strike {
	in.counts[site]++
	site.N = in.counts[site]
	if strike, ok := in.planned[site]; ok {
		return strike
	}
	roll := func() float64 { return in.dice.Float("fault", site.Process, site.Verb, site.Resource) }
	for _, chance := range in.chances {
		if chance.Process != "" && chance.Process != site.Process || roll() >= chance.Rate {
			continue
		}
		strike := Strike{Kind: chance.Kinds[int(roll()*float64(len(chance.Kinds)))], Site: site}
		if !strike.Kind.suits(site, writes) {
			continue
		}
		if strike.Kind.Lasts() {
			factor := math.Pow(float64(longest/shortest), roll())
			strike.For = time.Duration(math.Round(factor)) * shortest
		}
		return strike
	}
	return Strike{Site: site}
}

func (k Kind) suits(site Site, writes bool) bool {
	if site.Verb == EventVerb {
		return k == Lag
	}
	return writes || k == Fail || k == Outage
}
