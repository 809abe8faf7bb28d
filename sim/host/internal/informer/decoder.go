package informer

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
)

// maxDecoded bounds a Decoder's memory. The caches that want one event mostly get it within milliseconds.
const maxDecoded = 64

// A Decoder decodes an event once for all the caches of a run. They share the
// result, as the handlers of one cache do. The zero Decoder is ready for use.
type Decoder struct{ decoded map[decodeKey]runtime.Object }

type decodeKey struct {
	// json identifies the bytes, which the server shares among watches.
	json *byte
	into reflect.Type
}

func (d *Decoder) decode(event apiserver.Event, example runtime.Object) (runtime.Object, error) {
	key := decodeKey{&event.JSON[0], reflect.TypeOf(example)}
	if object, ok := d.decoded[key]; ok {
		return object, nil
	}
	object := reflect.New(key.into.Elem()).Interface().(runtime.Object)
	var err error
	// Each sort of object gets the kind that controller-runtime's own watch leaves in it.
	switch object := object.(type) {
	case *unstructured.Unstructured:
		err = json.Unmarshal(event.JSON, &object.Object)
	case *metav1.PartialObjectMetadata:
		err = json.Unmarshal(event.JSON, object)
		object.SetGroupVersionKind(event.Kind)
	default:
		err = json.Unmarshal(event.JSON, object)
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	if err != nil {
		return nil, err
	}
	if d.decoded == nil || len(d.decoded) >= maxDecoded {
		d.decoded = map[decodeKey]runtime.Object{}
	}
	d.decoded[key] = object
	return object, nil
}

// Forget frees what was decoded.
func (d *Decoder) Forget() { d.decoded = nil }
