package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

type recordedStep struct {
	Op, Kind, Name string
	// Set has the fields to write, of which an empty one is cleared.
	Set map[string]any
	// From is the step whose answer is the body of an update, without its version and UID if NoRV.
	From                  *int
	NoRV                  bool
	RVFrom, UIDFrom       *int
	Propagation, Selector string
	Want                  struct {
		Code    int
		Err     string
		Stored  json.RawMessage
		RVMoved *bool
		Names   []string
		Events  []recordedEvent
	}
}

type recordedEvent struct {
	Type, Kind, Name string
	Object           recordedObject
}

// In a recordedObject, a UID is the number of the step that made the object.
type recordedObject struct {
	UID                             int
	Generation                      int64
	Spec, Status, Label, Annotation string
	Finalizers                      []string
	Owners                          []int
	Immutable, Deleting             bool
}

var recordedPaths = map[string]string{"cr": widgetsPath, "cm": corePath + "configmaps"}

func TestGivesTheRecordedAnswers(t *testing.T) {
	data, err := os.ReadFile("testdata/apiserver.jsonl")
	require.NoError(t, err)
	lines := slices.Collect(bytes.Lines(data))
	require.Len(t, lines, 44)
	for _, line := range lines {
		var script struct {
			Name  string
			Steps []recordedStep
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		require.NoError(t, decoder.Decode(&script))
		t.Run(script.Name, func(t *testing.T) {
			r := replay{cluster: newCluster(t), creators: map[types.UID]int{}}
			for i, step := range script.Steps {
				r.check(i, step)
			}
		})
	}
}

type replay struct {
	*cluster
	answers  []jsonmap.Map
	creators map[types.UID]int
}

func (r *replay) check(i int, step recordedStep) {
	t, want := r.t, step.Want
	watches := map[string]*[]Event{}
	for kind, path := range recordedPaths {
		watches[kind] = r.watch(path + "?watch=true&sendInitialEvents=false")
	}
	before := r.stored(step)
	response := r.perform(step)
	answer := parse(t, string(response.Body))
	r.answers = append(r.answers, answer)
	if step.Op == "create" && response.Err == nil {
		r.creators[access(answer).GetUID()] = i
	}

	if step.Op != "gc" {
		require.Equal(t, want.Code, response.Code, "step %d: %v", i, response.Err)
	}
	if response.Err != nil {
		require.Equal(t, want.Err, cmp.Or(jsonmap.At[string](answer, "reason"), "Unknown"), "step %d", i)
	}
	if step.Op == "list" {
		require.Equal(t, want.Names, names(answer), "step %d", i)
	}
	if want.Stored != nil {
		var wanted, got *recordedObject
		require.NoError(t, json.Unmarshal(want.Stored, &wanted))
		if after := r.stored(step); after != nil {
			got = new(r.summarize(after))
			require.Equal(t, want.RVMoved, new(access(after).GetResourceVersion() != access(before).GetResourceVersion()), "step %d", i)
		}
		require.Equal(t, wanted, got, "step %d", i)
	}
	events := []recordedEvent{}
	for kind, seen := range watches {
		for _, e := range *seen {
			events = append(events, recordedEvent{string(e.Type), kind, e.Name, r.summarize(parse(t, string(e.JSON)))})
		}
	}
	slices.SortStableFunc(events, func(a, b recordedEvent) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	require.Equal(t, want.Events, events, "step %d", i)
}

func (r *replay) stored(step recordedStep) jsonmap.Map {
	if step.Name == "" {
		return nil
	}
	if response := r.try("GET", recordedPaths[step.Kind]+"/"+step.Name, ""); response.Err == nil {
		return parse(r.t, string(response.Body))
	}
	return nil
}

func (r *replay) perform(step recordedStep) Response {
	collection := recordedPaths[step.Kind]
	path := collection + "/" + step.Name
	identity := jsonmap.Map{}
	if step.RVFrom != nil {
		identity["resourceVersion"] = metadataOf(r.answers[*step.RVFrom])["resourceVersion"]
	}
	if step.UIDFrom != nil {
		identity["uid"] = metadataOf(r.answers[*step.UIDFrom])["uid"]
	}
	body := r.patchFor(step, identity)
	switch step.Op {
	case "gc":
		r.collect()
		return Response{Body: []byte("{}")}
	case "get":
		return r.try("GET", path, "")
	case "list":
		if step.Selector != "" {
			collection += "?labelSelector=l%3D" + step.Selector
		}
		return r.try("GET", collection, "")
	case "delete":
		options := jsonmap.Map{"preconditions": identity, "propagationPolicy": cmp.Or(step.Propagation, "Background")}
		return r.try("DELETE", path, string(jsonmap.Encode(options)))
	case "create":
		jsonmap.Set(body, step.Name, "metadata", "name")
		return r.try("POST", collection, string(jsonmap.Encode(body)))
	case "patch", "patchStatus":
		return r.try("MERGE", path+map[string]string{"patchStatus": "/status"}[step.Op], string(jsonmap.Encode(body)))
	}
	whole := runtime.DeepCopyJSON(r.answers[*step.From])
	jsonmap.Merge(whole, body)
	if step.NoRV {
		delete(metadataOf(whole), "resourceVersion")
		delete(metadataOf(whole), "uid")
	}
	return r.try("PUT", path+map[string]string{"updateStatus": "/status"}[step.Op], string(jsonmap.Encode(whole)))
}

func (r *replay) patchFor(step recordedStep, metadata jsonmap.Map) jsonmap.Map {
	patch := jsonmap.Map{"metadata": metadata}
	for name, value := range step.Set {
		if name == "owners" {
			var references []any
			for _, creator := range value.([]any) {
				owner := access(r.answers[int(creator.(float64))])
				references = append(references, metav1.OwnerReference{
					APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(), BlockOwnerDeletion: new(true),
				})
			}
			value = references
		}
		if list, isList := value.([]any); value == "" || value == false || isList && len(list) == 0 {
			value = nil
		}
		jsonmap.Set(patch, value, map[string][]string{
			"spec": {map[string]string{"cr": "spec", "cm": "data"}[step.Kind], "value"}, "status": {"status", "value"},
			"label": {"metadata", "labels", "l"}, "annotation": {"metadata", "annotations", "a"},
			"finalizers": {"metadata", "finalizers"}, "owners": {"metadata", "ownerReferences"}, "immutable": {"immutable"},
		}[name]...)
	}
	return patch
}

func (r *replay) summarize(content jsonmap.Map) recordedObject {
	o := access(content)
	summary := recordedObject{
		UID: r.creators[o.GetUID()], Generation: o.GetGeneration(), Finalizers: o.GetFinalizers(),
		Spec:   jsonmap.At[string](content, "spec", "value") + jsonmap.At[string](content, "data", "value"),
		Status: jsonmap.At[string](content, "status", "value"), Label: o.GetLabels()["l"], Annotation: o.GetAnnotations()["a"],
		Immutable: content["immutable"] == true, Deleting: o.GetDeletionTimestamp() != nil,
	}
	for _, owner := range o.GetOwnerReferences() {
		summary.Owners = append(summary.Owners, r.creators[owner.UID])
	}
	return summary
}
