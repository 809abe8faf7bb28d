package clusterapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
)

// cluster adds one cluster to the scenario, with its pools and their changes.
func (b *builder) cluster(k key, members []*update) {
	was, is := b.before.objects[k], b.after.objects[k]
	pools := b.readable(k, members)
	if refusal := b.clusterRefusal(was, is, pools); refusal != "" {
		b.note(dump.Warning, is, "would be refused: %s", refusal)
		refuseEntries(pools, refusal)
		is = was
	} else if was != nil && is != nil && was != is {
		b.findGaps(was, is)
	}
	if was == nil && hasTopology(is) && slices.ContainsFunc(pools, func(u *update) bool { return !u.created }) {
		b.gap(b.show(is).String()+" is not in the first dump, so the edits of its topology do not show", "add clusters to both dumps")
	}
	for _, u := range pools {
		u.compare()
	}
	pools = slices.DeleteFunc(pools, func(u *update) bool { return u.created && u.account().Refused != "" })
	if was == nil && len(pools) == 0 {
		return
	}

	out := document.Cluster{Name: b.clusterName(k), Manager: spec.ClusterAPI, Platform: platformOf(pools), Release: document.DefaultKubernetes}
	out.Labels = b.Labels(b.redactor, b.showKey(k), was.labels(), is.labels())
	if len(pools) > 0 {
		out.Release, _ = pools[0].releases(out.Release)
	}
	if hasTopology(is) {
		b.sequence(&out, b.after.topology(is), pools)
	} else if is != nil {
		b.preflight(&out, is, pools)
	}
	for _, u := range pools {
		u.write(&out)
	}
	b.Document.Clusters = append(b.Document.Clusters, out)
}

// readable names the pools, and returns those that can be in the scenario.
func (b *builder) readable(cluster key, members []*update) (pools []*update) {
	taken := map[string]bool{}
	for _, u := range members {
		name := u.before.name
		if document.CheckName(cluster.name, true) != nil || document.CheckName(name, true) != nil || taken[name] {
			b.note(dump.Warning, u.after.source, "left out a pool whose name or clusterName is missing, not valid or used twice")
			b.gap(b.show(u.after.source).String()+" has a pool whose name or clusterName is missing, not valid or used twice", "correct the object")
			continue
		}
		taken[name], u.name = true, b.clusterName(cluster)+"/"+b.redactor.Alias("pool", name)
		if u.read() {
			pools = append(pools, u)
		}
	}
	return pools
}

// refuseEntries leaves a topology's pools as they were.
func refuseEntries(pools []*update, why string) {
	for _, u := range pools {
		if u.before.entry != nil || u.created && !standsAlone(u.before.source) {
			u.refuse(why)
		}
	}
}

func platformOf(pools []*update) api.Platform {
	for _, u := range pools {
		provider := strings.ToLower(strings.TrimSuffix(u.before.template(infrastructure).kind, infrastructure.suffix))
		if platform := api.Platform(provider); slices.Contains(document.Platforms(), platform) {
			return platform
		}
	}
	return "other"
}

// sequence lets the model's topology controller pass a new version from pool to pool. That needs a start at which all
// pools are the topology's and run one version. Otherwise each pool gets its version directly.
func (b *builder) sequence(out *document.Cluster, t *topology, pools []*update) {
	kept := slices.DeleteFunc(slices.Clone(pools), func(u *update) bool { return u.created || u.deleted })
	target, uniform := out.Release, !slices.ContainsFunc(pools, func(u *update) bool { return u.before.entry == nil })
	for i, u := range kept {
		from, to := u.releases(out.Release)
		if i == 0 {
			out.Release, target = from, to
		}
		uniform = uniform && from == out.Release && to == target && u.account().Halted == "" && u.account().Refused == ""
		uniform = uniform && (from == to || !u.hasVersion(t))
	}
	if skips := target.Minor > out.Release.Minor+1; skips {
		b.doubtChain(t, kept)
		uniform = false
	}
	if !uniform || target.Compare(out.Release) < 0 || len(kept) < len(pools) && target != out.Release {
		b.withoutSequence(t, kept)
		return
	}
	out.Topology = true
	if n := min(concurrencyOf(t.cluster), spec.MaxCount); n > 1 {
		out.UpgradeConcurrency = n
	}
	for _, u := range pools {
		// The second dump's annotations arrive together with its version.
		deferred, holds := u.after.fields.has(pathDefer), u.after.fields.has(pathHold)
		u.from.DeferUpgrade, u.from.HoldUpgradeSequence = deferred, holds
		u.to.DeferUpgrade, u.to.HoldUpgradeSequence = deferred, holds
	}
	if target != out.Release {
		change := document.Change{}
		change.Clusters, change.ControlPlane = out.Name, target
		b.Document.Changes = append(b.Document.Changes, change)
	}
}

// hasVersion reports whether the topology has already given the pool's MachineDeployment its version.
func (u *update) hasVersion(t *topology) bool {
	return u.before.deployment != nil && withV(u.before.deployment.text(pathVersion)) == t.version()
}

// doubtChain tells of an upgrade over several minor versions.
func (b *builder) doubtChain(t *topology, pools []*update) {
	if t.class != nil {
		b.note(dump.Assumed, t.cluster, "an upgrade over several minor versions replaces each machine once")
		return
	}
	for _, u := range pools {
		u.doubt(forecast.Doubt{
			Decisive: true, Why: "the version skips a minor, which is refused unless the ClusterClass lists kubernetesVersions",
			Supply: "add the ClusterClass to the dumps",
		})
	}
}

// withoutSequence holds back the pools that computeMachineDeploymentVersion would never reach.
func (b *builder) withoutSequence(t *topology, pools []*update) {
	turns := concurrencyOf(t.cluster)
	for _, u := range pools {
		if _, upgrades := u.moved[api.InputRelease]; !upgrades || u.after.entry == nil {
			continue
		}
		// A MachineDeployment that has its version goes on, whatever the annotations say.
		switch begun := u.hasVersion(t); {
		case !begun && u.after.entry.deferred:
			u.holdBack()
		case !begun && turns < 1:
			u.account().Halted, u.account().Condition = "its upgrade waits for an earlier pool, which is paused or OnDelete", "TopologyReconciled=False"
		case u.to.Replicas > 0 && (u.to.Paused || u.to.Upgrade == api.OnDelete) && !isTrue(t.cluster.text(pathPaused)):
			turns--
		default:
			b.note(dump.Assumed, t.cluster, "the pools of this topology upgrade at once in the scenario, although they take turns")
		}
	}
}

// holdBack leaves a deferred or held pool as it is. While it awaits its version it gets no other edit either.
func (u *update) holdBack() {
	if u.after.fields.has(pathDefer) {
		u.remark("%s", forecast.DeferredNote)
	} else {
		u.remark("%s", forecast.HeldNote)
	}
	u.keep()
	clear(u.moved)
	u.account().Halted = ""
	u.Doubts = slices.DeleteFunc(u.Doubts, func(d forecast.Doubt) bool { return d.Pool == u.name && !d.Decisive })
}

// preflight gives a cluster its control plane's version, and the checks that all of its changing pools must pass.
// If none changes, a change that the user adds may reach any of them.
func (b *builder) preflight(out *document.Cluster, cluster *object, pools []*update) {
	k := key{cluster.text("spec.controlPlaneRef.kind"), cluster.namespace, cluster.text("spec.controlPlaneRef.name")}
	changing := slices.DeleteFunc(slices.Clone(pools), func(u *update) bool { return !u.rolls() && !u.created })
	controlPlane := b.after.objects[k]
	if controlPlane == nil || releaseOf(controlPlane.Text) == noRelease {
		if k.name != "" && len(changing) > 0 {
			b.note(dump.Assumed, cluster, "a control plane that is not in the dumps has a version that lets its pools pass the preflight checks")
		}
		return
	}
	if old := b.before.objects[k]; old != nil && old.Text != controlPlane.Text {
		b.note(dump.Assumed, cluster, "the scenario starts once the control plane has its new version, which pools wait for")
	}
	levels := []spec.Preflight{spec.PreflightOff, spec.PreflightOn, spec.PreflightKubeadm}
	out.Release, out.Preflight = releaseOf(controlPlane.Text), spec.PreflightKubeadm
	checked := changing
	if len(changing) == 0 {
		checked = pools
	}
	for _, u := range checked {
		out.Preflight = levels[min(slices.Index(levels, out.Preflight), slices.Index(levels, u.after.preflight()))]
	}
	for _, u := range changing {
		if _, to := u.releases(out.Release); u.after.preflight() != out.Preflight && to.Minor != out.Release.Minor {
			u.doubt(forecast.Doubt{
				Decisive: true, Why: "its minor version is not the control plane's, and it has preflight checks that another pool of its cluster skips",
				Supply: "plan its edit by itself",
			})
		}
	}
}

// preflight follows runPreflightChecks.
func (p *pool) preflight() spec.Preflight {
	skipped := p.fields.text(pathAnnotations + "machineset." + group + "/skip-preflight-checks")
	kubeadm := p.template(bootstrap).kind == "KubeadmConfigTemplate" && !strings.Contains(skipped, "KubeadmVersionSkew")
	switch {
	case strings.Contains(skipped, "All") || releaseOf(p.fields.text(pathVersion)) == noRelease:
		return spec.PreflightOff
	case kubeadm:
		return spec.PreflightKubeadm
	case strings.Contains(skipped, "KubernetesVersionSkew"):
		return spec.PreflightOff
	}
	return spec.PreflightOn
}

// write adds the pool to its cluster, and its change to the scenario.
func (u *update) write(cluster *document.Cluster) {
	if !u.rolls() && !u.after.stopped() { // spec.paused holds back a new MachineSet, and nothing else
		u.from.Paused, u.to.Paused = false, false
	}
	_, name, _ := strings.Cut(u.name, "/")
	out := document.Pool{Name: name, PoolEdit: document.Difference(spec.ClusterAPI.DefaultPool(""), u.from)}
	out.Replicas = new(u.from.Replicas)
	const own = "metadata.labels"
	out.Labels = u.Labels(u.redactor, u.show(u.before.source), u.before.labelsAt(own), u.after.labelsAt(own))
	change := document.Change{}
	change.Pools, change.Edit = u.name, u.settingsEdit()
	out.Inputs, change.Set = u.inputs()
	from, to := u.releases(cluster.Release)
	if !cluster.Topology && from != cluster.Release {
		out.Release = from
	}
	if !cluster.Topology && to != from {
		change.Release = to
	}
	_, restart := u.moved[causeRestart]
	change.Restart = restart && change.Set == nil && from == to

	if u.created {
		create := document.Change{Create: &out}
		create.Clusters = cluster.Name
		u.Document.Changes = append(u.Document.Changes, create)
		return
	}
	cluster.Pools, u.Nodes[u.name] = append(cluster.Pools, out), u.before.node()
	switch edited := change.Set != nil || change.Release != noRelease || change.Restart || change.Edit != (spec.PoolEdit{}); {
	case u.deleted:
		u.note(dump.Warning, u.before.source, "the pool %s is gone or going, so the scenario deletes it", name)
		u.Document.Changes = append(u.Document.Changes, document.Change{Change: spec.Change{Selector: change.Selector, Delete: true}})
	case edited && u.account().Halted == "":
		u.Document.Changes = append(u.Document.Changes, change)
	}
	if u.after.stopped() && u.account().Halted == "" { // spec.paused does not set it
		u.account().Condition = "Paused=True"
	}
}

// settingsEdit returns the edit that turns the first dump's settings into the second's.
func (u *update) settingsEdit() spec.PoolEdit {
	edit := document.Difference(u.from, u.to)
	if edit.UnreadyTimeout != nil {
		edit.UnreadyTimeout = new(cmp.Or(u.to.UnreadyTimeout, 5*time.Minute)) // a change cannot say "the default"
	}
	switch {
	case u.to.Autoscale.Enabled() && u.to.Autoscale.Clamp(u.from.Replicas) == u.to.Replicas:
		edit.Replicas = nil
	case u.to.Autoscale.Enabled() || u.from.Autoscale.Enabled(): // giving replicas turns autoscaling off
		edit.Replicas, edit.Autoscale = new(u.to.Replicas), nil
	}
	return edit
}
