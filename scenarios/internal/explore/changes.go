package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// switches are the built-in inputs that are on or off.
var switches = []string{api.InputSharedIngress, api.InputImmutableSources}

const newestMinor = 23

// change adds one change of a kind, and reports whether the fleet allows one.
// Before a takeover, only users act.
func (s *story) change(kind document.ChangeKind, usersOnly bool) bool {
	fits := isLinux
	switch kind {
	case "edit":
		fits = anyPool
	case "scale", "delete-machines":
		fits = hasMachines
	case "wmco", "reboot":
		fits = isWindows
	case "revert":
		return s.revert()
	}
	p := s.target(fits)
	if p == nil {
		return false
	}
	switch kind {
	case "edit":
		return s.edit(p, usersOnly)
	case "scale":
		s.rescale(p)
	case "pause":
		s.togglePause(p)
	case "create":
		s.create(p)
	case "delete":
		s.add(document.Change{Selector: p.itself(), Delete: true})
		s.undo = slices.DeleteFunc(s.undo, func(c document.Change) bool { return c.Pools == p.itself().Pools })
		name := p.name
		s.pools = slices.DeleteFunc(s.pools, func(p pool) bool { return p.name == name })
	case "delete-machines":
		s.add(document.Change{Selector: p.itself(), DeleteMachines: s.between(1, 2)})
	case "reboot":
		s.add(document.Change{Selector: p.itself(), Reboot: s.between(1, 2)})
	case "operator":
		s.upgrade(document.Change{Operator: s.nextVersion(&s.operator)}, spec.OperatorScope, "", 4)
	case "wmco":
		s.upgrade(document.Change{Selector: p.itsCluster(), WMCO: s.nextVersion(&s.wmco)}, spec.WindowsScope, p.cluster, 2)
	case "control-plane":
		if s.Takeover > 0 && s.now <= s.Takeover+operatorTakeover {
			return false // the takeover's own upgrade would undo it
		}
		release := s.releases[p.cluster]
		if release.Patch++; release.Stream() < newestMinor && s.oneIn(2) {
			release.Minor++
		}
		s.releases[p.cluster] = release
		s.upgrade(document.Change{Selector: p.itsCluster(), ControlPlane: release}, spec.ClusterScope, p.cluster, 2)
	}
	return true
}

func (s *story) add(c document.Change) {
	c.At = s.now
	s.Changes = append(s.Changes, c)
}

// nextVersion is usually a new one, and sometimes a step back, though never past a takeover.
func (s *story) nextVersion(newest *int) string {
	if oldest := min(1+int(s.Takeover), 2); *newest > oldest && s.oneIn(4) {
		return fmt.Sprint("v", s.between(oldest, *newest-1))
	}
	*newest++
	return fmt.Sprint("v", *newest)
}

// upgrade adds a new version, which in all but one of so many cases also changes an input, or all in play.
func (s *story) upgrade(c document.Change, scope spec.Scope, holder string, plainOneIn int) {
	switch inputs := s.inPlay[scope]; {
	case s.oneIn(plainOneIn):
	case s.oneIn(3):
		for _, input := range slices.Compact(slices.Sorted(slices.Values(inputs))) {
			s.set(&c, setting{holder, input})
		}
	default:
		s.set(&c, setting{holder, pick(&s.dice, inputs)})
	}
	s.add(c)
}

func (s *story) value(at setting) string {
	if value, ok := s.values[at]; ok {
		return value
	}
	return s.Generator.values[at]
}

// set gives an input a new value, or none, and remembers how to take that back.
func (s *story) set(c *document.Change, at setting) {
	old := s.value(at)
	s.serial++
	value := fmt.Sprint("x", s.serial)
	switch isSwitch := slices.Contains(switches, at.input); {
	case old != "" && (isSwitch || s.oneIn(4)):
		value = ""
	case isSwitch:
		value = "true"
	}
	s.values[at] = value
	back := document.Change{Selector: c.Selector}
	assign(c, at.input, value)
	assign(&back, at.input, old)
	s.undo = append(s.undo, back)
}

func assign(c *document.Change, input, value string) {
	if value == "" {
		c.Unset = append(c.Unset, input)
	} else {
		c.Set = c.Set.With(input, value)
	}
}

func (s *story) revert() bool {
	if len(s.undo) == 0 {
		return false
	}
	back := s.undo[len(s.undo)-1]
	s.undo = s.undo[:len(s.undo)-1]
	for _, v := range back.Set {
		s.values[setting{back.Pools + back.Clusters, v.Name}] = v.Value
	}
	for _, name := range back.Unset {
		s.values[setting{back.Pools + back.Clusters, name}] = ""
	}
	s.add(back)
	return true
}

func (s *story) edit(p *pool, usersOnly bool) bool {
	c, scope, holder := document.Change{Selector: p.itself()}, spec.PoolScope, p.name
	switch {
	case p.spec == nil:
		c.Selector, scope, holder = p.itsCluster(), spec.WindowsScope, p.cluster
	case s.oneIn(12):
		if limit := &(api.Amount{N: int32(s.between(1, 3))}); s.oneIn(2) {
			c.MaxUnavailable = limit
		} else {
			c.MaxSurge = limit
		}
		s.add(c)
		return true
	case s.oneIn(4):
		c.Selector, scope, holder = p.itsCluster(), spec.ClusterScope, p.cluster
	}
	input := pick(&s.dice, s.inPlay[scope])
	if usersOnly && !slices.ContainsFunc(s.world.Inputs, func(in spec.Input) bool { return in.Name == input && in.MustRoll == spec.Must }) {
		return false
	}
	if input == api.InputRelease {
		s.editRelease(&c, p)
	} else {
		s.set(&c, setting{holder, input})
	}
	s.add(c)
	return true
}

// furnish begins a history by giving one pool half of all inputs, and the operator those
// in play. What needs several to be set at once is then within reach of a plain fleet.
func (s *story) furnish(operator bool) {
	p := s.target(isLinux)
	if p == nil {
		return
	}
	c := document.Change{Selector: p.itself()}
	give := func(holder, input string) {
		if at := (setting{holder, input}); input != api.InputRelease && s.value(at) == "" {
			s.set(&c, at)
		}
	}
	for _, input := range s.inputs[spec.PoolScope] {
		if s.oneIn(2) {
			give(p.name, input)
		}
	}
	if operator {
		for _, input := range s.inPlay[spec.OperatorScope] {
			give("", input)
		}
	}
	s.undo, s.focus = nil, p.name
	if c.Set != nil {
		s.add(c)
		s.Kinds, s.moments = append(s.Kinds, "edit"), append(s.moments, s.now)
		s.now += s.scale(time.Minute, time.Hour)
	}
}

// editRelease never asks for what the operator refuses: it follows the control
// plane, and only a step within a minor version can be taken back.
func (s *story) editRelease(c *document.Change, p *pool) {
	if cluster := s.releases[p.cluster]; cluster.Stream() > p.release.Stream() {
		c.Release = cluster
		s.undo = slices.DeleteFunc(s.undo, func(back document.Change) bool { return back.Pools == c.Pools && back.Release != api.Release{} })
	} else {
		c.Release = p.release
		c.Release.Patch++
		s.undo = append(s.undo, document.Change{Selector: c.Selector, Settings: document.Settings{Release: p.release}})
	}
	p.release = c.Release
}

func (s *story) rescale(p *pool) {
	c, size := document.Change{Selector: p.itself()}, int32(s.between(0, 2*int(max(1, p.replicas))))
	if p.spec != nil && p.spec.Autoscale.Enabled() {
		c.Demand = &size
	} else {
		c.Replicas = &size
	}
	s.add(c)
}

func (s *story) togglePause(p *pool) {
	p.paused = !p.paused
	s.add(document.Change{Selector: p.itself(), Settings: document.Settings{Paused: new(p.paused)}})
}

// create adds a pool like another beside it.
func (s *story) create(like *pool) {
	s.serial++
	name := fmt.Sprint("new-", s.serial)
	created := pool{cluster: like.cluster, name: like.cluster + "/" + name, replicas: int32(s.between(1, 3)), release: like.release}
	created.spec = &spec.Pool{Upgrade: like.spec.Upgrade}
	written := &document.Pool{Name: name, Settings: document.Settings{Replicas: new(created.replicas), Upgrade: like.spec.Upgrade, Release: like.release}}
	for input, value := range like.spec.Inputs.All() {
		written.Inputs, s.values[setting{created.name, input}] = written.Inputs.With(input, value), value
	}
	s.add(document.Change{Selector: like.itsCluster(), Create: written})
	if s.pools = append(s.pools, created); s.oneIn(2) {
		s.focus = created.name
	}
}
