package apiserver

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

const generatedConversionPath = "/convert"

// view returns an object in some version of its resource.
func (s *Server) view(o *object, v *version) (*object, error) {
	if o.version == v {
		return o, nil
	}
	if converted := o.converted[v]; converted != nil {
		return converted, nil
	}
	content, err := s.convert(o.Object, v)
	if err != nil {
		return nil, err
	}
	if o.converted == nil {
		o.converted = map[*version]*object{}
	}
	o.converted[v] = newObject(v, content)
	return o.converted[v], nil
}

func (s *Server) toStorage(c *call, content jsonmap.Map) (jsonmap.Map, error) {
	if c.version == c.storage {
		return content, nil
	}
	content, err := s.convert(content, c.storage)
	if err == nil {
		c.storage.rules.Default(content)
	}
	return content, err
}

// convert returns content if it is in that version already, and otherwise a converted copy.
func (s *Server) convert(content jsonmap.Map, to *version) (jsonmap.Map, error) {
	if content["apiVersion"] == to.apiVersion {
		return content, nil
	}
	converted := deepCopy(content)
	converted["apiVersion"] = to.apiVersion
	if path := s.conversionPath(to.resource); path != "" {
		answer, err := s.callConversion(path, content, to)
		if err != nil {
			return nil, fmt.Errorf("conversion webhook for %s failed: %w", access(content).GroupVersionKind(), err)
		}
		// Of the metadata, a webhook may change only these.
		jsonmap.CopyKey(metadataOf(converted), metadataOf(answer), "labels")
		jsonmap.CopyKey(metadataOf(converted), metadataOf(answer), "annotations")
		answer["metadata"] = converted["metadata"]
		converted = answer
	}
	_, err := to.rules.Prune(converted, false)
	return converted, err
}

// conversionPath is "" if versions differ only in their name. Generated CRDs get their conversion stanza from
// kustomize, so, like envtest, we also use the webhook for a kind that has a hub version in the scheme.
func (s *Server) conversionPath(r *resource) string {
	if stanza := r.definition.Spec.Conversion; stanza.Strategy == apiextensionsv1.WebhookConverter {
		if stanza.Webhook == nil || stanza.Webhook.ClientConfig == nil {
			return generatedConversionPath
		}
		if service := stanza.Webhook.ClientConfig.Service; service != nil {
			return pathOf(nil, service.Path)
		}
		return pathOf(stanza.Webhook.ClientConfig.URL, nil)
	}
	for _, v := range r.versions {
		typed, _ := s.options.Scheme.New(v.kind)
		if _, hub := typed.(conversion.Hub); hub {
			return generatedConversionPath
		}
	}
	return ""
}

func (s *Server) callConversion(path string, content jsonmap.Map, to *version) (jsonmap.Map, error) {
	handler, err := s.handler(path)
	if err != nil {
		return nil, err
	}
	review := apiextensionsv1.ConversionReview{Request: &apiextensionsv1.ConversionRequest{
		UID: "conversion", DesiredAPIVersion: to.apiVersion, Objects: []runtime.RawExtension{{Raw: jsonmap.Encode(content)}},
	}}
	review.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("ConversionReview"))
	s.unlocked(func() { err = exchange(context.Background(), handler, path, &review) })
	switch response := review.Response; {
	case err != nil:
		return nil, err
	case response == nil:
		return nil, errors.New("no response provided")
	case response.Result.Status != metav1.StatusSuccess:
		return nil, errors.New(response.Result.Message)
	case len(response.ConvertedObjects) != 1:
		return nil, fmt.Errorf("returned %d objects, expected 1", len(response.ConvertedObjects))
	}
	answer, err := jsonmap.Decode(review.Response.ConvertedObjects[0].Raw)
	if kind := access(answer).GroupVersionKind(); err == nil && kind != to.kind {
		err = fmt.Errorf("returned %s, expected %s", kind, to.kind)
	}
	return answer, err
}
