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
func (s *draft) change(kind document.ChangeKind, usersOnly bool) bool {
	// on makes a change to one of the pools that fit, if there is any.
	on := func(fits func(*pool) bool, change func(*pool)) bool {
		p := s.target(fits)
		if p != nil {
			change(p)
		}
		return p != nil
	}
	switch kind {
	case "edit":
		p := s.target(anyPool)
		return p != nil && s.edit(p, usersOnly)
	case "revert":
		return s.revert()
	case "scale":
		return on(hasMachines, s.rescale)
	case "pause":
		return on(isLinux, func(p *pool) {
			if p.topology && s.oneIn(2) {
				s.toggleHold(p)
			} else {
				s.togglePause(p)
			}
		})
	case "create":
		return on(isLinux, s.create)
	case "delete":
		return on(isLinux, s.deletePool)
	case "operator":
		return on(isHosted, s.upgradeOperator)
	case "wmco":
		return on(isWindows, s.upgradeWMCO)
	case "control-plane":
		p := s.target(isLinux)
		return p != nil && s.upgradeControlPlane(p)
	default:
		return s.tryKey(kind)
	}
}

// changeOf returns a change that does nothing yet.
func changeOf(selector spec.Selector) document.Change {
	return document.Change{Change: spec.Change{Selector: selector}}
}

func (s *draft) deletePool(p *pool) {
	c, name := changeOf(p.itself()), p.name
	c.Delete = true
	s.add(c)
	s.undo = slices.DeleteFunc(s.undo, func(back document.Change) bool { return back.Pools == c.Pools })
	s.pools = slices.DeleteFunc(s.pools, func(p pool) bool { return p.name == name })
}

func (s *draft) upgradeOperator(*pool) {
	var c document.Change
	c.Operator = s.nextVersion(&s.operator)
	s.upgrade(c, spec.OperatorScope, "", 4)
}

func (s *draft) upgradeWMCO(p *pool) {
	c := changeOf(p.itsCluster())
	c.WMCO = s.nextVersion(&s.wmco)
	s.upgrade(c, spec.WindowsScope, p.cluster, 2)
}

func (s *draft) upgradeControlPlane(p *pool) bool {
	if isPlain(p) {
		return s.upgradePlainControlPlane(p)
	}
	if s.Takeover > 0 && s.now <= s.Takeover+operatorTakeover {
		return false // the takeover's own upgrade would undo it
	}
	release := s.releases[p.cluster]
	release.Patch++
	if release.Stream() < newestMinor && s.oneIn(2) {
		release.Minor++
	}
	s.releases[p.cluster] = release
	c := changeOf(p.itsCluster())
	c.ControlPlane = release
	s.upgrade(c, spec.ClusterScope, p.cluster, 2)
	return true
}

func (s *draft) add(c document.Change) {
	c.At = s.now
	s.Changes = append(s.Changes, c)
}

// nextVersion is usually a new one, and sometimes a step back, though never past a takeover.
func (s *draft) nextVersion(newest *int) string {
	if oldest := min(1+int(s.Takeover), 2); *newest > oldest && s.oneIn(4) {
		return fmt.Sprint("v", s.between(oldest, *newest-1))
	}
	*newest++
	return fmt.Sprint("v", *newest)
}

// upgrade adds a change of version. One time in plainOneIn that is all; otherwise
// the new version also changes one of the holder's inputs in play, or all of them.
func (s *draft) upgrade(c document.Change, scope spec.Scope, holder string, plainOneIn int) {
	switch inputs := s.inPlay[scope]; {
	case s.oneIn(plainOneIn):
	case s.oneIn(3):
		for _, input := range slices.Compact(slices.Sorted(slices.Values(inputs))) {
			s.set(&c, setting{holder, input})
		}
	default:
		s.set(&c, setting{holder, pick(&s.chooser, inputs)})
	}
	s.add(c)
}

func (s *draft) value(at setting) string {
	if value, ok := s.values[at]; ok {
		return value
	}
	return s.Generator.values[at]
}

// set gives an input a new value, or none, and remembers how to take that back.
func (s *draft) set(c *document.Change, at setting) {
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
	back := changeOf(c.Selector)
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

func (s *draft) revert() bool {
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

// edit changes one input of a pool or of its cluster, or now and then the pace of the pool's rollouts.
func (s *draft) edit(p *pool, usersOnly bool) bool {
	c := changeOf(p.itself())
	scope, holder := spec.PoolScope, p.name
	switch {
	case p.spec == nil:
		c.Selector = p.itsCluster()
		scope, holder = spec.WindowsScope, p.cluster
	case s.oneIn(12):
		limit := &api.Amount{N: int32(s.between(1, 3))}
		if s.oneIn(2) {
			c.Edit.MaxUnavailable = limit
		} else {
			c.Edit.MaxSurge = limit
		}
		s.add(c)
		return true
	case isPlain(p):
		s.editPlain(&c, p)
		return true
	case s.oneIn(4):
		c.Selector = p.itsCluster()
		scope, holder = spec.ClusterScope, p.cluster
	}
	input := pick(&s.chooser, s.inPlay[scope])
	wanted := func(in spec.Input) bool { return in.Name == input && in.MustRoll == spec.Must }
	if usersOnly && !slices.ContainsFunc(s.world.Inputs, wanted) {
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

// setManyInputs begins a history by giving one pool half of all inputs, and the operator those
// in play. What needs several to be set at once is then within reach of a plain fleet.
func (s *draft) setManyInputs(operator bool) {
	p := s.target(isHosted)
	if p == nil {
		return
	}
	c := changeOf(p.itself())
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
		s.Kinds = append(s.Kinds, "edit")
		s.moments = append(s.moments, s.now)
		s.now += s.logUniform(time.Minute, time.Hour)
	}
}

// editRelease never asks for what the operator refuses: it follows the control
// plane, and only a step within a minor version can be taken back.
func (s *draft) editRelease(c *document.Change, p *pool) {
	if cluster := s.releases[p.cluster]; cluster.Stream() > p.release.Stream() {
		c.Release = cluster
		s.undo = slices.DeleteFunc(s.undo, func(back document.Change) bool {
			return back.Pools == c.Pools && back.Release != api.Release{}
		})
	} else {
		c.Release = p.release
		c.Release.Patch++
		back := changeOf(c.Selector)
		back.Release = p.release
		s.undo = append(s.undo, back)
	}
	p.release = c.Release
}

func (s *draft) rescale(p *pool) {
	c := changeOf(p.itself())
	size := int32(s.between(0, 2*int(max(1, p.replicas))))
	if isAutoscaled(p) {
		c.Demand = &size
	} else {
		c.Edit.Replicas = &size
	}
	s.add(c)
}

func (s *draft) togglePause(p *pool) {
	p.paused = !p.paused
	c := changeOf(p.itself())
	c.Edit.Paused = new(p.paused)
	s.add(c)
}

// create adds a pool like another beside it.
func (s *draft) create(like *pool) {
	s.serial++
	name := fmt.Sprint("new-", s.serial)
	created := pool{
		cluster: like.cluster, name: like.cluster + "/" + name, spec: &spec.Pool{Upgrade: like.spec.Upgrade},
		replicas: int32(s.between(1, 3)), release: like.release, manager: like.manager, topology: like.topology,
	}
	c := changeOf(like.itsCluster())
	c.Create = &document.Pool{
		Name: name, Release: like.release,
		PoolEdit: spec.PoolEdit{Replicas: new(created.replicas), Upgrade: new(like.spec.Upgrade)},
	}
	if like.topology {
		c.Create.Release = api.Release{} // it gets the cluster's
	}
	for input, value := range like.spec.Inputs.All() {
		c.Create.Inputs = c.Create.Inputs.With(input, value)
		s.values[setting{created.name, input}] = value
	}
	s.add(c)
	s.pools = append(s.pools, created)
	if s.oneIn(2) {
		s.focus = created.name
	}
}
