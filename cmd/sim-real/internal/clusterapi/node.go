package clusterapi

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/model/engine"
)

// setNode plays a kubelet, which registers its Node and then reports whether it is Ready.
func (r *run) setNode(ctx context.Context, c *cluster, name string, state engine.Node) error {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: readiness(state), LastTransitionTime: metav1.Now()}
	node := &corev1.Node{}
	if err := r.user.Get(ctx, client.ObjectKey{Name: name}, node); apierrors.IsNotFound(err) {
		return r.registerNode(ctx, c, name, ready)
	} else if err != nil {
		return err
	}
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if node.Status.Conditions[i].Status == ready.Status {
		return nil
	}
	patch := client.MergeFrom(node.DeepCopy())
	node.Status.Conditions[i] = ready
	return client.IgnoreNotFound(r.user.Status().Patch(ctx, node, patch))
}

func readiness(state engine.Node) corev1.ConditionStatus {
	switch {
	case state.Unreachable:
		return corev1.ConditionUnknown
	case state.Ready:
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// registerNode also gives the Node a pod, for a drain to wait on.
func (r *run) registerNode(ctx context.Context, c *cluster, name string, ready corev1.NodeCondition) error {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: c.id}},
		Spec:       corev1.NodeSpec{ProviderID: providerIDPrefix + name},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}},
	}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions,
			corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()})
	}
	if err := r.user.Create(ctx, node); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.user.Create(ctx, &corev1.Pod{
		ObjectMeta: c.meta(name),
		Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "workload", Image: "workload"}}},
	}))
}
