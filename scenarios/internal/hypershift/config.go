package hypershift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Manifest is one document of a ConfigMap in config or tuningConfig.
type Manifest struct {
	Kind string
	// Hashed is equal for two manifests exactly if HyperShift hashes the same text for them.
	Hashed string
	Runc   bool // it makes runc the container runtime
}

// A goField is a field of the Go type into which a manifest is decoded. Any other field is lost.
type goField struct {
	path string
	kind tree.Kind // empty for any
	// pointer is true if an empty value is encoded otherwise than an absent one.
	pointer bool
}

const quantityKind tree.Kind = "a quantity"

var objectMeta = []goField{
	{"metadata.name", tree.String, false}, {"metadata.generateName", tree.String, false}, {"metadata.namespace", tree.String, false},
	{"metadata.labels", tree.Table, false}, {"metadata.annotations", tree.Table, false},
	{"metadata.uid", tree.String, false}, {"metadata.resourceVersion", tree.String, false}, {"metadata.generation", tree.Integer, false},
	{"metadata.creationTimestamp", tree.String, false}, {"metadata.finalizers", tree.Array, false},
	{"metadata.ownerReferences", tree.Array, false}, {"metadata.managedFields", tree.Array, false},
}

const runtime = "spec.containerRuntimeConfig"

// configKinds follows defaultAndValidateConfigManifest. A kind with no fields is hashed as it
// is written. The others are encoded anew, with a pool selector or role label of HyperShift's own.
var configKinds = map[string][]goField{
	"machineconfiguration.openshift.io/v1 MachineConfig": {
		{"spec.config", "", true}, {"spec.osImageURL", tree.String, false}, {"spec.baseOSExtensionsContainerImage", tree.String, false},
		{"spec.kernelArguments", tree.Array, true}, {"spec.extensions", tree.Array, true},
		{"spec.fips", tree.Bool, false}, {"spec.kernelType", tree.String, false},
	},
	"machineconfiguration.openshift.io/v1 KubeletConfig": {
		{"spec.autoSizingReserved", tree.Bool, true}, {"spec.logLevel", tree.Integer, true},
		{"spec.kubeletConfig", "", true}, {"spec.tlsSecurityProfile", tree.Table, true}, {"status", tree.Table, false},
	},
	"machineconfiguration.openshift.io/v1 ContainerRuntimeConfig": {
		{runtime + ".pidsLimit", tree.Integer, true}, {runtime + ".logLevel", tree.String, false},
		{runtime + ".logSizeMax", quantityKind, true}, {runtime + ".overlaySize", quantityKind, true},
		{runtime + ".defaultRuntime", tree.String, false}, {runtime + ".additionalLayerStores", tree.Array, false},
		{runtime + ".additionalImageStores", tree.Array, false}, {runtime + ".additionalArtifactStores", tree.Array, false},
		{"status", tree.Table, false},
	},
	"operator.openshift.io/v1alpha1 ImageContentSourcePolicy": nil,
	"config.openshift.io/v1 ImageDigestMirrorSet":             nil,
	"config.openshift.io/v1 ClusterImagePolicy":               nil,
	"config.openshift.io/v1alpha1 ClusterImagePolicy":         nil, // NormalizeV1Alpha1ClusterImagePolicy
}

const (
	poolSelectorType = `machineConfigPoolSelector: {matchLabels: {each: string}, matchExpressions: [{key: string, operator: string, values: [string]}]}`
	mirrorsType      = `[{source: string, mirrors: [string]}]`
)

// unlistedTypes gives, by kind, the parts of a spec that must decode although configKinds does not list them.
var unlistedTypes = map[string]*tree.Node{
	"KubeletConfig":            goType(poolSelectorType),
	"ContainerRuntimeConfig":   goType(poolSelectorType),
	"ImageContentSourcePolicy": goType("repositoryDigestMirrors: " + mirrorsType),
	"ImageDigestMirrorSet":     goType("imageDigestMirrors: " + mirrorsType),
	"ClusterImagePolicy":       goType("{scopes: [string], policy: {rootOfTrust: {policyType: string}, signedIdentity: {matchPolicy: string}}}"),
}

func typeOf(n *tree.Node) string { return stringAt(n, "apiVersion") + " " + stringAt(n, "kind") }

// ReadConfig follows ConfigGenerator.parse, for the value of a ConfigMap's key "config".
func ReadConfig(text string) ([]Manifest, error) {
	parts, err := documents(text)
	if err != nil {
		return nil, err
	}
	var all []Manifest
	var d decoder
	for _, part := range parts {
		n, err := d.decode(part)
		if err != nil {
			return nil, err
		}
		fields, supported := configKinds[typeOf(n)]
		if !supported {
			return nil, errors.New("has a document whose kind or apiVersion is missing, or is not one that spec.config takes")
		}
		m := Manifest{Kind: stringAt(n, "kind"), Runc: stringAt(n, runtime+".defaultRuntime") == "runc"}
		if outline := unlistedTypes[m.Kind]; outline != nil {
			if err := d.fits(n.Get("spec"), outline, "spec"); err != nil {
				return nil, err
			}
		}
		if m.Kind == "MachineConfig" {
			manifest.At(n, "metadata.labels").Remove("machineconfiguration.openshift.io/role")
		}
		if m.Hashed, err = encode(n, slices.Concat(objectMeta, fields)); err != nil {
			return nil, err
		}
		if fields == nil {
			m.Hashed = strings.Replace(part, "config.openshift.io/v1alpha1", "config.openshift.io/v1", 1)
		}
		all = append(all, m)
	}
	return all, nil
}

// encode writes what is left of a manifest once it has been decoded into some fields.
func encode(n *tree.Node, fields []goField) (string, error) {
	var out strings.Builder
	out.WriteString(typeOf(n))
	for _, path := range []string{"metadata", "spec", runtime} {
		if parent := manifest.At(n, path); parent != nil && parent.Kind != tree.Table && parent.Kind != null {
			return "", fmt.Errorf("has a %s that is not a table", path)
		}
	}
	for _, f := range fields {
		value := manifest.At(n, f.path)
		switch {
		case value == nil || value.Kind == null:
			continue
		case f.kind == quantityKind:
			written := strings.TrimSpace(strings.Trim(value.Text, `"`))
			if !anyQuantity().MatchString(written) {
				return "", fmt.Errorf("has a %s that is no quantity such as 8Gi", f.path)
			}
			value = scalar(quantity(written))
		case cmp.Or(f.kind, value.Kind) != value.Kind:
			return "", fmt.Errorf("has a %s that is %s, and not %s", f.path, value.Kind, f.kind)
		case slices.Contains(ofStrings, f.path) && slices.ContainsFunc(value.Items, notString):
			return "", fmt.Errorf("has in %s a value that is not a string", f.path)
		}
		if f.pointer || len(value.Items) > 0 || !slices.Contains([]string{"", `""`, "false", "0"}, value.Text) {
			fmt.Fprintf(&out, "\n%s: %s", f.path, render(value))
		}
	}
	return out.String(), nil
}

var ofStrings = []string{"metadata.labels", "metadata.annotations", "spec.kernelArguments", "spec.extensions"}

func notString(n *tree.Node) bool { return n.Kind != tree.String && n.Kind != null }
