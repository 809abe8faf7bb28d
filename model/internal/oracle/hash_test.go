package oracle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

var nodePoolHash = replaying("nodepool-hash.jsonl", editAndHash)

func TestOracleNodePoolHash(t *testing.T) { nodePoolHash.replay(t) }

// A hashRow says which hashes one edit moves. Those that upstream did not compute are nil.
type hashRow struct {
	Code             string `json:"code"`
	Platform         string `json:"platform"`
	Version          string `json:"version"`
	Setup            string `json:"setup"`
	Change           string `json:"change"`
	Full             *bool  `json:"full,omitzero"`
	NoVersion        *bool  `json:"no_version,omitzero"`
	Rollout          *bool  `json:"rollout,omitzero"`
	RolloutNoVersion *bool  `json:"rollout_no_version,omitzero"`
	Template         *bool  `json:"template,omitzero"`
	Error            string `json:"error,omitzero"`
	Want             *int   `json:"want,omitzero"` // core ConfigMaps
	Got              *int   `json:"got,omitzero"`
}

func editAndHash(row hashRow) hashRow {
	f := newFixture(oneOf("code", row.Code, "main", "pr8698"), row.Platform, row.Version, api.Replace)
	f.set(api.InputKubeletConfig, "0")
	pick("setup", row.Setup, setups)(f)
	before, err := f.render()
	must(err)
	pick("change", row.Change, edits)(f)
	after, err := f.render()

	answer := hashRow{Code: row.Code, Platform: row.Platform, Version: row.Version, Setup: row.Setup, Change: row.Change}
	if err != nil {
		var want, got int
		if _, other := fmt.Sscanf(err.Error(), "expected %d core ignition configs, found %d", &want, &got); other == nil {
			answer.Error, answer.Want, answer.Got = "core_config_count", &want, &got
		} else if answer.Error = err.Error(); strings.Contains(answer.Error, "does not exist") {
			answer.Error = "not_found"
		}
		return answer
	}
	moved := func(which api.Feeds, ignore ...string) *bool {
		return new(before.Hash(which, policy.Formula{Ignore: ignore}) != after.Hash(which, policy.Formula{Ignore: ignore}))
	}
	answer.Full, answer.NoVersion = moved(api.FullHash), moved(api.ShortHash)
	if row.Code == "pr8698" {
		answer.Rollout, answer.RolloutNoVersion = moved(api.RolloutHash), moved(api.RolloutHash, api.InputRelease)
	}
	if row.Template != nil || row.Platform == "aws" || row.Platform == "kubevirt" { // the recorder built no other's template
		answer.Template = moved(api.TemplateHash)
	}
	return answer
}

type edit func(*fixture)

func sets(input string) edit { return func(f *fixture) { f.set(input, "edited") } }

func unsets(input string) edit { return func(f *fixture) { f.set(input, "") } }

func writesCore(name, input, value string) edit {
	return func(f *fixture) { f.writeCore(name, input, value) }
}

func both(first, second edit) edit { return func(f *fixture) { first(f); second(f) } }

func nothing(*fixture) {}

var setups = map[string]edit{
	"plain":          nothing,
	"https_proxy":    func(f *fixture) { f.set(api.InputProxy, "0") },
	"shared_ingress": sets(api.InputSharedIngress),
	"legacy_cpo":     both(sets(api.InputLegacyHAProxy), writesCore(objects.LegacyHAProxyConfig, api.InputLegacyHAProxy, "0")),
	"cluster_at_4.23": func(f *fixture) {
		f.editCluster(func(c *api.HostedCluster) { c.Spec.Release, c.Status.Completed = release("4.23.0"), release("4.23.0") })
	},
}

// edits says each recorded change in the model's terms.
var edits = map[string]edit{
	"nothing":        nothing,
	"operator_image": nothing, // each rendering is by a newly started operator

	// An input's value stands for canonical content, which these leave as it is.
	"user_config_yaml_comment": nothing,
	"user_config_order":        nothing,
	"os_stream_set_to_default": nothing,

	"pool_release_version":                func(f *fixture) { f.addPatch(1) },
	"pool_release_version_and_boot_image": both(func(f *fixture) { f.addPatch(1) }, sets("boot_image")),
	"pool_release_version_to_4.23":        func(f *fixture) { f.editPool(func(p *api.NodePool) { p.Spec.Release = release("4.23.0") }) },
	"pool_release_image_same_version":     sets("release_image"),
	"cluster_release_version":             func(f *fixture) { f.editCluster(func(c *api.HostedCluster) { c.Spec.Release.Patch++ }) },
	"os_stream_set_to_non_default":        sets("os_stream"),

	"user_config_content":              sets("config"),
	"user_config_removed":              unsets("config"),
	"user_config_renamed_same_content": sets(api.InputKubeletConfigName),
	"user_config_missing":              sets(api.InputConfigMissing),
	"tuning_generated_config_added": func(f *fixture) {
		objects.Add(f.ctx, objects.TuningConfigs, &objects.Config{Meta: kube.Meta{Key: f.pool}, Spec: kube.Map{}.With(api.InputTuningConfig, "edited")})
	},

	"core_config_content":                   writesCore("ssh-key", api.InputSSHKey, "edited"),
	"core_config_missing":                   func(f *fixture) { must(objects.CoreConfigs.Delete(f.ctx, f.coreKey("ssh-key"))) },
	"core_config_extra":                     writesCore("extra", api.InputCoreRendering, "edited"),
	"image_sources_set_core_config_absent":  sets(api.InputImageSources),
	"image_sources_set_core_config_present": both(sets(api.InputImageSources), writesCore("image-sources", api.InputImageSources, "edited")),
	"legacy_haproxy_config_content":         writesCore(objects.LegacyHAProxyConfig, api.InputLegacyHAProxy, "edited"),
	"legacy_haproxy_config_reappears":       writesCore(objects.LegacyHAProxyConfig, api.InputLegacyHAProxy, "edited"),
	"cpo_stops_writing_haproxy_config":      unsets(api.InputLegacyHAProxy),
	"cpo_becomes_legacy_config_absent":      sets(api.InputLegacyHAProxy),

	"pull_secret_name":         sets("pull_secret_name"),
	"pull_secret_content":      sets(api.InputPullSecretContent),
	"trust_bundle_name":        sets("trust_bundle_name"),
	"trust_bundle_content":     sets(api.InputTrustBundleContent),
	"http_proxy_set":           sets(api.InputHTTPProxy),
	"https_proxy_set":          sets(api.InputProxy),
	"image_config":             sets("image_config"),
	"tls_profile":              sets("tls_profile"),
	"api_server_audit_profile": sets("cluster_config"),
	"oauth_config":             sets("cluster_config"),
	"machine_network":          sets(api.InputMachineNetwork),
	"ignition_endpoint":        sets("ignition_endpoint"),
	"ignition_ca":              sets("ignition_endpoint"),

	"haproxy_image_in_release":      sets(api.InputReleaseHAProxy),
	"haproxy_image_pool_annotation": sets(api.InputHAProxyAnnotation),
	"shared_ingress_haproxy_image":  sets(api.InputHAProxyImage),
	"shared_ingress_address":        sets(api.InputSharedIngressAddress),
	"cpo_image":                     sets(api.InputCPOImage),
	"api_server_address":            sets(api.InputAPIAddress),
	"endpoint_access_private":       sets(api.InputEndpointAccess),

	"replicas":                        func(f *fixture) { f.editPool(func(p *api.NodePool) { p.Spec.Replicas++ }) },
	"drain_timeout":                   func(f *fixture) { f.editPool(func(p *api.NodePool) { p.Spec.DrainTimeout = time.Hour }) },
	"node_labels":                     sets("node_labels"),
	"taints":                          sets("taints"),
	"resource_tags":                   sets("resource_tags"),
	"instance_type":                   sets(api.InputInstanceType),
	"vm_cores":                        sets(api.InputInstanceType),
	"subnet":                          sets("subnet"),
	"boot_image_pinned":               sets("boot_image"),
	"cpo_adds_default_security_group": sets(api.InputSecurityGroup),
}
