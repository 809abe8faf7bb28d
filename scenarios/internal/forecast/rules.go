package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
)

// A view is a pool as the NodePool controller finds it in one dump.
type view struct {
	hypershift.State
	pool    *dump.Pool
	configs configs
	halt    hypershift.Halt
}

func (b *builder) view(p *dump.Pool, c *dump.Cluster, own, other *dump.Dump) *view {
	v := &view{pool: p, configs: b.configs(p, c, own, other)}
	v.State = hypershift.State{
		Pool: p.Stored, Cluster: c.Stored, Running: p.Status.Running, Release: b.version(p.Image),
		Runc: v.configs.runc, ParsesProxy: c.Route.ParsesProxy,
	}
	v.halt = cmp.Or(referenceHalt(c, own), v.Halt(), v.configs.halt)
	return v
}

// views returns a pool in each dump.
func (b *builder) views(c pair[dump.Cluster], p pair[dump.Pool]) pair[view] {
	before := b.view(p.before, c.before, b.before, b.after)
	if !b.compared() {
		return pair[view]{before, before}
	}
	return pair[view]{before, b.view(p.after, c.after, b.after, b.before)}
}

// referenceHalt follows upstream's getPullSecretBytes and getAdditionalTrustBundle.
func referenceHalt(c *dump.Cluster, d *dump.Dump) hypershift.Halt {
	if id := (dump.ID{Namespace: c.Namespace, Name: c.PullSecret}); d.Secrets[id].LacksPullSecret {
		return hypershift.Halt{Condition: hypershift.InvalidRelease, Why: fmt.Sprintf(`the pull secret %s has no key ".dockerconfigjson"`, id)}
	}
	if id := (dump.ID{Namespace: c.Namespace, Name: c.TrustBundle}); d.ConfigMaps[id] != nil && !d.ConfigMaps[id].HasBundle {
		return hypershift.Halt{Why: fmt.Sprintf(`the trust bundle %s has no key "ca-bundle.crt"`, id)}
	}
	return hypershift.Halt{}
}

// halts reports whether the controller will stop short on a pool, and puts the reason in its account.
func (b *builder) halts(name string, v pair[view], created bool) bool {
	halt := cmp.Or(hypershift.LosesPlatform(v.before.Pool, v.after.Pool), v.after.halt)
	status := v.before.pool.Status
	switch {
	case halt.Why == "":
		if v.before.halt.Why != "" && !status.Shown {
			b.doubt(name, Doubt{
				Why:    "the edit ends a halt (" + v.before.halt.Why + "), and the dump does not show what has queued behind it",
				Supply: "give as the first dump one from before the halt",
			})
		}
		return false
	case halt == v.before.halt && !created && status.Shown && !status.Stale && status.Halted == "" && halt.Condition != "":
		return false // the cluster's own operator has no such objection
	}
	account := b.Account(name)
	account.Halted, account.Condition = halt.Why, halt.Condition
	b.note(dump.Warning, v.after.pool.Object, "HyperShift will not act on it: %s", halt.Why)
	return true
}

// refusal says why the API server would not accept the edit of an object, or is empty.
func (b *builder) refusal(o dump.Object, old, updated hypershift.Object) string {
	if !b.compared() {
		return ""
	}
	why := hypershift.Refusal(o.Kind, old, updated)
	if why == "" {
		return ""
	}
	b.note(dump.Warning, o, "the API server would refuse the edit, since %s; the scenario leaves it as it was", why)
	return o.String() + ": " + why
}

// poolInputs returns a pool's inputs in each dump. Nothing is in doubt about a pool that only one has.
func (b *builder) poolInputs(name string, v pair[view], single bool) (from, to document.Values) {
	from, outside := b.inputs(v.before)
	if single {
		return from, from
	}
	b.doubtConfigs(name, v.before.pool, v.before.configs, v.after.configs)
	if !b.compared() {
		return from, from
	}
	to, updatedOutside := b.inputs(v.after)
	// The operator keeps the annotation for topology spread, so a manifest with no status need not have it.
	spread := v.after.pool.Status.Shown && hypershift.SpreadsByConstraints(v.before.Pool) != hypershift.SpreadsByConstraints(v.after.Pool)
	if outside != updatedOutside || spread {
		to = to.With("platform_config", b.after.DigestText(to.Get("platform_config"), updatedOutside, "outside"))
	}
	if was, is := hypershift.AMIRegion(v.before.Pool, v.before.Cluster), hypershift.AMIRegion(v.after.Pool, v.after.Cluster); was != "" && is != "" && was != is {
		to = to.With("boot_image", b.after.DigestText(is))
	}
	if ami := v.after.Pool.Text("platform.aws.ami"); ami != "" && ami == v.before.pool.Status.BootImage && v.before.Pool.Text("platform.aws.ami") == "" {
		to = to.With("boot_image", from.Get("boot_image")) // it pins the image that the pool already boots
	}
	b.doubt(name, templateDoubts(v)...)
	b.doubt(name, otherFields(v.before.pool.Object, v.before.pool.Other, v.after.pool.Other)...)
	return from, to
}

// inputs also returns what the machine template takes from outside the pool's spec.
func (b *builder) inputs(v *view) (inputs document.Values, outside string) {
	template := hypershift.MachineTemplate(v.Pool, v.Cluster)
	inputs = slices.Concat(v.configs.inputs, b.before.TemplateInputs(template), v.pool.Inputs)
	if v.Release != noRelease && v.Pool.Text("osImageStream.name") == v.DefaultStream() {
		inputs = inputs.With("os_stream", "")
	}
	return inputs, template.Outside
}

const tryCanary = "try the edit on a canary; then take it out of the second dump, and if the canary rolled, set platform_config in --change"

// templateDoubts lists the edits whose effect on the machine template turns on more than the dumps show.
func templateDoubts(v pair[view]) (doubts []Doubt) {
	old, updated := v.before, v.after
	if hypershift.PinsBootImage(old.Pool) && !hypershift.PinsBootImage(updated.Pool) && updated.Pool.Text("platform.azure.image.imageID") == "" {
		doubts = append(doubts, Doubt{
			Inputs: []string{"boot_image"}, Supply: tryCanary,
			Why: "the pool no longer pins its boot image, and the release's own may be the same",
		})
	}
	if was, is := old.Pool.Text("osImageStream.name"), updated.Pool.Text("osImageStream.name"); was == "" && is != "" {
		if updated.Release == noRelease || cmp.Or(old.pool.Status.Stream, is) != is {
			doubts = append(doubts, Doubt{
				Inputs: []string{"os_stream"}, Supply: tryCanary,
				Why: "osImageStream is newly named, and the dumps do not show whether it is the release's default and gives the same boot image",
			})
		}
	}
	oldPatches, _ := hypershift.Patches(old.Pool, old.Cluster) // a bad one is a halt
	patches, _ := hypershift.Patches(updated.Pool, updated.Cluster)
	if !slices.Equal(oldPatches, patches) || hypershift.PatchesCover(patches, old.Pool, updated.Pool) {
		doubts = append(doubts, Doubt{
			Decisive: true, Supply: tryCanary,
			Why: "the edit bears on a kubevirt-vm-jsonpatch annotation, which may change the virtual machine, leave it as it is, or fail to apply",
		})
	}
	return doubts
}

// recordEdits adds an object's edits to a pool's account, each with the first of its inputs that the scenario changes.
func (b *builder) recordEdits(name string, o dump.Object, edits []hypershift.Edit, changed document.Values) {
	for _, e := range edits {
		edit := Edit{Object: o.String(), Field: e.Field}
		if !b.before.Redacted() {
			edit.From, edit.To = e.From, e.To
		}
		causes := slices.DeleteFunc(slices.Clone(e.Inputs), func(input string) bool {
			return !slices.ContainsFunc(changed, func(v spec.Value) bool { return v.Name == input })
		})
		if len(causes) == 0 {
			causes = []string{""}
			if slices.Contains(e.Inputs, api.InputRelease) || slices.Contains(e.Inputs, api.InputCPOImage) { // these move without being set
				causes = e.Inputs
			}
		}
		edit.Cause = causes[0]
		b.Account(name).Edits = append(b.Account(name).Edits, edit)
	}
}

// contentEdits lists the ConfigMaps and Secrets that a pool uses and whose contents differ, without the contents.
func (b *builder) contentEdits(c *dump.Cluster, p *dump.Pool) (edits []Edit) {
	id := func(name string) dump.ID { return dump.ID{Namespace: p.Namespace, Name: name} }
	for i, name := range slices.Concat(p.Config, p.Tuning) {
		old, updated := b.before.ConfigMaps[id(name)], b.after.ConfigMaps[id(name)]
		if old == nil || updated == nil || old.Data == updated.Data {
			continue
		}
		edit := Edit{Cause: "config", Object: "ConfigMap " + id(name).String(), Field: "data.config"}
		switch {
		case i >= len(p.Config):
			edit.Cause, edit.Field = api.InputTuningConfig, "data.tuning"
		case slices.Equal(old.Config.Manifests, updated.Config.Manifests):
			continue
		case slices.Equal(withoutKubelet(old), withoutKubelet(updated)):
			edit.Cause = api.InputKubeletConfig
		}
		edits = append(edits, edit)
	}
	if old, updated := b.before.Secrets[id(c.SSHKey)].SSHKey, b.after.Secrets[id(c.SSHKey)].SSHKey; old != "" && updated != "" && old != updated {
		edits = append(edits, Edit{Cause: api.InputSSHKey, Object: "Secret " + id(c.SSHKey).String(), Field: "data.id_rsa.pub"})
	}
	return edits
}

func withoutKubelet(cm *dump.ConfigMap) []hypershift.Manifest {
	return slices.DeleteFunc(slices.Clone(cm.Config.Manifests), func(m hypershift.Manifest) bool { return m.Kind == "KubeletConfig" })
}
