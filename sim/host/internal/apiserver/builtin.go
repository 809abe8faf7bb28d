package apiserver

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

// The built-in resources that have behaviour of their own.
var (
	configMaps  = schema.GroupResource{Resource: "configmaps"}
	coreEvents  = schema.GroupResource{Resource: "events"}
	namespaces  = schema.GroupResource{Resource: "namespaces"}
	nodes       = schema.GroupResource{Resource: "nodes"}
	pods        = schema.GroupResource{Resource: "pods"}
	secrets     = schema.GroupResource{Resource: "secrets"}
	deployments = schema.GroupResource{Group: "apps", Resource: "deployments"}
	budgets     = schema.GroupResource{Group: "policy", Resource: "poddisruptionbudgets"}
	definitions = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}

	mutatingConfigurations   = schema.GroupResource{Group: admissionGroup, Resource: "mutatingwebhookconfigurations"}
	validatingConfigurations = schema.GroupResource{Group: admissionGroup, Resource: "validatingwebhookconfigurations"}
)

const admissionGroup = "admissionregistration.k8s.io"

// What the Go types of the built-in kinds do not tell.
var (
	clusterScoped = strings.Fields(`CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
		CustomResourceDefinition DeviceClass FlowSchema IPAddress IngressClass MutatingWebhookConfiguration Namespace Node
		PersistentVolume PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass
		ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment
		VolumeAttributesClass`)
	withGeneration = strings.Fields(`CronJob CustomResourceDefinition DaemonSet Deployment DeviceClass EndpointSlice
		FlowSchema Ingress IngressClass Job MutatingWebhookConfiguration NetworkPolicy Pod PodDisruptionBudget PodTemplate
		PriorityClass PriorityLevelConfiguration ReplicaSet ReplicationController ResourceSlice StatefulSet
		ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`)
	scalable             = strings.Fields(`Deployment ReplicaSet ReplicationController StatefulSet`)
	createdByUpdate      = strings.Fields(`ClusterRole ClusterRoleBinding Endpoints Event Lease LimitRange Role RoleBinding Service`)
	needsResourceVersion = strings.Fields(`CSIDriver CSINode CustomResourceDefinition Lease MutatingWebhookConfiguration
		PodDisruptionBudget RuntimeClass ValidatingWebhookConfiguration VolumeAttachment`)
	withFreeNames = strings.Fields(`CertificateSigningRequest ClusterRole ClusterRoleBinding Event IPAddress
		PodDisruptionBudget Role RoleBinding`)

	selectableFields = map[string]string{
		"pods": `spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork
			status.phase status.podIP status.nominatedNodeName`,
		"events": `involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid involvedObject.apiVersion
			involvedObject.resourceVersion involvedObject.fieldPath reason reportingComponent source type`,
		"events.events.k8s.io": `regarding.kind regarding.namespace regarding.name regarding.uid regarding.apiVersion
			regarding.resourceVersion regarding.fieldPath reason reportingController type`,
		"nodes": "spec.unschedulable", "namespaces": "status.phase", "secrets": "type", "services": "spec.clusterIP spec.type",
		"replicationcontrollers": "status.replicas", "replicasets.apps": "status.replicas", "jobs.batch": "status.successful",
		"certificatesigningrequests.certificates.k8s.io": "spec.signerName",
	}
	// irregularFields are the selectable fields that are not at their own path, or not "" when absent.
	irregularFields = map[schema.GroupResource]map[string]struct{ path, absent string }{
		pods:                               {"spec.hostNetwork": {absent: "false"}},
		nodes:                              {"spec.unschedulable": {absent: "false"}},
		coreEvents:                         {"source": {path: "source.component"}},
		{Group: "batch", Resource: "jobs"}: {"status.successful": {path: "status.succeeded", absent: "0"}},
	}
)

// is reports whether a version is of one of some built-in kinds.
func (v *version) is(kinds []string) bool { return !v.custom() && slices.Contains(kinds, v.kind.Kind) }

// builtinScheme is our own, since programs add their kinds to client-go's.
var builtinScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	return scheme
})

// builtinResources are the stable kinds that can be stored and listed, each in one version.
var builtinResources = sync.OnceValue(func() []*resource {
	var resources []*resource
	scheme := builtinScheme()
	for kind, goType := range scheme.AllKnownTypes() {
		stable := "v1"
		if kind.Group == "autoscaling" {
			stable = "v2"
		}
		_, hasMetadata := goType.FieldByName("ObjectMeta")
		listed := scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if kind.Version == stable && hasMetadata && listed && kind.Kind != "ComponentStatus" {
			resources = append(resources, builtinResource(kind, goType))
		}
	}
	return resources
})

func builtinResource(kind schema.GroupVersionKind, goType reflect.Type) *resource {
	plural, singular := meta.UnsafeGuessKindToResource(kind)
	r := &resource{
		name: plural.GroupResource(), singular: singular.Resource, listKind: kind.Kind + "List",
		namespaced: !slices.Contains(clusterScoped, kind.Kind),
	}
	v := &version{
		resource: r, kind: kind, apiVersion: kind.GroupVersion().String(), served: true,
		selectable: strings.Fields(selectableFields[r.name.String()]),
		rules:      newBuiltinRules(r.name, kind, goType),
	}
	_, v.hasStatus = goType.FieldByName("Status")
	if v.is(scalable) {
		v.scalePaths = &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"}
	}
	r.versions, r.storage = []*version{v}, v
	return r
}
