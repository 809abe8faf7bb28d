package clusterapi

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// A providerKind is a kind that Cluster API knows only by its contract with providers.
// No controller stands behind ours: the model says when an instance starts and stops.
type providerKind struct{ group, kind string }

const providerVersion = "v1"

var (
	infraMachine         = providerKind{"infrastructure.cluster.x-k8s.io", "SimMachine"}
	infraMachineTemplate = providerKind{"infrastructure.cluster.x-k8s.io", "SimMachineTemplate"}
	// One preflight check applies only to templates of kubeadm's kind, so ours have its name.
	bootstrapConfig         = providerKind{"bootstrap.cluster.x-k8s.io", "KubeadmConfig"}
	bootstrapConfigTemplate = providerKind{"bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate"}
	controlPlane            = providerKind{"controlplane.cluster.x-k8s.io", "SimControlPlane"}
)

const (
	// instanceFinalizer keeps an InfraMachine for as long as it may have an instance.
	instanceFinalizer = "infrastructure.cluster.x-k8s.io/instance"
	providerIDPrefix  = "sim://"
)

// providerObject is the content of any of the provider's kinds, with the fields of the contract that we use.
type providerObject struct {
	Metadata providerMetadata `json:"metadata,omitzero"`
	Spec     providerSpec     `json:"spec,omitzero"`
	Status   providerStatus   `json:"status,omitzero"`
}

type providerMetadata struct {
	// Finalizers is left out if it is nil. An empty list removes them.
	Finalizers []string `json:"finalizers,omitzero"`
}

type providerSpec struct {
	Template   *providerObject `json:"template,omitempty"`
	Content    string          `json:"content,omitempty"` // stands for all that a template would say
	ProviderID string          `json:"providerID,omitempty"`
	Version    string          `json:"version,omitempty"`
}

type providerStatus struct {
	Initialization              initialization `json:"initialization,omitzero"`
	DataSecretName              string         `json:"dataSecretName,omitempty"`
	FailureReason               string         `json:"failureReason,omitempty"`
	Version                     string         `json:"version,omitempty"`
	ExternalManagedControlPlane bool           `json:"externalManagedControlPlane,omitempty"`
}

type initialization struct {
	Provisioned       bool `json:"provisioned,omitempty"`
	DataSecretCreated bool `json:"dataSecretCreated,omitempty"`
}

// named returns an object of the kind that has nothing but its name.
func (k providerKind) named(namespace, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(schema.GroupVersionKind{Group: k.group, Version: providerVersion, Kind: k.kind})
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

func (k providerKind) reference(name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: k.group, Kind: k.kind, Name: name}
}

func providerCRDs() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		infraMachine.crd(), infraMachineTemplate.crd(), bootstrapConfig.crd(), bootstrapConfigTemplate.crd(), controlPlane.crd(),
	}
}

// crd has no status subresource, so one write can set both spec and status.
func (k providerKind) crd() *apiextensionsv1.CustomResourceDefinition {
	root := jsonSchema{Type: "object", Properties: map[string]jsonSchema{"spec": anyObject, "status": anyObject}}
	crd := newCRD(schema.GroupVersionKind{Group: k.group, Version: providerVersion, Kind: k.kind}, root)
	crd.Labels = map[string]string{clusterv1.GroupVersion.String(): providerVersion} // the contract that it keeps
	return crd
}
