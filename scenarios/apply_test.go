package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// folderOf saves files, given as a name and then its content, in a new folder.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600))
	}
	return folder
}

func sized(size string) string { return "platform: {type: AWS, aws: {instanceType: " + size + "}}" }

func objectDump(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", apiVersion, kind, metadata, spec)
}

func poolManifest(metadata, spec string) string {
	return objectDump("hypershift.openshift.io/v1beta1", "NodePool", metadata, spec)
}

func TestPlanOfManifestsToApply(t *testing.T) {
	dump := smallDump("", sized("a")) + poolDump("q", sized("a"))
	bigger := poolManifest("name: p, namespace: ns", sized("b"))
	rolls := []string{"p yes [instance_type] 2", "q no [] 0"}
	for name, c := range map[string]struct {
		files []string
		want  []string
		gap   string
	}{
		"one field":    {[]string{"a.yaml", bigger}, rolls, ""},
		"no namespace": {[]string{"a.yaml", poolManifest("name: p", sized("b"))}, rolls, ""},
		"no change":    {[]string{"a.yaml", poolDump("p", sized("a"))}, []string{"p no [] 0", "q no [] 0"}, ""},
		"new pool":     {[]string{"a.yaml", poolDump("r", sized("a"))}, []string{"p no [] 0", "q no [] 0", "r no [] 0"}, ""},
		"Helm's dry run": {[]string{"a.yaml", "NAME: x\nLAST DEPLOYED: today\nHOOKS:\nMANIFEST:\n---\n# Source: x/none.yaml\n---\n# Source: x/p.yaml\n" +
			bigger + "\nNOTES:\nRun: this: [\nNAME   READY\n"}, rolls, ""},
		"values":        {[]string{"a.yaml", bigger, "values.yaml", "size: b"}, rolls, ""},
		"list of files": {[]string{"a.yaml", bigger, "kustomization.yaml", "resources: [a.yaml]"}, rolls, ""},
		"template":      {[]string{"a.yaml", bigger, "t.yaml", poolDump("q", sized(`"{{ .Values.size }}"`))}, rolls, "t.yaml"},
		"broken":        {[]string{"a.yaml", bigger, "b.yaml", "a: ["}, rolls, "b.yaml"},
		"patch": {[]string{"a.yaml", bigger, "kustomization.yaml", "patches: [{path: q.yaml}]", "q.yaml", poolDump("q", sized("b"))},
			rolls, "kustomization.yaml"},
		"other version": {[]string{"a.yaml", strings.Replace(bigger, "v1beta1", "v1alpha1", 1)}, []string{"p unknown [] 0", "q no [] 0"}, "v1alpha1"},
	} {
		lines, plan := planLines(t, dump, "", "", ImportOptions{Apply: []string{folderOf(t, c.files...)}})
		assert.Equal(t, c.want, lines, name)
		assert.Equal(t, c.gap == "", plan.Known(), name)
		assert.Contains(t, fmt.Sprint(plan.Unknown), c.gap, name)
	}
}

func TestAnAppliedKeyNeedsTheOldOne(t *testing.T) {
	cluster := smallDump("sshKey: {name: k}", "")
	options := ImportOptions{Apply: []string{folderOf(t, "k.yaml", strings.Replace(dataDump("Secret", "k", "id_rsa.pub: new"), "\ndata", "\nstringData", 1))}}
	for secret, want := range map[string]string{
		"": "p unknown [] 0", dataDump("Secret", "k", "id_rsa.pub: bmV3"): "p no [] 0", dataDump("Secret", "k", "id_rsa.pub: b2xk"): "p yes [ssh_key] 2",
	} {
		lines, _ := planLines(t, cluster+secret, "", "", options)
		assert.Equal(t, []string{want}, lines)
	}
}

func TestUnrenderedInputGetsAHint(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a.yaml", "{{- if .Values.on }}\nname: [\n{{- end }}", `a.yaml:1: this is a template; render it first, as with "helm template"`},
		{"a.yaml", "kind: NodePool\nspec:\n  replicas: {{ .Values.n }}", "a.yaml:3: this is a template"},
		{"a.yaml", "kind: NodePool\nspec:\n  image: r:{{ .Values.tag }}\n  a: b: c", "a.yaml:3: this is a template"},
		{"a.yaml", poolDump("p", sized(`"{{ size }}"`)), "this is a template"},
		{"a.yaml", poolDump("p", sized(`"${SIZE}"`)), "envsubst"},
		{"Chart.yaml", "apiVersion: v2\nname: x\nversion: 1.0.0", "helm template"},
		{"kustomization.yaml", "resources: [../base]", "kustomize build"},
		{"a.yaml", "- {op: replace, path: /spec/replicas, value: 3}", "kustomize build"},
		{"a.yaml", poolDump("p", "$patch: delete"), "kustomize build"},
		{"a.yaml", "# nothing\n---\n", "found no object to apply"},
	} {
		_, err := importText(t, smallDump("", ""), "", "", ImportOptions{Apply: []string{filepath.Join(folderOf(t, c.file, c.content), c.file)}})
		assert.ErrorContains(t, err, c.want, c.content)
	}
}

func TestAPoolMayHideInABrokenFile(t *testing.T) {
	whole, broken := smallDump("", "")+poolDump("q", ""), folderOf(t, "a.yaml", smallDump("", ""), "q.yaml", "a: [")
	lines, plan := planLines(t, whole, "", "", ImportOptions{After: []string{broken}})
	assert.Equal(t, []string{"p no [] 0", "q unknown [] 0"}, lines, "it is not taken as deleted")
	assert.False(t, plan.Known())

	fleet, err := Import([]string{broken}, ImportOptions{Redact: true})
	require.NoError(t, err)
	require.Len(t, fleet.Warnings, 1)
	assert.Contains(t, fleet.Warnings[0], "q.yaml:1: left out: not valid YAML")
	assert.NotContains(t, string(fleet.Source), "q.yaml")

	_, err = Import([]string{folderOf(t, "q.yaml", "a: [")}, ImportOptions{})
	assert.ErrorContains(t, err, "q.yaml:1: not valid YAML", "with nothing to plan, the fault is the answer")
}

func TestUnplannedKindsAreNeverSilent(t *testing.T) {
	const infra = "infrastructure.cluster.x-k8s.io/v1beta2"
	controlPlane := objectDump("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "name: k, namespace: ns",
		"machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: used}}}")
	for _, c := range []struct {
		apiVersion, kind, metadata string
		gap                        bool
	}{
		{"cluster.x-k8s.io/v1beta1", "MachinePool", "name: x", true},
		{"cluster.x-k8s.io/v1beta1", "MachineSet", "name: x, ownerReferences: [{kind: Cluster}]", true},
		{"cluster.x-k8s.io/v1beta1", "MachineSet", "name: x, ownerReferences: [{kind: MachineDeployment, name: d}]", false},
		{infra, "AWSManagedMachinePool", "name: x", true},
		{infra, "AWSMachineTemplate", "name: used", true},
		{infra, "AWSMachine", "name: x", false},
		{"controlplane.cluster.x-k8s.io/v1beta1", "RKE2ControlPlane", "name: x", true},
		{"karpenter.sh/v1", "NodePool", "name: x", true},
		{"karpenter.k8s.aws/v1", "EC2NodeClass", "name: x", true},
		{"machineconfiguration.openshift.io/v1", "KubeletConfig", "name: x", true},
		{"machine.openshift.io/v1", "ControlPlaneMachineSet", "name: x", true},
		{"machine.openshift.io/v1beta1", "MachineSet", "name: x", true},
		{"config.openshift.io/v1", "ClusterVersion", "name: x", true},
		{"acme.example/v1", "NodeGroup", "name: x", true},
		{"acme.example/v1", "Widget", "name: x", false},
		{"apps/v1", "Deployment", "name: web", false},
		{"apps/v1", "Deployment", "name: windows-machine-config-operator", true},
	} {
		base := smallDump("", "") + controlPlane
		with := func(spec string) string {
			return base + objectDump(c.apiVersion, c.kind, c.metadata+", namespace: ns", spec)
		}
		for name, dumps := range map[string][2]string{"changes": {with("a: 1"), with("a: 2")}, "appears": {base, with("a: 1")}, "goes": {with("a: 1"), base}} {
			_, plan := planLines(t, dumps[0], dumps[1], "", ImportOptions{})
			assert.Equal(t, c.gap, strings.Contains(fmt.Sprint(plan.Unknown), c.kind), "%s %s", c.kind, name)
			assert.Equal(t, c.kind == "Widget", strings.Contains(fmt.Sprint(plan.Assumed), "roll no nodes"), "%s %s", c.kind, name)
		}
		_, plan := planLines(t, with("a: 1"), with("a: 1")+"status: {a: 2}\n", "", ImportOptions{})
		assert.Empty(t, plan.Unknown, c.kind)
	}
}
