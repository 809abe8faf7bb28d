package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// immutableTemplates holds the kinds whose webhooks are known to refuse an edit of spec.template.spec.
var immutableTemplates = []string{
	"AWSMachineTemplate", "AzureMachineTemplate", "DockerMachineTemplate",
	"OpenStackMachineTemplate", "ProxmoxMachineTemplate", "VSphereMachineTemplate",
}

// refusesEdits reports whether a template's provider refuses to turn one version of it into the other.
func refusesEdits(was, is *object) bool {
	const path = "spec.template.spec"
	return slices.Contains(immutableTemplates, is.kind) && !mayBeRespelled(was, is) &&
		manifest.Digest(manifest.At(was.Node, path)) != manifest.Digest(manifest.At(is.Node, path))
}

// mayBeRespelled reports whether two templates may differ only by their provider's conversion or defaults.
func mayBeRespelled(was, is *object) bool {
	if was.kind == is.kind && was.text("apiVersion") != is.text("apiVersion") {
		return true
	}
	stored, written := was.Get("spec"), is.Get("spec")
	return !was.created().IsZero() && is.created().IsZero() && holds(stored, written) && manifest.Digest(stored) != manifest.Digest(written)
}

// holds reports whether whole has every value of part.
func holds(whole, part *tree.Node) bool {
	if whole == nil || part == nil {
		return manifest.Digest(part) == ""
	}
	if part.Kind == tree.Array && len(part.Items) != len(whole.Items) {
		return false
	}
	for i, item := range part.Items {
		if part.Kind == tree.Array && !holds(whole.Items[i], item) || part.Kind == tree.Table && !holds(whole.Get(item.Name), item) {
			return false
		}
	}
	return whole.Text == part.Text
}

// checkTemplate looks at a template that a MachineDeployment refers to, whose content never starts a rollout.
func (u *update) checkTemplate(r role) {
	k := u.after.template(r)
	was, is := u.builder.before.objects[k], u.builder.after.objects[k]
	switch {
	case k.name == "":
	case is == nil:
		u.missingTemplate(r, k)
	case was == nil || manifest.Digest(was.Get("spec")) == manifest.Digest(is.Get("spec")) || mayBeRespelled(was, is):
	case refusesEdits(was, is):
		u.remark("%s is edited in place, which rolls nothing and which its provider refuses", u.show(is))
	default:
		u.remark("%s is edited in place, which reaches only later machines", u.show(is))
	}
}

// missingTemplate judges a new reference to a template that neither dump has. The planner makes no MachineSet without it.
func (u *update) missingTemplate(r role, k key) {
	if k == u.before.template(r) {
		return
	}
	switch missing := u.showKey(k); {
	case u.builder.after.hasTemplates(r) && u.builder.before.objects[u.before.template(r)] != nil && !unfilled(k.name):
		u.account().Halted = fmt.Sprintf("%s is in neither dump, and no MachineSet is made until it exists", missing)
		u.note(dump.Warning, u.after.source, "refers to %s, which is in neither dump; if it exists, add it, and the pool will roll", missing)
	case u.builder.after.hasTemplates(r) || u.builder.before.hasTemplates(r):
		u.doubt(forecast.Doubt{
			Decisive: true, Why: fmt.Sprintf("%s is in neither dump; the pool rolls if it exists, and waits if not", missing),
			Supply: "add it to the second dump",
		})
	default:
		u.note(dump.Assumed, u.after.source, "templates exist, where the dumps hold none")
	}
}

func (e *entry) recipeFor(r role) *recipe {
	return e.recipe(target{"machineDeploymentClass", e.className, e.node, e.path}, e.worker, r.class)
}

// compareCopy follows reconcileReferencedTemplate: a topology's copy of a template gets a new name if its spec would change.
func (u *update) compareCopy(r role) {
	was, is := u.before.entry.recipeFor(r), u.after.entry.recipeFor(r)
	if is.topology.class == nil {
		u.note(dump.Assumed, is.cluster, "a ClusterClass that is not in the dumps is unchanged, has the default limits, and patches no pool by its size or labels")
	}
	if u.copyIsHeldBack(r, is) {
		return
	}
	paths := differing(was.sources, is.sources)
	if len(paths) == 0 {
		return
	}
	version := u.after.entry.version() // for both, since a new version is a cause by itself
	from, fromErr := was.render(version)
	to, toErr := is.render(version)
	const supply = `apply the edit to a canary, and see whether its MachineDeployment gets a new template`
	switch err := cmp.Or(fromErr, toErr); {
	case err != nil:
		u.guess(r.cause, fmt.Sprintf("what its %s is made from differs, and %v", r.suffix, err), supply)
	case manifest.Digest(from) == manifest.Digest(to):
		return
	case mayBeRespelled(was.template, is.template):
		u.guess(r.cause, fmt.Sprintf("%s may differ only by its API version or by defaults", u.show(is.template)),
			`give as the second dump what "kubectl apply --dry-run=server -o yaml" prints`)
	case slices.ContainsFunc(paths, func(p string) bool { return mayBeEqual(was.sources.text(p), is.sources.text(p)) && r == infrastructure }):
		u.guess(r.cause, fmt.Sprintf("its %s differs in an unfilled variable", r.suffix), `fill the variables, as "clusterctl generate" does`)
	default:
		u.moved[r.cause] = true
	}
	for _, path := range paths {
		if r == bootstrap {
			u.secretEdit(r.cause, was.sources[path], is.sources[path])
		} else {
			u.edit(r.cause, was.sources[path], is.sources[path])
		}
	}
}

// copyIsHeldBack tells of a class from which the topology cannot make its new copy.
func (u *update) copyIsHeldBack(r role, is *recipe) bool {
	k, old := u.after.template(r), u.before.template(r)
	if k.name == "" || is.template != nil || old.name == "" || u.builder.before.objects[old] == nil {
		return false
	}
	u.missingTemplate(r, k)
	return u.account().Halted != ""
}

var plainValue = lazy.Regexp(`^[\w.-]{1,64}$`)

// input returns the value that stands for a cause in the scenario. An instance type that the dump does not show
// must still tell one template from another, so it is "unknown:TEMPLATE", or else "unknown#DIGEST".
func (u *update) input(cause string, p *pool, f fields) string {
	if cause == api.InputFailureDomain {
		return u.redactor.Alias("value", manifest.DigestText(f.text(pathFailureDomain)))
	}
	r := bootstrap
	if cause == infrastructure.cause {
		r = infrastructure
	}
	k := key{f.text(r.ref + ".kind"), p.cluster.namespace, f.text(r.ref + ".name")}
	var content *tree.Node
	if p.entry != nil {
		k = p.template(r)
	}
	switch template := p.dump.objects[k]; {
	case r == bootstrap:
	case p.entry != nil:
		content, _ = p.entry.recipeFor(r).render(p.entry.version()) // without it, a digest will do
	case template != nil:
		content = template.Get("spec")
	}
	// The instance type is kept as it is, for the count of spare machines.
	for _, name := range []string{"instanceType", "vmSize", "flavor", "machineType"} {
		if size := manifest.Text(content, "template.spec."+name); plainValue().MatchString(size) && strings.ContainsAny(size, "0123456789.-_") {
			return size
		}
	}
	if r == infrastructure && plainValue().MatchString(k.name) {
		return "unknown:" + u.showKey(k).Name
	}
	digest := u.redactor.Alias("value", manifest.DigestText(cause, k.kind, k.name))
	if r == infrastructure {
		return "unknown#" + digest
	}
	return digest
}
