package apply

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// show writes a value in flow style.
func show(n *tree.Node) string {
	if n == nil || n.Kind == tree.String {
		return manifest.TextOf(n)
	}
	var items []string
	for _, item := range n.Items {
		items = append(items, strings.TrimPrefix(item.Name+": ", ": ")+show(item))
	}
	if n.Kind == tree.Array {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// applied returns the second dump, and whether any of it is unknown.
func applied(t *testing.T, dump, manifests string) (objects []*tree.Node, unknown bool) {
	set := New(func(n *tree.Node) { objects = append(objects, n) })
	require.NoError(t, manifest.ReadWithNulls("manifests", []byte(manifests), set.Add))
	require.NoError(t, manifest.Read("dump", []byte(dump), set.Over))
	set.Finish()
	return objects, slices.ContainsFunc(set.Remarks, func(r Remark) bool { return r.Supply != "" })
}

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

func pool(metadata, spec string) string {
	return object("hypershift.openshift.io/v1beta1", "NodePool", metadata, "spec: "+spec)
}

func withLast(last string) string {
	return fmt.Sprintf("name: p, namespace: ns, annotations: {%s: %q, theirs: x}", lastAppliedKey, last)
}

func TestThreeWayMerge(t *testing.T) {
	const live = "{a: 1, b: {c: 2, d: 3}, list: [x, y]}"
	for _, c := range []struct{ last, wanted, want string }{
		{"{}", "{a: 5}", "{a: 5, b: {c: 2, d: 3}, list: [x, y]}"},
		{"{a: 1, b: {c: 2}}", "{b: {}}", "{b: {d: 3}, list: [x, y]}"},
		{"{b: {c: 2}}", "{a: 1}", "{a: 1, list: [x, y]}"},
		{"{}", "{a: null, b: {d: null}, e: {f: null}}", "{b: {c: 2}, e: {}, list: [x, y]}"},
		{"{}", "{list: [{k: v, n: null}], aa: 0}", "{a: 1, aa: 0, b: {c: 2, d: 3}, list: [{k: v}]}"},
		{"{}", "{list: []}", "{a: 1, b: {c: 2, d: 3}, list: []}"},
	} {
		got, unknown := applied(t, pool(withLast("spec: "+c.last), live), pool("name: p, namespace: ns", c.wanted))
		assert.Equal(t, c.want, show(got[0].Get("spec")), c)
		assert.False(t, unknown)
	}
}

func TestOthersAnnotationsStay(t *testing.T) {
	metadata := strings.Replace(withLast("metadata: {namespace: ns, annotations: {mine: y}}"), "theirs", "mine: y, theirs", 1)
	got, _ := applied(t, pool(metadata, "{}"), pool("name: p", "{}"))
	assert.Equal(t, []string{"ns", "", "x"},
		[]string{namespaceOf(got[0]), manifest.Text(got[0], "metadata.annotations.mine"), manifest.Text(got[0], "metadata.annotations.theirs")})
}

func TestOutputOfADryRun(t *testing.T) {
	live := pool("name: p, namespace: ns, uid: u, generation: 3", "{a: 1, b: 2}\nstatus: {s: live}")
	output := func(spec string) string {
		return pool("name: p, namespace: ns, uid: u, generation: 4, managedFields: [{manager: m}]", spec+"\nstatus: {s: other}")
	}
	got, unknown := applied(t, live, output("{a: 2, b: 2}"))
	assert.Equal(t, "{generation: 4, name: p, namespace: ns, uid: u}", show(got[0].Get("metadata")))
	assert.Equal(t, "{a: 2, b: 2}{s: live}", show(got[0].Get("spec"))+show(got[0].Get("status")))
	assert.False(t, unknown)

	_, unknown = applied(t, live, output("{a: 1}"))
	assert.True(t, unknown, "the server has removed a field that the merge keeps")
}

func TestStringDataIsStoredAsData(t *testing.T) {
	got, _ := applied(t, object("v1", "Secret", "name: s", "data: {a: b2xk, b: b2xk}"), object("v1", "Secret", "name: s", "stringData: {a: new}"))
	assert.Equal(t, "{a: bmV3, b: b2xk}", show(got[0].Get("data"))+show(got[0].Get("stringData")))
}

func TestNamespaceIsInferred(t *testing.T) {
	at := func(namespace, name string) string { return pool("name: "+name+", namespace: "+namespace, "{v: old}") }
	dump := at("a", "p") + at("b", "p") + at("b", "q")
	for names, want := range map[string][]string{"q": {"b/q"}, "p q": {"b/p", "b/q"}, "q new": {"b/q", "b/new"}, "p": nil, "new": nil} {
		var manifests string
		for name := range strings.FieldsSeq(names) {
			manifests += pool("name: "+name, "{v: new}")
		}
		objects, unknown := applied(t, dump, manifests)
		var changed []string
		for _, n := range objects {
			if manifest.Text(n, "spec.v") == "new" {
				changed = append(changed, namespaceOf(n)+"/"+manifest.Text(n, "metadata.name"))
			}
		}
		assert.Equal(t, want, changed, names)
		assert.Equal(t, want == nil, unknown, names)
	}
}

func TestManifestInAnotherVersion(t *testing.T) {
	const (
		older = "{strategy: {rollingUpdate: {maxSurge: %d}}, template: {spec: {infrastructureRef: {apiVersion: g/v1beta1, name: %s}, nodeDrainTimeout: 600s}}}"
		newer = "{rollout: {strategy: {rollingUpdate: {maxSurge: %d}}}, template: {spec: {deletion: {nodeDrainTimeoutSeconds: 600}, infrastructureRef: {apiGroup: g, name: %s}}}}"
	)
	specs := map[string]string{v1beta1: older, v1beta2: newer}
	for from, to := range map[string]string{v1beta1: v1beta2, v1beta2: v1beta1} {
		got, unknown := applied(t, object(from, "MachineDeployment", "name: d", "spec: "+fmt.Sprintf(specs[from], 1, "a")),
			object(to, "MachineDeployment", "name: d", "spec: "+fmt.Sprintf(specs[to], 2, "b")))
		assert.Equal(t, from+fmt.Sprintf(specs[from], 2, "b"), show(got[0].Get("apiVersion"))+show(got[0].Get("spec")))
		assert.False(t, unknown)
	}

	template := func(version, metadata, args string) string {
		return object("bootstrap.cluster.x-k8s.io/"+version, "KubeadmConfigTemplate", metadata, "spec: {args: "+args+"}")
	}
	wanted := template("v1beta1", "name: p, namespace: ns", "{a: b}")
	_, unknown := applied(t, template("v1beta2", "name: p, namespace: ns", "[{name: a, value: b}]"), wanted)
	assert.True(t, unknown)
	got, unknown := applied(t, template("v1beta2", withLast(wanted), "[{name: a, value: b}]"), wanted)
	assert.False(t, unknown, "it is what was last applied")
	assert.Equal(t, "{args: [{name: a, value: b}]}", show(got[0].Get("spec")))
}
