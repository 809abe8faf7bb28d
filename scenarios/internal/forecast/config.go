package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// configs describes the ConfigMaps of one pool.
type configs struct {
	inputs  document.Values // config, kubelet_config, tuning_config, kubelet_config_name
	named   int
	missing []string
	runc    bool
	halt    hypershift.Halt
}

// configs reads a pool's references in its own dump. One that is not there is
// taken from the other dump, or else stands for itself by its name.
func (b *builder) configs(p *dump.Pool, c *dump.Cluster, own, other *dump.Dump) (out configs) {
	halt := func(condition, why string) {
		out.halt = cmp.Or(out.halt, hypershift.Halt{Condition: condition, Why: why})
	}
	names, tunes := p.Config, hypershift.Tunes(c.Stored)
	if tunes {
		names = slices.Concat(names, p.Tuning)
	}
	var config, kubelet, kubeletNames, tuning []string
	profiles := 0
	for i, name := range names {
		id := dump.ID{Namespace: p.Namespace, Name: name}
		b.used[id] = true
		if own.ConfigMaps[id] == nil {
			out.missing = append(out.missing, name)
		}
		standIn := dump.Payload{Manifests: []hypershift.Manifest{{Hashed: "name " + name}}}
		cm := cmp.Or(own.ConfigMaps[id], other.ConfigMaps[id], &dump.ConfigMap{Config: standIn, Tuning: standIn})
		payload, condition := cm.Config, hypershift.InvalidConfig
		if i >= len(p.Config) {
			payload, condition = cm.Tuning, hypershift.InvalidTuning
		}
		if payload.Problem != nil {
			halt(condition, fmt.Sprintf("ConfigMap %s %v", id, payload.Problem))
		}
		for _, m := range payload.Manifests {
			out.runc = out.runc || m.Runc
			switch {
			case m.Kind == "PerformanceProfile":
				tuning, profiles = append(tuning, m.Hashed), profiles+1
			case i >= len(p.Config):
				tuning = append(tuning, m.Hashed)
			case m.Kind == "KubeletConfig":
				kubelet, kubeletNames = append(kubelet, m.Hashed), append(kubeletNames, name)
			default:
				config = append(config, m.Hashed)
			}
		}
	}
	if profiles > 1 { // upstream's getTuningConfig
		halt(hypershift.InvalidTuning, "the pool has more than one PerformanceProfile")
	}
	if tunes && len(kubelet)+profiles > 1 { // upstream's validMachineConfigCondition
		halt(hypershift.InvalidConfig, "the pool has more than one KubeletConfig, counting the one that a PerformanceProfile generates")
	}
	// HyperShift sorts manifests, so their order and their ConfigMaps' names move no hash.
	digest := func(parts []string) string { return manifest.DigestText(slices.Sorted(slices.Values(parts))...) }
	slices.Sort(out.missing)
	out.named, out.inputs = len(names), document.Values{
		{Name: "config", Value: digest(config)}, {Name: api.InputKubeletConfig, Value: digest(kubelet)},
		{Name: api.InputTuningConfig, Value: digest(tuning)}, {Name: api.InputKubeletConfigName, Value: digest(kubeletNames)},
	}
	return out
}

// doubtConfigs says what the dumps do not show of a pool's ConfigMaps.
func (b *builder) doubtConfigs(name string, p *dump.Pool, old, updated configs) {
	missing := slices.Concat(old.missing, updated.missing)
	slices.Sort(missing)
	missing = slices.Compact(missing)
	switch {
	case len(missing) > 0 && b.compared():
		d := Doubt{
			Why:    fmt.Sprintf("a dump lacks the contents of ConfigMap %s, which the pool refers to", strings.Join(missing, ", ")),
			Supply: fmt.Sprintf(`add "oc get configmaps -n %s -o yaml" to both dumps`, p.Namespace),
		}
		// If both lack the same, whatever differs is in the ConfigMaps that both have.
		if !slices.Equal(old.missing, updated.missing) || len(old.missing) == old.named {
			d.Inputs = []string{"config", api.InputKubeletConfig, api.InputTuningConfig}
		}
		b.doubt(name, d)
	case len(missing) > 0:
		b.note(dump.Assumed, p.Object, "ConfigMaps that are not in the dump exist, and hold no KubeletConfig")
	}
	if old.inputs.Get(api.InputTuningConfig) != updated.inputs.Get(api.InputTuningConfig) {
		b.doubt(name, Doubt{
			Inputs: []string{api.InputTuningConfig},
			Why:    "the tuning differs, which rolls nodes only if the node tuning operator generates another MachineConfig, as for kernel arguments and not for sysctls",
			Supply: "try the edit on a canary; then take it out of the second dump, and if the canary rolled, set tuning_config in --change",
		})
	}
}
