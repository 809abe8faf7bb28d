package hcco

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var daemonStart = sim.Uniform(5*time.Second, 15*time.Second)

// RunDaemons plays the machine config daemon of every node: it asks for a drain,
// applies the desired config, reboots, reports, and asks for an uncordon.
func RunDaemons(s *cloud.Cloud) {
	api.Nodes.Observe(s.Server, func(e kube.Event[api.Node]) { look(s, e.New) })
}

func look(s *cloud.Cloud, n *api.Node) {
	if n != nil && (n.Marks.Working || n.Marks.Desired != n.Marks.Current) && !n.Marks.Degraded && n.Status.Ready {
		if i := s.Instance(n.Key); i != nil && !i.Updating {
			step(s, i, n.Marks)
		}
	}
}

func step(s *cloud.Cloud, i *cloud.Instance, marks api.NodeMarks) {
	report := func(edit func(*api.NodeMarks)) {
		i.Updating = false
		objects.Edit(s.Outside, api.Nodes, i.Key, func(n *api.Node) { edit(&n.Marks) })
		look(s, api.Nodes.Get(s.Outside, i.Key)) // a report that changes nothing makes no event
	}
	switch {
	case !marks.Working && !marks.DrainApplied:
		i.Updating = true
		s.After(s.Group(i.Scope).Draw(cloud.DaemonStart, daemonStart), i, "its daemon started", func() {
			report(func(m *api.NodeMarks) { m.Working, m.DrainRequested = m.Desired != m.Current, m.Desired != m.Current })
		})
	case marks.Working && marks.DrainApplied:
		i.Updating, i.Inputs = true, marks.Payload
		update := s.Begin(i, spec.Update)
		s.After(update.End-s.Kernel.Now(), i, "its daemon applied the config", func() {
			if update.Failed {
				report(func(m *api.NodeMarks) { m.Degraded = true })
				return
			}
			s.Reboot(i, func() {
				s.Facts.Runs(i.Key, marks.Payload)
				report(func(m *api.NodeMarks) {
					m.Current = marks.Desired // which may have moved on meanwhile
					m.Working, m.DrainRequested = m.Desired != m.Current, m.Desired != m.Current
				})
			})
		})
	}
}
