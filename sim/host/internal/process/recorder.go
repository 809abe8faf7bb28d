package process

import (
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A recorder logs events of the events.k8s.io API. The real one sends them from
// goroutines with random delays and names.
type recorder struct{ log logr.Logger }

func (r recorder) Eventf(regarding, _ runtime.Object, eventType, reason, _, note string, args ...any) {
	if !r.log.Enabled() {
		return
	}
	log := r.log
	if object, ok := regarding.(client.Object); ok {
		log = log.WithValues("regarding", client.ObjectKeyFromObject(object).String())
	}
	log.Info("Event", "type", eventType, "reason", reason, "note", fmt.Sprintf(note, args...))
}

func (r recorder) AnnotatedEventf(regarding, related runtime.Object, _ map[string]string, eventType, reason, action, note string, args ...any) {
	r.Eventf(regarding, related, eventType, reason, action, note, args...)
}

// A coreRecorder does the same for the older API.
type coreRecorder recorder

func (r coreRecorder) Event(object runtime.Object, eventType, reason, message string) {
	r.Eventf(object, eventType, reason, "%s", message)
}

func (r coreRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	recorder(r).Eventf(object, nil, eventType, reason, "", format, args...)
}

func (r coreRecorder) AnnotatedEventf(object runtime.Object, _ map[string]string, eventType, reason, format string, args ...any) {
	r.Eventf(object, eventType, reason, format, args...)
}
