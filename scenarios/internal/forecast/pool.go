package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
)

// A clusterEdit is what the second dump does to a HostedCluster.
type clusterEdit struct {
	fields  []hypershift.Edit
	set     document.Values
	refused string
	mayRoll bool
}

// pool adds a pool to its cluster, with its rollout under way and its edits.
func (b *builder) pool(cluster *document.Cluster, c pair[dump.Cluster], p pair[dump.Pool], inherited clusterEdit) {
	first := p.either()
	name := cluster.Name + "/" + first.Name
	created, gone := p.before == nil, p.after == nil
	p = pair[dump.Pool]{first, cmp.Or(p.after, first)}
	var edit document.Change
	if b.compared() && !created && !gone {
		fields := hypershift.Edits(first.Kind, p.before.Stored, p.after.Stored)
		contents := b.contentEdits(c.after, p.after)
		defer func() { // once the inputs that change are known
			b.recordEdits(name, first.Object, fields, edit.Set)
			b.recordEdits(name, c.before.Object, inherited.fields, slices.Concat(inherited.set, edit.Set))
			b.Account(name).Edits = append(b.Account(name).Edits, contents...)
		}()
		refused := b.refusal(p.after.Object, p.before.Stored, p.after.Stored)
		b.Account(name).Refused = cmp.Or(refused, inherited.refused)
		if refused != "" {
			p.after = first
		}
	}
	views := b.views(c, p)
	halted := !gone && b.halts(name, views, created)
	switch {
	case halted && created:
		return
	case halted:
		p.after, views.after = first, views.before
	case p.after.Problem != nil:
		b.leftOut(name, p.after.Object, p.after.Problem)
		p.after = first
		views = b.views(c, p)
	}
	b.checkPlatform(name, cluster, first)
	if c.after.SkipsValidation {
		b.doubt(name, skippedValidation)
	}

	old, updated := settings(c.before, p.before), settings(c.after, p.after)
	old.Paused, updated.Paused = b.pauses(name, c, p)
	if (old.Upgrade == api.InPlace) != (updated.Upgrade == api.InPlace) {
		b.doubt(name, Doubt{Why: "the pool was made anew with another upgradeType", Supply: "give the new pool another name in the second dump"})
		updated.Upgrade, updated.MaxSurge, updated.MaxUnavailable = old.Upgrade, old.MaxSurge, old.MaxUnavailable
	}
	if old.UnreadyTimeout != 0 && updated.UnreadyTimeout == 0 {
		updated.UnreadyTimeout = cluster.Platform.UnreadyTimeout() // a change cannot say "the default"
	}
	running, target, final := b.releases(name, p.before, p.after, cluster.Release)
	b.checkSkew(name, p.after.Object, final, cmp.Or(b.version(c.after.Image), cluster.Release))
	out := document.Pool{Name: first.Name, PoolEdit: changedSettings(spec.DefaultPool(""), old)}
	out.Replicas = &old.Replicas
	out.Labels = b.Labels(b.before.Redactor(), first.Object, first.Labels, p.after.Labels)
	if until := first.Pause.Until; old.Paused && !until.IsZero() {
		out.Comment = "Paused until " + until.UTC().Format(time.RFC3339) + "."
	}
	edit.Pools, edit.Edit = name, changedSettings(old, updated)
	out.Inputs, edit.Set = differences(b.poolInputs(name, views, created || gone))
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
	cluster.Pools, b.Nodes[name] = append(cluster.Pools, out), first.Node
	if final != target {
		edit.Release = final
	}
	b.halted(name, p)
	b.laterStatus(name, p, &edit, inherited.mayRoll)
	switch {
	case first.Status.Deleting: // and so past editing
	case gone || p.after.Status.Deleting:
		b.note(dump.Warning, first.Object, "is gone or going in the second dump, so the scenario deletes it")
		b.edits = append(b.edits, document.Change{Change: spec.Change{Selector: edit.Selector, Delete: true}})
	case edit.Set != nil || edit.Release != noRelease || edit.Edit != spec.PoolEdit{}:
		b.edits = append(b.edits, edit)
	}
}

func (b *builder) checkPlatform(name string, cluster *document.Cluster, p *dump.Pool) {
	if p.Platform != "" && p.Platform != cluster.Platform {
		b.note(dump.Warning, p.Object, "its platform is %s and its cluster's is %s, which the scenario uses", p.Platform, cluster.Platform)
	}
	if cluster.Platform == "none" {
		b.note(dump.Assumed, p.Object, "pools on platform None get machines like any other, although HyperShift makes none for them")
		b.doubt(name, Doubt{
			Decisive: true, When: rolling,
			Why:    "HyperShift makes no machines on this platform, so nodes change only if whoever made them replaces them",
			Supply: "ask whoever runs the nodes; the figures are for machines that are replaced like any other",
		})
	}
}

// settings adds to a pool's own settings what it inherits.
func settings(c *dump.Cluster, p *dump.Pool) spec.Pool {
	s := p.Settings
	own, inherited := p.HealthCheck, c.HealthCheck
	s.StartupTimeout = *cmp.Or(own.StartupTimeout, inherited.StartupTimeout, &s.StartupTimeout)
	s.UnreadyTimeout = *cmp.Or(own.UnreadyTimeout, inherited.UnreadyTimeout, &s.UnreadyTimeout)
	s.MaxUnhealthy = *cmp.Or(own.MaxUnhealthy, inherited.MaxUnhealthy, &s.MaxUnhealthy)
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
