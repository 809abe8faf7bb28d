package apiserver

import (
	"math"
	"net/http"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

var scaleKind = autoscalingv1.SchemeGroupVersion.WithKind("Scale")

func splitPath(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

func (s *Server) scale(c *call) (Response, error) {
	if c.applies() {
		return Response{}, unsupported("server-side apply to the scale subresource")
	}
	o, err := s.find(c)
	if c.Verb != Get {
		o, err = s.update(c, func(live jsonmap.Map) (jsonmap.Map, error) { return s.rescale(c, live) })
	}
	if err != nil {
		return Response{}, err
	}
	if o, err = s.view(o, c.version); err != nil {
		return Response{}, err
	}
	content, err := c.scaleOf(o.Object)
	return Response{Code: http.StatusOK, Body: jsonmap.Encode(content)}, err
}

func (s *Server) rescale(c *call, live jsonmap.Map) (jsonmap.Map, error) {
	current, err := c.scaleOf(live)
	if err != nil {
		return nil, err
	}
	var wanted jsonmap.Map
	if c.Verb == Patch {
		wanted, err = c.patched(current)
	} else {
		wanted, err = c.decodeBody()
	}
	if err != nil {
		return nil, err
	}
	if wanted, err = s.admitScale(c, wanted, current); err != nil {
		return nil, err
	}
	var scale autoscalingv1.Scale
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(wanted, &scale); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	content := deepCopy(live)
	jsonmap.Set(content, int64(scale.Spec.Replicas), splitPath(c.scalePaths.SpecReplicasPath)...)
	if scale.ResourceVersion != "" {
		access(content).SetResourceVersion(scale.ResourceVersion)
	}
	return s.accept(c, content, live)
}

func (v *version) scaleOf(content jsonmap.Map) (jsonmap.Map, error) {
	o := access(content)
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: o.GetName(), Namespace: o.GetNamespace(), UID: o.GetUID(),
		ResourceVersion: o.GetResourceVersion(), CreationTimestamp: o.GetCreationTimestamp(),
	}}
	scale.SetGroupVersionKind(scaleKind)
	scale.Spec.Replicas = int32(jsonmap.At[int64](content, splitPath(v.scalePaths.SpecReplicasPath)...))
	scale.Status.Replicas = int32(jsonmap.At[int64](content, splitPath(v.scalePaths.StatusReplicasPath)...))
	if path := v.scalePaths.LabelSelectorPath; path != nil {
		scale.Status.Selector = jsonmap.At[string](content, splitPath(*path)...)
	} else if selector := jsonmap.At[jsonmap.Map](content, "spec", "selector"); selector != nil && !v.custom() {
		if v.kind.Group == "" {
			selector = jsonmap.Map{"matchLabels": selector}
		}
		var typed metav1.LabelSelector
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed); err != nil {
			return nil, err
		}
		scale.Status.Selector = metav1.FormatLabelSelector(&typed)
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(scale)
}

func (v *version) validateScale(content jsonmap.Map) field.ErrorList {
	if v.scalePaths == nil {
		return nil
	}
	var errs field.ErrorList
	for _, path := range []string{v.scalePaths.SpecReplicasPath, v.scalePaths.StatusReplicasPath} {
		if replicas := jsonmap.At[int64](content, splitPath(path)...); replicas < 0 || replicas > math.MaxInt32 {
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, "should be a non-negative 32-bit integer"))
		}
	}
	return errs
}
