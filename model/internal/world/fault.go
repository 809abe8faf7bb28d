package world

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var apiErrors = map[spec.APIError]error{
	"": kube.ErrUnavailable, spec.Unavailable: kube.ErrUnavailable, spec.Timeout: kube.ErrTimeout,
	spec.Throttled: kube.ErrThrottled, spec.Conflict: kube.ErrConflict,
}

// A fault is one of the script's, in this run.
type fault struct {
	cloud.Fault
	reach *script.Reach
}

func (w *World) fault(i int) fault {
	f := &w.script.Faults[i]
	return fault{cloud.Fault{Fault: f, Trigger: w.triggers[i]}, &w.script.Reach[i]}
}

// prepareFaults comes before the fleet is seeded, since capacity counts its instances.
func (w *World) prepareFaults() {
	for i := range w.script.Faults {
		f, reach := &w.script.Faults[i], &w.script.Reach[i]
		seed := w.seed.Key("fault").Key(f.Name)
		if f.Name == "" {
			seed = seed.Key(string(f.Kind)).Index(uint64(f.At))
			seed = seed.Key(f.Pools).Key(f.Clusters).Key(string(f.Controller)).Key(string(f.Phase))
		}
		t := &kube.Trigger{From: f.At, To: reach.To, Rate: f.Rate, Count: f.Count, Skip: f.Skip, Random: seed.Stream()}
		if !reach.All {
			t.Scopes = make([]bool, len(w.Server.Scopes()))
			for _, p := range reach.Pools {
				t.Scopes[w.pools[p].ID()] = true
			}
			for _, c := range reach.Clusters {
				t.Scopes[w.clusters[c].scope.ID()] = f.Pools == ""
			}
		}
		w.triggers = append(w.triggers, t)
		if f.Kind == spec.Capacity {
			w.Capacities = append(w.Capacities, &cloud.Capacity{Fault: w.fault(i).Fault})
		}
	}
}

func (w *World) scheduleFaults() {
	for i := range w.script.Faults {
		f := w.fault(i)
		w.Kernel.At(f.At, func() {
			if w.tracing != nil {
				f.Trigger.Step = w.traceFault(i, f)
			}
			if w.link == nil || !w.link.beginFault(i, f) {
				w.begin(f)
			}
		})
	}
}

// lasts returns when the fault is over, for a timeline.
func (f fault) lasts() time.Duration {
	if f.For == 0 && (f.Kind == spec.Delete || f.Kind == spec.Restart && !f.afterWrites()) {
		return f.At + f.Down
	}
	return f.Trigger.To
}

func (f fault) afterWrites() bool {
	return f.AfterWrites > 0 || f.Rate > 0 || f.Skip > 0 || f.Count > 1
}

func (w *World) begin(f fault) {
	filter := kube.Filter{
		Process: string(f.Process), Controller: string(f.Controller), Resource: string(f.Resource), Verb: f.Verb,
	}
	switch f.Kind {
	case spec.APIErrors:
		w.Server.FailCalls(kube.CallFault{
			Trigger: f.Trigger, Filter: filter, Err: apiErrors[f.Error], Applied: f.Applied,
		})
	case spec.CacheLag:
		w.Server.DelayEvents(kube.LagFault{Trigger: f.Trigger, Filter: filter, Lag: f.Lag})
	case spec.APIOutage:
		for _, i := range f.reach.Clusters {
			c, server := w.clusters[i], kube.Local
			if f.API == spec.Guest && c.Windows == nil {
				server = kube.Remote
			}
			f.Trigger.Strikes++
			w.Server.Interrupt(c.scope, server, f.Trigger)
		}
	case spec.Restart:
		w.beginRestart(f, filter)
	case spec.Delete:
		for _, scope := range w.selected(f) {
			w.deleteObjects(f, scope)
		}
	case spec.NodeDown:
		for _, i := range f.reach.Pools {
			takeDown(w, f, api.Nodes, w.pools[i])
			takeDown(w, f, api.WindowsNodes, w.pools[i])
		}
	case spec.Machine:
		w.Machines = append(w.Machines, f.Fault)
	case spec.StaleStatus:
		w.Stale = append(w.Stale, f.Fault)
	case spec.Capacity: // it has been counting since the set-up
	}
}

// selected returns the scopes of a fault's pools, and of its Windows clusters, which hold their user data.
func (w *World) selected(f fault) []*kube.Scope {
	var scopes []*kube.Scope
	for _, i := range f.reach.Pools {
		scopes = append(scopes, w.pools[i])
	}
	for _, i := range f.reach.Clusters {
		if c := w.clusters[i]; c.Windows != nil && f.Resource == "user-data" {
			scopes = append(scopes, c.scope)
		}
	}
	return scopes
}

func (w *World) beginRestart(f fault, filter kube.Filter) {
	var processes []*process
	for _, i := range f.reach.Clusters {
		c := w.clusters[i]
		if c.Hosted != nil && (len(processes) == 0 || processes[0] != w.operator.process) {
			processes = slices.Insert(processes, 0, w.operator.process)
		}
		processes = append(processes, c.processes()...)
	}
	if !f.afterWrites() {
		for _, p := range processes {
			if f.Process != "" && p.Name() != string(f.Process) {
				continue
			}
			f.Trigger.Strikes++
			if f.Down == 0 && f.For > 0 {
				w.restart(p, f.Trigger.To-f.At, f.Trigger)
			} else {
				w.restart(p, f.downtime(p), f.Trigger)
			}
		}
		return
	}
	f.countWrites()
	w.Server.CrashAfterWrites(kube.CrashFault{Trigger: f.Trigger, Filter: filter, Crash: func(crashed *kube.Process) {
		w.crash(processes[slices.IndexFunc(processes, func(p *process) bool { return p.Process == crashed })], f)
	}})
}

// countWrites sets a restart's trigger to strike the write that is to be the last.
func (f fault) countWrites() {
	f.Trigger.Skip += max(0, f.AfterWrites-1) // the writes before the fatal one pass
	if f.Rate == 0 {                          // with no rate or count, it crashes once
		f.Trigger.Count = max(1, f.Count)
	}
}

func (f fault) downtime(p *process) time.Duration {
	return cmp.Or(f.Down, crashDowntime(spec.Process(p.Name())))
}

// crash restarts a process that a fault has killed after a write.
func (w *World) crash(p *process, f fault) {
	w.Server.SetCause(f.Trigger.Step)
	w.restart(p, f.downtime(p), f.Trigger)
}

func (w *World) deleteObjects(f fault, scope *kube.Scope) {
	switch f.Resource {
	case "nodepool":
		remove(w, f, api.NodePools, scope)
	case "machinedeployment":
		// Nothing would create a plain cluster's again, unless it has a topology.
		if c := w.clusterOf(scope); remove(w, f, api.MachineDeployments, scope) && c.manifests[scope] != nil && !c.Topology() {
			w.deletePlainPool(c, scope)
		}
	case "machineset":
		remove(w, f, api.MachineSets, scope)
	case "machine":
		remove(w, f, api.Machines, scope)
		remove(w, f, api.WindowsMachines, scope)
	case "node":
		remove(w, f, api.Nodes, scope)
		remove(w, f, api.WindowsNodes, scope)
	case "token":
		remove(w, f, api.Tokens, scope)
	case "user-data":
		remove(w, f, api.UserDatas, scope)
		remove(w, f, api.WindowsUserDatas, scope)
	case "source-configmap":
		remove(w, f, api.SourceConfigs, scope)
	case "guest-configmap":
		remove(w, f, api.GuestConfigs, scope)
	case "tuning-configmap":
		if remove(w, f, objects.TuningConfigs, scope) {
			w.restoreTuningConfig(scope, f.lasts())
		}
	}
}

func remove[M, S, T comparable](w *World, f fault, kind *kube.Kind[M, S, T], scope *kube.Scope) (struck bool) {
	list, _ := kind.List(w.Outside, scope)
	for _, object := range list {
		if !object.Deleting && f.Trigger.Strike(scope, f.At) {
			struck = true
			objects.Must(kind.Delete(w.Outside, object.Key))
		}
	}
	return struck
}

func takeDown[M comparable](w *World, f fault, kind *kube.Kind[M, api.NodeSpec, api.NodeStatus], scope *kube.Scope) {
	outage := cloud.Unreachable
	if f.Reachable {
		outage = cloud.NotReady
	}
	nodes, _ := kind.List(w.Outside, scope)
	for _, node := range nodes {
		i := w.Instance(node.Key)
		if i == nil || !i.Alive() || !f.Trigger.Strike(scope, f.At) {
			continue
		}
		w.Facts.Obstruct(node.Key, f.Trigger.To, facts.Obstruction{Reason: record.NodeDown, Fault: facts.FaultOf(f.Fault.Fault)})
		w.SetDown(i, outage, true)
		if f.Trigger.To != sim.Never {
			w.After(f.Trigger.To-f.At, i, "its node came back", func() { w.SetDown(i, outage, false) })
		}
	}
}

// lastingFaults returns the faults that never end, and have not used up their count.
func (w *World) lastingFaults() map[*kube.Trigger]facts.Fault {
	lasting := map[*kube.Trigger]facts.Fault{}
	for i, t := range w.triggers {
		f := w.fault(i)
		staysDown := f.Kind == spec.Restart && f.Down == 0 && !f.afterWrites()
		usedUp := t.Count > 0 && t.Strikes >= t.Count && !staysDown
		if f.For == sim.Never && !usedUp {
			lasting[t] = facts.FaultOf(f.Fault.Fault)
		}
	}
	return lasting
}
