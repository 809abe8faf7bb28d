package apiserver

import (
	"fmt"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

var patchOptions = schema.GroupKind{Group: "meta.k8s.io", Kind: "PatchOptions"}

func (c *call) applies() bool { return types.PatchType(c.ContentType) == types.ApplyYAMLPatchType }

func (s *Server) patch(c *call) (Response, error) {
	var problem *field.Error
	if c.applies() && c.Query.Get("fieldManager") == "" {
		problem = field.Required(field.NewPath("fieldManager"), "is required for apply patch")
	} else if !c.applies() && c.Query.Has("force") {
		problem = field.Forbidden(field.NewPath("force"), "may not be specified for non-apply patch")
	}
	if problem != nil {
		return Response{}, apierrors.NewInvalid(patchOptions, "", field.ErrorList{problem})
	}
	return s.answerEdit(c, c.applies(), func(live jsonmap.Map) (jsonmap.Map, error) {
		if c.applies() {
			return s.apply(c, live)
		}
		content, err := c.patched(live)
		if err != nil {
			return nil, err
		}
		return s.accept(c, content, live)
	})
}

func (s *Server) apply(c *call, live jsonmap.Map) (jsonmap.Map, error) {
	configuration, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	if configuration["apiVersion"] != c.apiVersion || configuration["kind"] != c.kind.Kind {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid object type: %v, expected %v", access(configuration).GroupVersionKind(), c.kind))
	}
	write, err := s.ownershipOf(c)
	if err != nil {
		return nil, err
	}
	content, err := write.Apply(live, configuration, c.Query.Get("force") == "true")
	if err != nil {
		return nil, err
	}
	return content, c.normalize(content, live)
}

// patched gives a copy of live with a JSON, merge or strategic merge patch applied.
func (c *call) patched(live jsonmap.Map) (jsonmap.Map, error) {
	switch patchType := types.PatchType(c.ContentType); {
	case patchType == types.JSONPatchType:
		return applyJSONPatch(c.Body, jsonmap.Encode(live))
	case patchType == types.MergePatchType:
		patch, err := c.decodeBody()
		if err != nil {
			return nil, err
		}
		content := deepCopy(live)
		jsonmap.Merge(content, patch)
		return content, nil
	case patchType == types.StrategicMergePatchType && !c.custom():
		return c.strategicallyPatched(live)
	case patchType == types.ApplyCBORPatchType:
		return nil, unsupported("bodies of type %s", c.ContentType)
	default:
		message := fmt.Sprintf("%s cannot be patched with %q", c.name, c.ContentType)
		return nil, apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, "patch", c.name, c.Name, message, 0, false)
	}
}

func (c *call) strategicallyPatched(live jsonmap.Map) (jsonmap.Map, error) {
	patch, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	goType, err := builtinScheme().New(access(live).GroupVersionKind())
	if err != nil {
		return nil, err
	}
	content, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(live), patch, goType)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return content, nil
}

func applyJSONPatch(patch, document []byte) (jsonmap.Map, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	var content jsonmap.Map
	if document, err = operations.Apply(document); err == nil {
		content, err = jsonmap.Decode(document)
	}
	if err != nil {
		return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
	}
	return content, nil
}
