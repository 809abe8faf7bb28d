package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func (c *call) deleteOptions() (*metav1.DeleteOptions, error) {
	options, err := decodeBodyInto[metav1.DeleteOptions](c)
	if err != nil {
		return nil, err
	}
	if len(c.Body) == 0 {
		if err := metav1.Convert_url_Values_To_v1_DeleteOptions(&c.Query, options, nil); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	if errs := metavalidation.ValidateDeleteOptions(options); len(errs) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "DeleteOptions"}, "", errs)
	}
	c.dryRun = c.dryRun || len(options.DryRun) > 0
	return options, nil
}

func (s *Server) deleteOne(c *call) (Response, error) {
	options, err := c.deleteOptions()
	if err != nil {
		return Response{}, err
	}
	o, gone, err := s.delete(c, options)
	if err != nil {
		return Response{}, err
	}
	if !gone || c.name == pods {
		return s.respond(c, http.StatusOK, o)
	}
	return statusResponse(metav1.Status{
		Status: metav1.StatusSuccess, Code: http.StatusOK,
		Details: &metav1.StatusDetails{Name: c.Name, Group: c.name.Group, Kind: c.name.Resource, UID: o.GetUID()},
	}), nil
}

func (s *Server) deleteCollection(c *call) (Response, error) {
	options, err := c.deleteOptions()
	if err != nil {
		return Response{}, err
	}
	selector, err := c.parseSelector()
	if err != nil {
		return Response{}, err
	}
	items, err := s.selectAll(c, selector, s.table(c.resource).objects)
	if err != nil {
		return Response{}, err
	}
	metadata := jsonmap.Map{"resourceVersion": fmt.Sprint(s.revision)}
	for _, o := range items {
		c.Name = o.key.Name
		if _, _, err := s.delete(c, options); err != nil && !apierrors.IsNotFound(err) {
			return Response{}, err
		}
	}
	return s.listResponse(c, metadata, items), nil
}

// delete removes an object, or marks it as being deleted if a finalizer or a grace period holds it.
func (s *Server) delete(c *call, options *metav1.DeleteOptions) (o *object, gone bool, err error) {
	stored, err := s.find(c)
	if err != nil {
		return nil, false, err
	}
	if err := s.admitDelete(c, stored, options); err != nil {
		return nil, false, err
	}
	if current, _ := s.find(c); current != stored {
		return s.delete(c, options)
	}
	marked := markDeleted(stored, options)
	gone = c.released(marked)
	switch {
	case c.dryRun:
		return newObject(c.storage, marked), gone, nil
	case gone:
		return s.commit(c, watch.Deleted, stored, shallowCopy(stored.Object)), true, nil
	case unchanged(marked, stored.Object):
		return stored, false, nil
	default:
		return s.commit(c, watch.Modified, stored, marked), false, nil
	}
}

func (s *Server) admitDelete(c *call, stored *object, options *metav1.DeleteOptions) error {
	if c.name == definitions {
		return unsupported("deleting the CRD %s", c.Name)
	}
	if c.name == namespaces && slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, c.Name) {
		return apierrors.NewForbidden(c.name, c.Name, errors.New("this namespace may not be deleted"))
	}
	if p := options.Preconditions; p != nil {
		if p.UID != nil && *p.UID != stored.GetUID() {
			return c.conflict("Precondition failed: UID in precondition: %s, UID in object meta: %s", *p.UID, stored.GetUID())
		}
		if p.ResourceVersion != nil && *p.ResourceVersion != stored.GetResourceVersion() {
			return c.conflict("Precondition failed: ResourceVersion in precondition: %s, ResourceVersion in object meta: %s",
				*p.ResourceVersion, stored.GetResourceVersion())
		}
	}
	if _, err := s.mutate(c, admissionv1.Delete, nil, stored); err != nil {
		return err
	}
	return s.approve(c, admissionv1.Delete, nil, stored)
}

func markDeleted(stored *object, options *metav1.DeleteOptions) jsonmap.Map {
	marked := access(shallowCopy(stored.Object))
	if finalizers := finalizersFor(stored, options); len(finalizers) > 0 {
		marked.SetFinalizers(finalizers)
	} else {
		marked.SetFinalizers(nil)
	}
	grace, start := gracePeriod(stored, options), time.Now()
	if stored.deleting() {
		// A second delete can only shorten the grace period.
		earlier := jsonmap.At[int64](stored.Object, "metadata", "deletionGracePeriodSeconds")
		grace, start = min(grace, earlier), stored.GetDeletionTimestamp().Add(-time.Duration(earlier)*time.Second)
	} else if generation := stored.GetGeneration(); generation > 0 {
		marked.SetGeneration(generation + 1)
	}
	marked.SetDeletionTimestamp(new(metav1.NewTime(start.Add(time.Duration(grace) * time.Second))))
	marked.SetDeletionGracePeriodSeconds(&grace)
	if stored.version.name == namespaces {
		marked.Object[status] = jsonmap.Map{"phase": string(corev1.NamespaceTerminating)}
	}
	return marked.Object
}

// finalizersFor adds the finalizer by which the garbage collector learns the propagation policy.
func finalizersFor(o *object, options *metav1.DeleteOptions) []string {
	var policy metav1.DeletionPropagation
	orphan := options.OrphanDependents //nolint:staticcheck // Old clients still send it.
	switch {
	case options.PropagationPolicy != nil:
		policy = *options.PropagationPolicy
	case orphan != nil && !*orphan:
		policy = metav1.DeletePropagationBackground
	case orphan != nil, o.version.is([]string{"Job", "ReplicationController"}) && !o.deleting():
		policy = metav1.DeletePropagationOrphan
	default:
		return o.GetFinalizers()
	}
	wanted := map[metav1.DeletionPropagation]string{
		metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
		metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
	}[policy]
	finalizers := slices.DeleteFunc(o.GetFinalizers(), func(name string) bool {
		return name != wanted && (name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents)
	})
	if wanted != "" && !o.hasFinalizer(wanted) {
		finalizers = append(finalizers, wanted)
	}
	return finalizers
}

// gracePeriod is in seconds. Only a pod that may be running on a node has one; its kubelet ends it.
func gracePeriod(o *object, options *metav1.DeleteOptions) int64 {
	switch {
	case o.version.name != pods, jsonmap.At[string](o.Object, "spec", "nodeName") == "", podFinished(o):
		return 0
	case options.GracePeriodSeconds == nil:
		return jsonmap.At[int64](o.Object, "spec", "terminationGracePeriodSeconds")
	case *options.GracePeriodSeconds < 0:
		return 1
	default:
		return *options.GracePeriodSeconds
	}
}

// released reports whether an object is being deleted, and nothing holds it any longer.
func (v *version) released(content jsonmap.Map) bool {
	metadata := metadataOf(content)
	return metadata["deletionTimestamp"] != nil &&
		len(jsonmap.At[[]any](metadata, "finalizers")) == 0 &&
		jsonmap.At[int64](metadata, "deletionGracePeriodSeconds") == 0 &&
		(v.name != namespaces || len(jsonmap.At[[]any](content, "spec", "finalizers")) == 0)
}

func withUID(uid types.UID, policy metav1.DeletionPropagation) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: &policy}
}
