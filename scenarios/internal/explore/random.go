package explore

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Generator makes random histories of one fleet, on top of whatever its scenario already has.
type Generator struct {
	base     *document.Document
	world    *spec.World
	envelope Envelope
	pools    []pool
	releases map[string]api.Release // by hosted or plain cluster
	inputs   map[spec.Scope][]string
	inUse    []string // the inputs that the fleet sets
	scopes   map[string]spec.Scope
	values   map[setting]string

	plainInputs []string // those that a MachineDeployment has
}

// A pool is a NodePool, a MachineDeployment or a Windows set, as far as a history has taken it.
type pool struct {
	cluster, name string     // name is "CLUSTER/POOL"
	spec          *spec.Pool // nil for a Windows set
	replicas      int32
	release       api.Release
	byoh, paused  bool

	manager                  spec.Manager
	topology, deferred, held bool
}

// A setting is one input of the operator, or of a cluster or pool.
type setting struct{ holder, input string }

// NewGenerator takes a resolved document and the world that it compiles to.
func NewGenerator(base *document.Document, w *spec.World) *Generator {
	g := &Generator{
		base: base, world: w, envelope: EnvelopeOf(base), releases: map[string]api.Release{},
		inputs: map[spec.Scope][]string{}, scopes: map[string]spec.Scope{}, values: map[setting]string{},
	}
	note := func(holder string, values kube.Map) {
		for name, value := range values.All() {
			g.values[setting{holder, name}] = value
			if !slices.Contains(g.inUse, name) {
				g.inUse = append(g.inUse, name)
			}
		}
	}
	note("", w.Operator)
	for _, c := range w.Clusters {
		g.releases[c.Name] = c.Release
		note(c.Name, c.Inputs)
		for i := range c.Pools {
			p := &c.Pools[i]
			g.add(pool{
				cluster: c.Name, name: c.Name + "/" + p.Name, spec: p,
				replicas: p.Replicas, release: cmp.Or(p.Release, c.Release), paused: p.Paused,
				manager: c.Manager, topology: c.Topology, deferred: p.DeferUpgrade, held: p.HoldUpgradeSequence,
			})
			note(c.Name+"/"+p.Name, p.Inputs)
		}
	}
	for _, c := range w.Windows {
		note(c.Name, c.Inputs)
		for _, s := range c.Sets {
			g.add(pool{cluster: c.Name, name: c.Name + "/" + s.Name, replicas: s.Replicas})
		}
		if c.BYOH > 0 {
			g.add(pool{cluster: c.Name, name: c.Name + "/" + spec.BYOHSet, byoh: true})
		}
	}
	for _, in := range w.Inputs {
		g.scopes[in.Name] = in.Scope
		if spec.ClusterAPI.Reads(in.Name, in.Scope) {
			g.plainInputs = append(g.plainInputs, in.Name)
		}
		// A spec that the operator refuses halts a pool before any policy is asked.
		// To a NodePool, a failure domain is just what a subnet is.
		if in.Name != api.InputConfigMissing && in.Name != api.InputFailureDomain {
			g.inputs[in.Scope] = append(g.inputs[in.Scope], in.Name)
		}
	}
	return g
}

// add leaves out the pools that the scenario itself may delete.
func (g *Generator) add(p pool) {
	if p.spec == nil || !slices.ContainsFunc(g.world.Changes, func(c spec.Change) bool {
		return c.Delete && document.Matches(c.Clusters, p.cluster) && document.Matches(c.Pools, p.name)
	}) {
		g.pools = append(g.pools, p)
	}
}

// A History is a random case, and the kinds of change that it holds.
type History struct {
	Case
	Kinds []document.ChangeKind
}

// A draft is a history being written.
type draft struct {
	*Generator
	chooser
	History
	pools    []pool
	releases map[string]api.Release
	values   map[setting]string
	inPlay   map[spec.Scope][]string
	focus    string // the pool that most of it is about, if any
	now      time.Duration
	moments  []time.Duration
	undo     []document.Change
	serial   int
	// operator and wmco are the newest versions that have run.
	operator, wmco int
}

// History returns the history of a seed.
func (g *Generator) History(seed uint64) History {
	s := &draft{
		Generator: g, chooser: chooser{sim.Seed(seed).Key("explore").Stream()},
		History: History{Case: Case{Document: *g.base}},
		pools:   slices.Clone(g.pools), releases: maps.Clone(g.releases), values: map[setting]string{},
		operator: 1, wmco: 1,
	}
	s.SeedOffset = int((uint64(s.SeedOffset) + seed) % spec.MaxCount)
	s.Changes, s.Faults = slices.Clone(s.Changes), slices.Clone(s.Faults)
	for _, c := range g.world.Changes {
		s.moments = append(s.moments, c.At)
	}
	if len(s.pools) > 0 && !s.oneIn(3) {
		s.focus = pick(&s.chooser, s.pools).name
	}
	s.chooseInputs()
	s.writeChanges()
	s.writeFaults()
	return s.History
}

// chooseInputs puts a few inputs of each scope in play, often ones that the fleet uses.
func (s *draft) chooseInputs() {
	s.inPlay = map[spec.Scope][]string{}
	for _, scope := range []spec.Scope{spec.OperatorScope, spec.ClusterScope, spec.PoolScope, spec.WindowsScope} {
		used := slices.DeleteFunc(slices.Clone(s.inUse), func(name string) bool { return s.scopes[name] != scope })
		for range s.between(1, 3) {
			from := s.inputs[scope]
			if len(used) > 0 && s.oneIn(3) {
				from = used
			}
			s.inPlay[scope] = append(s.inPlay[scope], pick(&s.chooser, from))
		}
	}
	if s.oneIn(3) {
		s.inPlay[spec.PoolScope] = append(s.inPlay[spec.PoolScope], api.InputRelease)
	}
}

// writeChanges spaces changes at every scale, so that many land in the middle of
// what the one before set off.
func (s *draft) writeChanges() {
	e := &s.envelope
	s.now = time.Duration(s.between(1, max(1, int(e.Horizon/2/time.Second)))) * time.Second
	if len(e.Changes) == 0 || e.MaxChanges == 0 {
		return
	}
	kinds := some(&s.chooser, e.Changes)
	if slices.Contains(e.Changes, "edit") && !s.oneIn(4) {
		kinds = append(kinds, "edit", "edit") // without an edit, little else matters
	}
	count := s.between(1, e.MaxChanges)
	before := -1 // how many changes come before the takeover; negative if none is still to come
	if e.Takeover && s.oneIn(2) {
		before = s.between(0, min(2, count))
	} else if count > 2 && slices.Contains(kinds, "edit") && s.oneIn(3) {
		if slices.Contains(e.Changes, "operator") {
			kinds = append(kinds, "operator")
		}
		s.setManyInputs(slices.Contains(kinds, "operator"))
	}
	maxTries := 4*e.MaxChanges + 8 // the fleet may allow none of the kinds
	for tries := 0; tries < maxTries && s.now < e.Horizon && (len(s.Kinds) < count || before >= 0); tries++ {
		kind := pick(&s.chooser, kinds)
		switch {
		case len(s.Kinds) == before || before >= 0 && tries >= 6:
			s.takeOver()
			before = -1
		case before >= 0 && (kind == "operator" || kind == "wmco" || kind == "control-plane"):
			continue // until the takeover, only users act
		default:
			if !s.change(kind, before >= 0) {
				continue
			}
			s.Kinds = append(s.Kinds, kind)
		}
		s.moments = append(s.moments, s.now)
		switch {
		case s.oneIn(8):
			s.now += s.logUniform(time.Millisecond, 5*time.Second)
		case before >= 0 || s.oneIn(2):
			s.now += s.logUniform(10*time.Second, 20*time.Minute)
		default:
			s.now += s.logUniform(time.Minute, max(time.Minute, e.Horizon/2))
		}
	}
	s.now = min(s.now, e.Horizon)
	// Most histories resume what they paused, so that the changes held back get their turn.
	for i := range s.pools {
		if p := &s.pools[i]; p.paused && !p.spec.Paused && len(s.Kinds) < e.MaxChanges && !s.oneIn(4) {
			s.togglePause(p)
			s.Kinds = append(s.Kinds, "pause")
		}
	}
}

func (s *draft) takeOver() {
	if s.Duration > 0 && s.now+operatorTakeover > s.Duration {
		return
	}
	s.Takeover = s.now
	for name, release := range s.releases {
		release.Patch++
		s.releases[name] = release
	}
}

// target returns a pool that fits: the history's focus if it can, and otherwise any.
func (s *draft) target(fits func(*pool) bool) *pool {
	var candidates []*pool
	for i := range s.pools {
		if p := &s.pools[i]; fits(p) {
			if p.name == s.focus && !s.oneIn(8) {
				return p
			}
			candidates = append(candidates, p)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return pick(&s.chooser, candidates)
}

func anyPool(*pool) bool        { return true }
func isLinux(p *pool) bool      { return p.spec != nil }
func isWindows(p *pool) bool    { return p.spec == nil }
func hasMachines(p *pool) bool  { return !p.byoh }
func isAutoscaled(p *pool) bool { return p.spec != nil && p.spec.Autoscale.Enabled() }

func replacesNodes(p *pool) bool { return p.spec != nil && p.spec.Upgrade != api.InPlace }

// literal escapes what a glob would read as a pattern.
var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace

func (p *pool) itself() spec.Selector     { return spec.Selector{Pools: literal(p.name)} }
func (p *pool) itsCluster() spec.Selector { return spec.Selector{Clusters: literal(p.cluster)} }
