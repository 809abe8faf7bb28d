package forecast

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

var unstatedOperator = Doubt{
	Why: "no dump shows whether a new operator build renders node configs differently",
	Supply: `upgrade a canary, then say in the change what moved, as in set = { manifest_rendering = "v2" } or { haproxy_image = "v2" }, ` +
		"or that nothing did: set = { manifest_rendering = false }, or the value that an earlier change gave it",
}

// OperatorDoubts has a doubt if a new build of the operator comes with no word, at its own time, of what it renders.
func OperatorDoubts(world *spec.World) []Doubt {
	renders := map[string]bool{}
	for _, input := range world.Inputs { // an override is a flag, and says nothing of the build
		renders[input.Name] = input.Scope == spec.OperatorScope && input.Feeds != 0 && input.Name != api.InputRegistryOverride
	}
	stated := map[time.Duration]bool{}
	for _, c := range world.Changes {
		stated[c.At] = stated[c.At] || slices.ContainsFunc(c.Set, func(v spec.Value) bool { return renders[v.Name] })
	}
	if slices.ContainsFunc(world.Changes, func(c spec.Change) bool { return c.Operator != "" && !stated[c.At] }) {
		return []Doubt{unstatedOperator}
	}
	return nil
}

// canonicalImages marks the pools whose HAProxy image upstream takes from the release as it is.
const canonicalImages = "canonical_images"

// shield keeps registry overrides from the pools that upstream's resolveHAProxyImage keeps them from.
func (b *builder) shield() {
	where := &spec.Where{}
	var rows []document.Input
	if slices.ContainsFunc(b.Document.Clusters, func(c document.Cluster) bool { return c.Platform == "azure" }) {
		where.Inputs = append(where.Inputs, spec.Value{Name: api.InputSharedIngress})
	}
	if b.canonical {
		where.Inputs = slices.Insert(where.Inputs, 0, spec.Value{Name: canonicalImages})
		rows = append(rows, document.Input{Name: canonicalImages, Scope: spec.PoolScope, Hashes: []document.Hash{}, MustRoll: new(spec.MustNot)})
	}
	if where.Inputs != nil {
		comment := "A registry override reaches neither canonical images nor that of shared ingress."
		b.Document.InputRows = append(rows, document.Input{Table: document.Table{Comment: comment}, Name: api.InputRegistryOverride, Where: where})
	}
}

// Caveats lists what a variant's changes and inputs assume, beyond the notes of the import.
func Caveats(world *spec.World) (caveats []string) {
	sets := func(c spec.Change, input string) bool {
		return slices.ContainsFunc(c.Set, func(v spec.Value) bool { return v.Name == input })
	}
	if slices.ContainsFunc(world.Changes, func(c spec.Change) bool {
		hostedUpgrade := c.ControlPlane != noRelease && !c.ControlPlane.Kubernetes()
		return c.Operator != "" || c.WMCO != "" || hostedUpgrade || sets(c, api.InputCPOImage)
	}) {
		caveats = append(caveats, "new builds of operators and control planes render node configs as the old ones do, except where a change says otherwise")
	}
	if slices.ContainsFunc(world.Changes, func(c spec.Change) bool { return sets(c, api.InputRegistryOverride) }) {
		caveats = append(caveats, "the registry override matches the HAProxy image of each release, and passes by only those pools that have "+
			"canonical-data-plane-images in the dump; HyperShift also gives that to a pool once it is created or changes version")
	}
	if slices.ContainsFunc(world.Clusters, func(c spec.Cluster) bool { return c.Platform != "azure" && c.Inputs.Get(api.InputSharedIngress) != "" }) {
		caveats = append(caveats, "clusters that are given shared_ingress use it, although HyperShift has it only on Azure")
	}
	if world.Start.IsZero() && slices.ContainsFunc(world.Changes, func(c spec.Change) bool { return c.Window != nil }) {
		caveats = append(caveats, "the plan applies on a Monday at 00:00 UTC, since the dumps have no timestamp; --now says when")
	}
	return caveats
}
