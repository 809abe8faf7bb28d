package apiserver

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Reader reads what is stored now, with no request and no delay. Its results are the caller's to change.
func (s *Server) Reader() client.Reader { return reader{s} }

type reader struct{ *Server }

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, err := r.callFor(into, "", key)
	if err != nil {
		return err
	}
	o, err := r.find(c)
	if err != nil {
		return err
	}
	if o, err = r.view(o, c.version); err != nil {
		return err
	}
	copied, err := o.copyAs(reflect.TypeOf(into).Elem())
	if err != nil {
		return err
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(copied).Elem())
	return nil
}

func (r reader) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	options := client.ListOptions{LabelSelector: labels.Everything(), FieldSelector: fields.Everything()}
	options.ApplyOptions(opts)
	if options.Limit > 0 || options.Continue != "" {
		return unsupported("paging in a direct read of the store")
	}
	c, err := r.callFor(into, "List", client.ObjectKey{Namespace: options.Namespace})
	if err != nil {
		return err
	}
	selector, err := c.newSelector(options.LabelSelector, options.FieldSelector)
	if err != nil {
		return err
	}
	objects, err := r.selectAll(c, selector, r.table(c.resource).objects)
	if err != nil {
		return err
	}
	slice, err := meta.GetItemsPtr(into)
	if err != nil {
		return err
	}
	items := make([]runtime.Object, len(objects))
	for i, o := range objects {
		if items[i], err = o.copyAs(reflect.TypeOf(slice).Elem().Elem()); err != nil {
			return err
		}
	}
	into.SetResourceVersion(fmt.Sprint(r.revision))
	return meta.SetList(into, items)
}

func (r reader) callFor(into runtime.Object, kindSuffix string, key client.ObjectKey) (*call, error) {
	kind, err := apiutil.GVKForObject(into, r.options.Scheme)
	if err != nil {
		return nil, err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, kindSuffix)
	v := r.catalog.byKind[kind]
	if v == nil {
		return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
	}
	if !v.namespaced {
		key.Namespace = ""
	}
	return &call{version: v, Request: Request{Namespace: key.Namespace, Name: key.Name}}, nil
}

// copyAs returns a pointer to a copy of the object in a Go type. Invariants read the same states over and
// over, and copying is much cheaper than converting.
func (o *object) copyAs(goType reflect.Type) (runtime.Object, error) {
	if o.typed != nil && reflect.TypeOf(o.typed).Elem() == goType {
		return o.typed.DeepCopyObject(), nil
	}
	typed, ok := reflect.New(goType).Interface().(runtime.Object)
	if !ok {
		return nil, unsupported("lists whose items are of type %s", goType)
	}
	content := o.Object
	switch typed := typed.(type) {
	case runtime.Unstructured:
		typed.SetUnstructuredContent(runtime.DeepCopyJSON(content))
		return typed, nil
	case *metav1.PartialObjectMetadata:
		content = o.partial()
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed); err != nil {
		return nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(o.version.kind)
	o.typed = typed
	return typed.DeepCopyObject(), nil
}

// typedAs returns an object in its Go type, for the server's own reading.
func typedAs[T any](o *object) (*T, error) {
	if typed, ok := any(o.typed).(*T); ok {
		return typed, nil
	}
	copied, err := o.copyAs(reflect.TypeFor[T]())
	typed, _ := any(copied).(*T)
	return typed, err
}
