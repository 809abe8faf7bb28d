package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

var evictionKind = policyv1.SchemeGroupVersion.WithKind("Eviction")

// evict deletes a pod if its PodDisruptionBudget's status allows. Nothing here computes that status.
func (s *Server) evict(c *call) (Response, error) {
	request, err := decodeBodyInto[policyv1.Eviction](c)
	if err != nil {
		return Response{}, err
	}
	options := cmp.Or(request.DeleteOptions, &metav1.DeleteOptions{})
	c.dryRun = c.dryRun || len(options.DryRun) > 0
	content, err := c.decodeBody()
	if err != nil {
		return Response{}, err
	}
	if _, err := s.admitSubresource(c, admissionv1.Create, evictionKind, content, nil); err != nil {
		return Response{}, err
	}
	pod, err := s.find(c)
	if err != nil {
		return Response{}, err
	}
	if !pod.deleting() && !podFinished(pod) && podPhase(pod) != corev1.PodPending {
		if err := s.spendBudget(c, pod); err != nil {
			return Response{}, err
		}
	}
	if _, _, err := s.delete(c, options); err != nil {
		return Response{}, err
	}
	return statusResponse(metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}), nil
}

func (s *Server) spendBudget(c *call, pod *object) error {
	stored, budget, err := s.budgetOf(pod)
	if stored == nil {
		return err
	}
	if !podReady(pod) {
		policy := budget.Spec.UnhealthyPodEvictionPolicy
		healthy := budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy && budget.Status.DesiredHealthy > 0
		if healthy || policy != nil && *policy == policyv1.AlwaysAllow {
			return nil
		}
	}
	switch {
	case budget.Status.ObservedGeneration < budget.Generation:
		return refuseEviction(10, "The disruption budget %s is still being processed by the server.", budget.Name)
	case budget.Status.DisruptionsAllowed <= 0:
		return refuseEviction(0, "The disruption budget %s needs %d healthy pods and has %d currently",
			budget.Name, budget.Status.DesiredHealthy, budget.Status.CurrentHealthy)
	case c.dryRun:
		return nil
	}
	content := deepCopy(stored.Object)
	jsonmap.Set(content, int64(budget.Status.DisruptionsAllowed-1), status, "disruptionsAllowed")
	jsonmap.Set(content, metav1.Now().ToUnstructured(), status, "disruptedPods", pod.key.Name)
	write := ownCall(c.Writer, Update, stored)
	write.Subresource = status
	s.commit(write, watch.Modified, stored, content)
	return nil
}

func refuseEviction(retryAfterSeconds int, format string, args ...any) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: fmt.Sprintf(format, args...)}}
	return err
}

// budgetOf returns nil if no budget selects the pod.
func (s *Server) budgetOf(pod *object) (stored *object, budget *policyv1.PodDisruptionBudget, err error) {
	for _, o := range inNamespace(s.table(s.catalog.byName[budgets]).objects, pod.key.Namespace) {
		candidate, err := typedAs[policyv1.PodDisruptionBudget](o)
		if err != nil {
			return nil, nil, err
		}
		selector, err := metav1.LabelSelectorAsSelector(candidate.Spec.Selector)
		if err != nil || !selector.Matches(pod.labels) {
			continue
		}
		if stored != nil {
			return nil, nil, errors.New("this pod has more than one PodDisruptionBudget, which the eviction subresource does not support")
		}
		stored, budget = o, candidate
	}
	return stored, budget, nil
}

func podPhase(pod *object) corev1.PodPhase {
	return corev1.PodPhase(jsonmap.At[string](pod.Object, status, "phase"))
}

func podFinished(pod *object) bool {
	return podPhase(pod) == corev1.PodSucceeded || podPhase(pod) == corev1.PodFailed
}

func podReady(pod *object) bool {
	return slices.ContainsFunc(jsonmap.At[[]any](pod.Object, status, "conditions"), func(item any) bool {
		condition, _ := item.(jsonmap.Map)
		return condition["type"] == string(corev1.PodReady) && condition[status] == string(corev1.ConditionTrue)
	})
}
