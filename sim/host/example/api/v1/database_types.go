package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Database asks for one server Pod, and for a ConfigMap that tells its clients where it is.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   DatabaseSpec   `json:"spec"`
	Status DatabaseStatus `json:"status,omitzero"`
}

// DatabaseSpec is what the user wants.
type DatabaseSpec struct {
	// Version is the server's version. The webhook refuses to lower it.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	Version int32 `json:"version,omitempty"`

	// ClientNamespace is where the ConfigMap goes. The webhook refuses to change it.
	// +kubebuilder:validation:MinLength=1
	ClientNamespace string `json:"clientNamespace"`
}

// DatabaseStatus is what the operator has done.
type DatabaseStatus struct {
	// ObservedGeneration is the last generation that the Pod was brought up to.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// DatabaseList is a list of Databases.
// +kubebuilder:object:root=true
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Database `json:"items"`
}
