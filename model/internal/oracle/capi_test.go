package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/capi"
	scripts "github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	capiStep    = replaying("capi-step.jsonl", planOnce)
	capiRollout = replaying("capi-rollout.jsonl", rollOutEveryWay)
)

func TestOracleCAPIStep(t *testing.T) { capiStep.replay(t) }

func TestOracleCAPIRollout(t *testing.T) { capiRollout.replay(t) }

// A plan is one reconcile of a MachineDeployment.
type plan struct {
	Strategy string `json:"strategy"`
	Replicas int32  `json:"replicas"`
	Surge    string `json:"surge,omitzero"`
	Unavail  string `json:"unavail,omitzero"`
	Current  int    `json:"cur"` // -1 if no set matches the template
	Sets     []struct {
		Spec   int32 `json:"spec"`
		Status int32 `json:"status"`
		Avail  int32 `json:"avail"`
	} `json:"sets"` // oldest first
	Out []int32 `json:"out"`
}

var guarded = choices{policies.Planner: "guarded"}.set().Planner

func planOnce(p plan) plan {
	var d api.MachineDeploymentSpec
	d.Replicas, d.OnDelete = p.Replicas, oneOf("strategy", p.Strategy, "RollingUpdate", "OnDelete") == "OnDelete"
	if !d.OnDelete {
		d.MaxSurge, d.MaxUnavailable = amount(p.Surge), amount(p.Unavail)
	}
	if p.Current < -1 || p.Current >= len(p.Sets) {
		panic(fmt.Sprintf("cur is %d, with %d sets", p.Current, len(p.Sets)))
	}
	var sets []*api.MachineSet
	for _, s := range p.Sets {
		sets = append(sets, &api.MachineSet{Spec: api.MachineSetSpec{Replicas: s.Spec}, Status: api.MachineSetStatus{Replicas: s.Status, Available: s.Avail}})
	}
	p.Out = (&capi.Manager{Planner: guarded()}).Plan(nil, &d, sets, p.Current)
	return p
}

func amount(s string) api.Amount {
	digits, percent := strings.CutSuffix(s, "%")
	n, err := strconv.ParseUint(digits, 10, 31)
	must(err)
	return api.Amount{N: int32(n), Percent: percent}
}

// A rollout is a whole RollingUpdate, in which machines boot in waves.
type rollout struct {
	Replicas int32     `json:"replicas"`
	Surge    string    `json:"surge"`
	Unavail  string    `json:"unavail"`
	Peak     int       `json:"peak"`    // most Machines between waves
	PeakMax  int       `json:"peakMax"` // most at any instant, if creation precedes deletion
	MinAvail int       `json:"minAvail"`
	Waves    int       `json:"waves"`
	Seq      [][]int32 `json:"seq"` // the old and the new set's replicas between waves
}

// rollOutEveryWay wants one answer from both planners, with deletions slower than
// creations and with instant ones. Only the first kind must reach PeakMax.
func rollOutEveryWay(row rollout) rollout {
	var answers []rollout
	for _, planner := range []string{"guarded", "classic"} {
		slow, instant := rollOut(row, planner, 10*time.Second), rollOut(row, planner, 0)
		instant.PeakMax = max(instant.PeakMax, slow.PeakMax)
		answers = append(answers, slow, instant)
	}
	for _, other := range answers[1:] {
		if err := difference("another planner or timing", decode(encode(answers[0])), decode(encode(other))); err != nil {
			panic(err)
		}
	}
	return answers[0]
}

// wave is the boot time, which must dwarf the controllers' delays over the whole rollout.
const wave = 8 * time.Hour

func rollOut(row rollout, planner string, terminate time.Duration) rollout {
	pool := spec.DefaultPool("workers")
	pool.Replicas, pool.MaxSurge, pool.MaxUnavailable = row.Replicas, amount(row.Surge), amount(row.Unavail)
	s, err := scripts.New(&spec.World{
		Patience: time.Hour, Inputs: spec.BuiltinInputs(),
		Timing:   spec.Timing{Boot: sim.Fixed(wave), Terminate: sim.Fixed(terminate)},
		Clusters: []spec.Cluster{{Name: "cluster", Platform: api.AWS, Release: release("4.20.0"), Pools: []spec.Pool{pool}}},
		Changes:  []spec.Change{{Set: []spec.Value{{Name: api.InputInstanceType, Value: "larger"}}}},
	})
	must(err)
	w := world.New(s, world.Options{Seed: 1, Policies: choices{policies.Planner: planner}.source()})
	defer w.Close()
	must(w.Start())
	scope := w.Server.Scopes()[0]
	list := func() []*api.Machine {
		machines, err := api.Machines.List(w.Outside, scope)
		must(err)
		return machines
	}

	got := rollout{Replicas: row.Replicas, Surge: row.Surge, Unavail: row.Unavail, PeakMax: len(list()), MinAvail: len(list())}
	machines, available := got.PeakMax, got.MinAvail
	api.Machines.Observe(w.Server, func(e kube.Event[api.Machine]) {
		machines += count(e.New != nil) - count(e.Old != nil)
		available += count(serving(e.New)) - count(serving(e.Old))
		got.PeakMax, got.MinAvail = max(got.PeakMax, machines), min(got.MinAvail, available)
	})
	for ; got.Waves <= int(row.Replicas); got.Waves++ {
		must(w.Kernel.Run(time.Duration(got.Waves)*wave + wave/2))
		sets, err := api.MachineSets.List(w.Outside, scope)
		must(err)
		replicas := make([]int32, 2)
		for _, set := range sets {
			replicas[count(set.Spec.Template.InfraInputs.Get(api.InputInstanceType) != "")] += set.Spec.Replicas
		}
		got.Seq, got.Peak = append(got.Seq, replicas), max(got.Peak, machines)
		if !slices.ContainsFunc(list(), func(m *api.Machine) bool { return !serving(m) }) {
			break
		}
	}
	return got
}

func serving(m *api.Machine) bool { return m != nil && m.Status.Ready && !m.Deleting }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
