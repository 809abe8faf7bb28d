package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// pool adds a pool to its cluster, with its rollout under way and its edits.
func (b *builder) pool(cluster *document.Cluster, c pair[dump.Cluster], p pair[dump.Pool], clusterEdited bool) {
	first := p.either()
	name := cluster.Name + "/" + first.Name
	created, gone := p.before == nil, p.after == nil
	if !gone && p.after.Problem != nil {
		b.leftOut(name, p.after.Object, p.after.Problem)
		p.after = first
	}
	p = pair[dump.Pool]{first, cmp.Or(p.after, first)}
	b.checkPlatform(cluster, first)
	if c.after.SkipsValidation {
		b.doubt(name, skippedValidation)
	}

	old, updated := b.settings(b.before, c.before, p.before), b.settings(b.after, c.after, p.after)
	if (old.Upgrade == api.InPlace) != (updated.Upgrade == api.InPlace) {
		b.doubt(name, Doubt{Why: "upgradeType differs, which the API server refuses", Supply: "give the new pool another name in the second dump"})
		updated.Upgrade, updated.MaxSurge, updated.MaxUnavailable = old.Upgrade, old.MaxSurge, old.MaxUnavailable
	}
	if old.UnreadyTimeout != 0 && updated.UnreadyTimeout == 0 {
		updated.UnreadyTimeout = cluster.Platform.UnreadyTimeout() // a change cannot say "the default"
	}
	running, target, final := b.releases(name, p.before, p.after, cluster.Release)
	out := document.Pool{Name: first.Name, PoolEdit: changedSettings(spec.DefaultPool(""), old)}
	out.Replicas = &old.Replicas
	if until := first.Pause.Until; old.Paused && !until.IsZero() {
		out.Comment = "Paused until " + until.UTC().Format(time.RFC3339) + "."
	}
	var edit document.Change
	edit.Pools, edit.Edit = name, changedSettings(old, updated)
	out.Inputs, edit.Set = differences(b.poolInputs(name, p, created || gone))
	if first.CanonicalImages() {
		out.Inputs, b.canonical = out.Inputs.With(canonicalImages, "true"), true
	}

	if created {
		out.Release = target
		out.Paused = changedSettings(spec.Pool{}, updated).Paused
		create := document.Change{Create: &out}
		create.Clusters = cluster.Name
		b.edits = append(b.edits, create)
		return
	}
	if running != cluster.Release {
		out.Release = running
	}
	b.underway(name, &out, first, running, target)
	cluster.Pools = append(cluster.Pools, out)
	if final != target {
		edit.Release = final
	}
	b.halted(name, p)
	b.laterStatus(name, p, &edit, clusterEdited)
	switch {
	case first.Status.Deleting: // and so past editing
	case gone || p.after.Status.Deleting:
		b.note(dump.Warning, first.Object, "is gone or going in the second dump, so the scenario deletes it")
		b.edits = append(b.edits, document.Change{Change: spec.Change{Selector: edit.Selector, Delete: true}})
	case edit.Set != nil || edit.Release != noRelease || edit.Edit != spec.PoolEdit{}:
		b.edits = append(b.edits, edit)
	}
}

func (b *builder) checkPlatform(cluster *document.Cluster, p *dump.Pool) {
	if p.Platform != "" && p.Platform != cluster.Platform {
		b.note(dump.Warning, p.Object, "its platform is %s and its cluster's is %s, which the scenario uses", p.Platform, cluster.Platform)
	}
	if cluster.Platform == "none" {
		b.note(dump.Assumed, p.Object, "pools on platform None get machines like any other, although HyperShift makes none for them")
	}
}

// settings adds to a pool's own settings what it inherits, and whether it is paused when the dump is taken.
func (b *builder) settings(d *dump.Dump, c *dump.Cluster, p *dump.Pool) spec.Pool {
	s, now := p.Settings, b.before.Newest
	own, inherited := p.HealthCheck, c.HealthCheck
	s.StartupTimeout = *cmp.Or(own.StartupTimeout, inherited.StartupTimeout, &s.StartupTimeout)
	s.UnreadyTimeout = *cmp.Or(own.UnreadyTimeout, inherited.UnreadyTimeout, &s.UnreadyTimeout)
	s.MaxUnhealthy = *cmp.Or(own.MaxUnhealthy, inherited.MaxUnhealthy, &s.MaxUnhealthy)
	if d.Newest.After(now) {
		now = d.Newest
	}
	switch {
	case p.Pause.Holds(now):
		s.Paused = true
		if !p.Pause.Until.IsZero() {
			b.note(dump.Assumed, p.Object, "a pause that ends after the dump's newest timestamp lasts throughout; a change with paused = false ends it")
		}
	case c.Pause.Holds(now):
		s.Paused = true
		b.note(dump.Assumed, c.Object, "the pools of a paused HostedCluster are paused, since its machines are")
	case !p.Pause.Until.IsZero():
		b.note(dump.Ignored, p.Object, "a pausedUntil that has passed")
	}
	return s
}

// changedSettings returns the edit that turns one pool into another.
func changedSettings(from, to spec.Pool) spec.PoolEdit {
	edit := document.Difference(from, to)
	switch {
	case to.Autoscale.Enabled(): // its size is the autoscaler's doing, and no edit
		edit.Replicas = nil
	case from.Autoscale.Enabled(): // giving replicas is what turns autoscaling off
		edit.Replicas, edit.Autoscale = new(to.Replicas), nil
	}
	return edit
}

// poolInputs returns a pool's inputs in each dump. Nothing is in doubt about a pool that only one has.
func (b *builder) poolInputs(name string, p pair[dump.Pool], single bool) (from, to document.Values) {
	old, updated := b.configs(p.before, b.before, b.after), b.configs(p.after, b.after, b.before)
	from, to = slices.Concat(old.inputs, p.before.Inputs), slices.Concat(updated.inputs, p.after.Inputs)
	if single {
		return from, from
	}
	missing := slices.Concat(old.missing, updated.missing)
	slices.Sort(missing)
	missing = slices.Compact(missing)
	switch {
	case len(missing) > 0 && b.compared():
		b.doubt(name, Doubt{
			Inputs: configDoubts(p, old, updated),
			Why:    fmt.Sprintf("a dump lacks the contents of ConfigMap %s, which the pool refers to", strings.Join(missing, ", ")),
			Supply: fmt.Sprintf(`add "oc get configmaps -n %s -o yaml" to both dumps`, p.before.Namespace),
		})
	case len(missing) > 0:
		b.note(dump.Assumed, p.before.Object, "ConfigMaps that are not in the dump exist, and hold no KubeletConfig")
	case old.layout != updated.layout && slices.Equal(old.inputs[:3], updated.inputs[:3]):
		b.doubt(name, Doubt{
			Why:    "only the layout of a config differs, which HyperShift may or may not hash",
			Supply: "try the edit on a canary; if that rolls, set config in --change",
		})
	}
	if was, is := from.Get("os_stream"), to.Get("os_stream"); (was == "") != (is == "") {
		b.doubt(name, Doubt{
			Inputs: []string{"os_stream"}, Why: "osImageStream is named in one dump only, and may be the release's default",
			Supply: "if it is the default, leave it out of both dumps",
		})
	}
	b.doubt(name, otherFields(p.before.Object, p.before.Other, p.after.Other)...)
	return from, to
}

// configDoubts names the inputs whose change is a guess.
func configDoubts(p pair[dump.Pool], old, updated configs) []string {
	sameNames := slices.Equal(old.missing, updated.missing)
	if sameNames && len(old.missing) < len(p.before.Config)+len(p.before.Tuning) {
		return nil // whatever differs is in the ConfigMaps that both dumps have
	}
	return []string{"config", api.InputKubeletConfig, api.InputTuningConfig}
}

// configs describes the ConfigMaps of one pool.
type configs struct {
	inputs  document.Values // config, kubelet_config, tuning_config, kubelet_config_name
	layout  string
	missing []string
}

// configs reads a pool's references in its own dump. One that is not there is
// taken from the other dump, or else stands for itself by its name.
func (b *builder) configs(p *dump.Pool, own, other *dump.Dump) (out configs) {
	var config, kubelet, kubeletNames, tuning, layouts []string
	for i, name := range slices.Concat(p.Config, p.Tuning) {
		id := dump.ID{Namespace: p.Namespace, Name: name}
		b.used[id] = true
		if own.ConfigMaps[id] == nil {
			out.missing = append(out.missing, name)
		}
		standIn := &dump.ConfigMap{Manifests: []dump.Manifest{{Digest: "name " + name}}}
		for _, m := range cmp.Or(own.ConfigMaps[id], other.ConfigMaps[id], standIn).Manifests {
			switch {
			case i >= len(p.Config): // the tuning operator reads it, so layout cannot matter
				tuning = append(tuning, m.Digest)
				continue
			case m.Kubelet:
				kubelet, kubeletNames = append(kubelet, m.Digest), append(kubeletNames, name)
			default:
				config = append(config, m.Digest)
			}
			layouts = append(layouts, m.Layout)
		}
	}
	// HyperShift sorts manifests, so their order and their ConfigMaps' names move no hash.
	digest := func(parts []string) string { return manifest.DigestText(slices.Sorted(slices.Values(parts))...) }
	slices.Sort(out.missing)
	out.layout, out.inputs = digest(layouts), document.Values{
		{Name: "config", Value: digest(config)}, {Name: api.InputKubeletConfig, Value: digest(kubelet)},
		{Name: api.InputTuningConfig, Value: digest(tuning)}, {Name: api.InputKubeletConfigName, Value: digest(kubeletNames)},
	}
	return out
}
