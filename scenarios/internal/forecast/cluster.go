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
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
)

// A pair is one object in each dump. Either may be nil.
type pair[T any] struct{ before, after *T }

func (p pair[T]) either() *T { return cmp.Or(p.before, p.after) }

func (b *builder) clusters() {
	if b.compared() && len(b.after.Pools) > 0 {
		b.note(dump.Assumed, dump.Object{}, `the API server accepts the edits to HostedClusters and NodePools: only immutable fields were checked, and "oc apply --dry-run=server" checks the rest`)
	}
	members := map[dump.ID][]pair[dump.Pool]{}
	for _, id := range sortedIDs(b.before.Pools, b.after.Pools) {
		p := pair[dump.Pool]{b.before.Pools[id], b.after.Pools[id]}
		if p.before != nil && p.after != nil && p.before.Cluster != p.after.Cluster && p.after.Problem == nil && p.after.Stored.Replaces(p.before.Stored) {
			members[p.after.Cluster] = append(members[p.after.Cluster], pair[dump.Pool]{after: p.after}) // it was made anew
			p.after = nil
		}
		first := p.either()
		name := clusterName(first.Cluster) + "/" + id.Name
		if problem := cmp.Or(first.Problem, b.unsupported(name, p)); problem != nil {
			b.leftOut(name, first.Object, problem)
		} else {
			members[first.Cluster] = append(members[first.Cluster], p)
		}
	}
	for _, id := range sortedIDs(b.before.Clusters, b.after.Clusters) {
		if !b.tooOld(id) {
			members[id] = slices.Clip(members[id])
		}
	}
	for _, id := range sortedIDs(members) {
		b.cluster(id, members[id])
	}
}

func (b *builder) cluster(id dump.ID, pools []pair[dump.Pool]) {
	c, doubts := b.clusterPair(id, pools)
	var inherited clusterEdit
	if b.before.Clusters[id] != nil && b.after.Clusters[id] != nil && b.compared() {
		inherited.fields = hypershift.Edits(c.before.Kind, c.before.Stored, c.after.Stored)
		if inherited.refused = b.refusal(c.after.Object, c.before.Stored, c.after.Stored); inherited.refused != "" {
			c.after = c.before
		}
	}
	out := document.Cluster{Name: clusterName(id), Platform: c.before.Platform}
	out.Labels = b.Labels(b.before.Redactor(), c.before.Object, c.before.Labels, c.after.Labels)
	selector := spec.Selector{Clusters: out.Name}
	target := b.controlPlane(&out, c.before, pools)
	pending := document.Change{Change: spec.Change{Selector: selector, ControlPlane: target}}
	pending.Comment = "Under way in the dump."
	edit := document.Change{Change: spec.Change{Selector: selector}}
	if imageKey(c.after.Image) != imageKey(c.before.Image) {
		if edit.ControlPlane = b.version(c.after.Image); edit.ControlPlane == noRelease {
			edit.ControlPlane = nextPatch(target)
			b.note(dump.Warning, c.after.Object, "its new release image shows no version, so the scenario has the next patch; --release gives it")
		}
		if edit.ControlPlane == target {
			edit.ControlPlane = noRelease
		}
	}
	from, to, more := b.clusterInputs(c)
	out.Inputs, edit.Set = differences(from, to)
	doubts = slices.Concat(doubts, more, otherFields(c.before.Object, c.before.Other, c.after.Other))

	// A change needs a pool to select, and must come before those of the pools.
	if slices.ContainsFunc(pools, func(p pair[dump.Pool]) bool { return p.before != nil }) {
		if target != out.Release {
			b.pending = append(b.pending, pending)
		}
		if edit.Set != nil || edit.ControlPlane != noRelease {
			b.edits = append(b.edits, edit)
		}
	} else {
		out.Release = cmp.Or(edit.ControlPlane, target)
		out.Inputs, _ = differences(to, to)
	}
	inherited.set, inherited.mayRoll = edit.Set, mayRoll(&edit) || edit.ControlPlane != noRelease && c.after.Route.Proxied
	for _, p := range pools {
		b.pool(&out, c, p, inherited)
		b.doubt(out.Name+"/"+p.either().Name, doubts...)
	}
	b.Document.Clusters = append(b.Document.Clusters, out)
}

// clusterPair fills in for a HostedCluster that a dump lacks.
func (b *builder) clusterPair(id dump.ID, pools []pair[dump.Pool]) (c pair[dump.Cluster], doubts []Doubt) {
	c = pair[dump.Cluster]{b.before.Clusters[id], b.after.Clusters[id]}
	kept := slices.ContainsFunc(pools, func(p pair[dump.Pool]) bool { return p.before != nil && p.after != nil })
	if b.compared() && kept && (c.before == nil || c.after == nil) {
		doubts = append(doubts, Doubt{
			Why:    fmt.Sprintf("HostedCluster %s is not in both dumps, so its edits do not show", id),
			Supply: "add hostedclusters to both",
		})
	}
	if c.either() == nil {
		c.before = &dump.Cluster{Object: dump.Object{ID: id, Kind: "HostedCluster"}}
		b.note(dump.Warning, c.before.Object, "is not in the dump; its platform and release are taken from its pools")
	}
	filled := *c.either()
	for _, p := range pools {
		filled.Platform = cmp.Or(filled.Platform, p.either().Platform)
	}
	if filled.Platform == "" {
		filled.Platform = api.AWS
		b.note(dump.Assumed, filled.Object, "a cluster that names no platform is on AWS")
	}
	return pair[dump.Cluster]{&filled, cmp.Or(c.after, &filled)}, doubts
}

// controlPlane sets the release that a cluster runs, and returns the one that it aims for.
func (b *builder) controlPlane(out *document.Cluster, c *dump.Cluster, pools []pair[dump.Pool]) api.Release {
	target := cmp.Or(b.version(c.Image), c.Completed)
	if target == noRelease {
		for _, p := range pools {
			if release := cmp.Or(b.version(p.either().Image), p.either().Status.Running); release.Compare(target) > 0 {
				target = release
			}
		}
		target = cmp.Or(target, document.DefaultRelease)
		b.note(dump.Assumed, c.Object, "a cluster whose image shows no version runs its newest pool's, or else %s", document.DefaultRelease)
	}
	out.Release = cmp.Or(c.Completed, target)
	return target
}

// clusterInputs adds the contents of what a cluster refers to, where both dumps have it.
func (b *builder) clusterInputs(c pair[dump.Cluster]) (from, to document.Values, doubts []Doubt) {
	from, to = c.before.Inputs, c.after.Inputs
	add := func(input, old, updated string) { from, to = from.With(input, old), to.With(input, updated) }
	id := func(name string) dump.ID { return dump.ID{Namespace: c.before.Namespace, Name: name} }

	if old, updated := from.Get(api.InputCPOImage), to.Get(api.InputCPOImage); old != updated && c.before.OperatorImage == c.after.OperatorImage {
		add(api.InputCPOImage, cmp.Or(old, updated), cmp.Or(old, updated)) // it is pinned to the image that it had, or let go there
	}
	if c.before.Stored.Text("platform.aws.region") != c.after.Stored.Text("platform.aws.region") { // the no-proxy list names the region
		to = to.With(api.InputMachineNetwork, b.after.DigestText(to.Get(api.InputMachineNetwork), "another region"))
	}

	oldKey, newKey := b.before.Secrets[id(c.before.SSHKey)].SSHKey, b.after.Secrets[id(c.after.SSHKey)].SSHKey
	if oldKey == "" || newKey == "" {
		oldKey, newKey = manifest.DigestText(c.before.SSHKey), manifest.DigestText(c.after.SSHKey)
		switch {
		case !b.compared() || oldKey == "" || newKey == "":
		case oldKey == newKey:
			b.note(dump.Assumed, c.before.Object, "an SSH key whose Secret is not in both dumps has not changed")
		default:
			doubts = append(doubts, Doubt{
				Inputs: []string{api.InputSSHKey}, Why: "sshKey names another Secret, which may hold the same key; the figures are for a new key",
				Supply: "add each dump's Secret to it; only a digest is kept",
			})
		}
	}
	add(api.InputSSHKey, oldKey, newKey)
	if old, updated := b.before.Secrets[id(c.before.PullSecret)].Data, b.after.Secrets[id(c.after.PullSecret)].Data; old != "" && updated != "" {
		add(api.InputPullSecretContent, old, updated)
	}
	if old, updated := b.before.ConfigMaps[id(c.before.TrustBundle)], b.after.ConfigMaps[id(c.after.TrustBundle)]; old != nil && updated != nil {
		b.used[id(c.before.TrustBundle)] = true
		add(api.InputTrustBundleContent, old.Data, updated.Data)
	}

	return from, to, slices.Concat(doubts, b.referenceDoubts(c), b.routeDoubts(c))
}

// referenceDoubts covers a pull secret or trust bundle that the second dump should have and lacks.
// Without it the controller halts. A dump that has no such objects at all shows nothing either way.
func (b *builder) referenceDoubts(c pair[dump.Cluster]) (doubts []Doubt) {
	check := func(kind, was, is string, dumped bool, has func(*dump.Dump, dump.ID) bool) {
		id := dump.ID{Namespace: c.before.Namespace, Name: is}
		if dumped && is != "" && !has(b.after, id) && (is != was || has(b.before, id)) {
			doubts = append(doubts, Doubt{
				Decisive: true,
				Why:      fmt.Sprintf("the second dump lacks %s %s, without which HyperShift halts the cluster's pools", kind, id),
				Supply:   "add it to the second dump; only a digest is kept",
			})
		}
	}
	check("Secret", c.before.PullSecret, c.after.PullSecret, len(b.after.Secrets) > 0, func(d *dump.Dump, id dump.ID) bool {
		_, has := d.Secrets[id]
		return has
	})
	if id := (dump.ID{Namespace: c.before.Namespace, Name: c.after.SSHKey}); b.after.Secrets[id].Data != "" && b.after.Secrets[id].SSHKey == "" &&
		(c.before.SSHKey != c.after.SSHKey || b.before.Secrets[id] != b.after.Secrets[id]) {
		doubts = append(doubts, Doubt{
			Inputs: []string{api.InputSSHKey}, Why: fmt.Sprintf(`Secret %s has no key "id_rsa.pub", which the HostedCluster's controller needs`, id),
			Supply: "put the SSH key under that name",
		})
	}
	check("ConfigMap", c.before.TrustBundle, c.after.TrustBundle, len(b.after.Secrets)+len(b.after.ConfigMaps) > 0,
		func(d *dump.Dump, id dump.ID) bool { return d.ConfigMaps[id] != nil })
	return doubts
}

// routeDoubts matter once a change reaches the API server proxy on the nodes.
func (b *builder) routeDoubts(c pair[dump.Cluster]) (doubts []Doubt) {
	if c.before.Platform == "azure" && !c.before.Route.IngressShown {
		b.note(dump.Assumed, c.before.Object, "Azure clusters that show no kind of identities use shared ingress only if they are given shared_ingress = true")
		doubts = append(doubts, Doubt{
			When: []string{api.InputHAProxyImage, api.InputSharedIngressAddress}, settledBy: api.InputSharedIngress,
			Why: "the dump does not show whether this Azure cluster uses shared ingress, through which the change would reach it",
			Supply: fmt.Sprintf("in --change, add a [[cluster]] with name = %q and inputs = { shared_ingress = true }, or false",
				clusterName(c.before.ID)),
		})
	}
	if was, is := c.before.OperatorImage, c.after.OperatorImage; c.after.Route.Proxied && c.after.Inputs.Get(api.InputCPOImage) == "" &&
		b.tagged(was) != noRelease && b.tagged(was) == b.tagged(is) && tagOf(was) != tagOf(is) {
		doubts = append(doubts, Doubt{
			Why:    "the control plane moves to another build of its version, whose control-plane operator image, which nodes run behind a proxy, may differ",
			Supply: `compare "oc adm release info --image-for=hypershift" of both releases; if they differ, set cpo_image in --change`,
		})
	}
	if c.after.Route.MayBypass {
		doubts = append(doubts, Doubt{
			When:   []string{api.InputCPOImage, api.InputHAProxyImage, api.InputHAProxyAnnotation, api.InputReleaseHAProxy, api.InputRegistryOverride},
			Inputs: []string{api.InputCPOImage},
			Why:    "the dump does not show the API server's address, and if noProxy covers it, nodes run HAProxy and not the control-plane operator's image",
			Supply: "dump the HostedCluster with its status.controlPlaneEndpoint",
		})
	}
	return doubts
}
