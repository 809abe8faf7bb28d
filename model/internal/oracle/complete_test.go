package oracle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var nodePoolComplete = replaying("nodepool-complete.jsonl", judge)

func TestOracleNodePoolComplete(t *testing.T) { nodePoolComplete.replay(t) }

// A verdict is what five versions of MachineDeploymentComplete say of one state.
type verdict struct {
	Desired    int32 `json:"desired"`
	Generation int32 `json:"generation"`
	Observed   int32 `json:"observed"`
	Replicas   int32 `json:"replicas"`
	Updated    int32 `json:"updated"`
	Available  int32 `json:"available"`
	Native     *struct {
		UpToDate  *int32 `json:"up_to_date"`
		Ready     *int32 `json:"ready"`
		Available *int32 `json:"available"`
	} `json:"native"`
	Annotation json.RawMessage `json:"annotation"` // null, "unparsable" or counters
	Sets       string          `json:"sets"`

	V1Beta1    bool `json:"v1beta1"`
	Conversion bool `json:"conversion"`
	PR8827     bool `json:"pr8827"`
	PR8821     bool `json:"pr8821"`
	Main       bool `json:"main"`
}

func judge(v verdict) verdict {
	under := func(name string) bool { return v.complete(choices{policies.Completion: name}) }
	v.V1Beta1, v.Conversion = under("legacy-counters"), under("conversion-annotation")
	v.PR8827, v.PR8821, v.Main = under("template-crosscheck"), under("native-counters"), v.complete(choices{})
	return v
}

// complete asks the policy from inside a reconcile, where a fault can strike its List.
func (v *verdict) complete(c choices) (done bool) {
	var kernel sim.Kernel
	defer kernel.Close()
	server := kube.NewServer(&kernel, kube.Config{CachedListsFail: true})
	scope := server.NewScope(nil, "workers")
	d := v.deployment(scope)

	set := api.MachineSet{Meta: kube.Meta{Key: scope.Key()}, Spec: d.Spec.WorkloadSpec, Status: api.MachineSetStatus{Replicas: v.Desired, Available: v.Desired}}
	pick("sets", v.Sets, map[string]func(){
		"match_full":  func() {},
		"match_empty": func() { set.Status = api.MachineSetStatus{} },
		"no_match":    func() { set.Spec.Template.Infra++ },
		"list_error": func() {
			server.FailCalls(kube.CallFault{Trigger: &kube.Trigger{To: sim.Never}, Filter: kube.Filter{Verb: kube.List}, Err: kube.ErrUnavailable})
		},
	})()
	objects.Add(server.Outside(), api.MachineSets, &set)

	server.NewProcess("operator", time.Hour, scope).Start(kube.Controller{
		Watches: []kube.Watch{api.MachineSets.WatchSelf()},
		Reconcile: func(ctx context.Context, _ kube.Key) (err error) {
			done, err = c.set().Completion().Complete(ctx, policy.Progress{Deployment: d})
			must(err) // none of these could return one
			return nil
		},
	})
	must(kernel.Run(0))
	return done
}

func (v *verdict) deployment(scope *kube.Scope) *api.MachineDeployment {
	d := &api.MachineDeployment{
		Meta: kube.Meta{Key: scope.Key(), Generation: v.Generation},
		Spec: api.MachineDeploymentSpec{WorkloadSpec: api.WorkloadSpec{Replicas: v.Desired, Template: api.MachineTemplate{Infra: 1}}},
		Status: api.MachineDeploymentStatus{
			ObservedGeneration: v.Observed, Replicas: v.Replicas, Legacy: api.LegacyCounters{Updated: v.Updated, Available: v.Available},
		},
	}
	if n, unset := v.Native, new(int32(-1)); n != nil {
		d.Status.Native = api.NativeCounters{Present: true, UpToDate: *cmp.Or(n.UpToDate, unset), Ready: *cmp.Or(n.Ready, unset), Available: *cmp.Or(n.Available, unset)}
	}
	if !bytes.HasPrefix(v.Annotation, []byte("{")) {
		oneOf("annotation", string(v.Annotation), `null`, `"unparsable"`)
		return d
	}
	var a struct {
		Desired   int32 `json:"desired"`
		Replicas  int32 `json:"replicas"`
		UpToDate  int32 `json:"up_to_date"`
		Available int32 `json:"available"`
		Observed  int32 `json:"observed"`
	}
	must(json.Unmarshal(v.Annotation, &a))
	v.Annotation = encode(a)
	d.Marks.Conversion = api.Conversion{Present: true, Desired: a.Desired, Replicas: a.Replicas, UpToDate: a.UpToDate, Available: a.Available, ObservedGeneration: a.Observed}
	return d
}
