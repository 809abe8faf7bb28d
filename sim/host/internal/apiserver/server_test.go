package apiserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

const (
	widget     = widgetsPath + "/a"
	widgetHead = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, `
)

func TestAnswers(t *testing.T) {
	const crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	for _, test := range []struct {
		name, method, url, body string
		code                    int
		want                    string
	}{
		{"prunes and defaults", "POST", widgetsPath, `{metadata: {name: b}, spec: {stray: 1}}`, 201, `"spec":{"replicas":1}`},
		{"strict fields", "MERGE", widget + "?fieldValidation=Strict", `{spec: {stray: 1}}`, 400, `spec.stray`},
		{"enum", "MERGE", widget, `{spec: {color: green}}`, 422, "Unsupported value"},
		{"wrong type", "MERGE", widget, `{spec: {replicas: many}}`, 422, "must be of type integer"},
		{"CEL", "MERGE", widget, `{spec: {limit: 0}}`, 422, "replicas exceed the limit"},
		{"transition rule", "MERGE", widget, `{spec: {zone: b}}`, 422, "zone is immutable"},
		{"list keys", "MERGE", widget, `{spec: {ports: [{name: a}, {name: a}]}}`, 422, "Duplicate value"},
		{"status format", "MERGE", widget + "/status", `{status: {since: noon}}`, 422, "status.since"},
		{"label", "MERGE", widget, `{metadata: {labels: {a: "b c"}}}`, 422, "metadata.labels"},
		{"metadata of the wrong type", "MERGE", widget, `{metadata: 1}`, 400, "must be an object"},
		{"name", "POST", widgetsPath, `{metadata: {name: B}}`, 422, "metadata.name"},
		{"no name", "POST", widgetsPath, `{}`, 422, "name or generateName is required"},
		{"no JSON", "POST", widgetsPath, `[`, 400, "not an object"},
		{"no namespace", "POST", "/api/v1/namespaces/absent/secrets", `{metadata: {name: a}}`, 404, "absent"},
		{"JSON patch", "JSONPATCH", widget, `[{"op":"add","path":"/spec/value","value":"x"}]`, 200, `"generation":2`},
		{"failed test", "JSONPATCH", widget, `[{"op":"test","path":"/spec/zone","value":"x"}]`, 422, "Invalid"},
		{"strategic patch of a CR", "STRATEGIC", widget, `{}`, 415, "UnsupportedMediaType"},
		{"apply conflict", "APPLY", widget + "?fieldManager=m", widgetHead + `spec: {replicas: 2}}`, 409, ".spec.replicas"},
		{"forced apply", "APPLY", widget + "?fieldManager=m&force=true", widgetHead + `spec: {replicas: 2}}`, 200, `"replicas":2`},
		{"apply without a manager", "APPLY", widget, widgetHead + `spec: {}}`, 422, "fieldManager"},
		{"apply creates", "APPLY", corePath + "secrets/s?fieldManager=m",
			`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v}}`, 201, `"data":{"k":"dg=="}`},
		{"scale", "MERGE", widget + "/scale", `{spec: {replicas: 3}}`, 200, `"spec":{"replicas":3}`},
		{"negative scale", "MERGE", widget + "/scale", `{spec: {replicas: -1}}`, 422, "non-negative"},
		{"other version", "GET", oldWidgetsPath + "/a", ``, 200, `"spec":{}`},
		{"write to another version", "MERGE", oldWidgetsPath + "/a", `{spec: {value: x}}`, 200, `"spec":{"value":"x"}`},
		{"selectable field", "GET", widgetsPath + "?fieldSelector=spec.color%3Dred", ``, 200, `"items":[]`},
		{"other field", "GET", widgetsPath + "?fieldSelector=spec.zone%3Da", ``, 400, "field label not supported"},
		{"lease without a version", "PUT", "/apis/coordination.k8s.io/v1/namespaces/default/leases/l", `{metadata: {name: l}}`, 201, "Lease"},
		{"CRD", "GET", crd + "/widgets.example.com", ``, 200, `"example.com/contract":"v1"`},
		{"CRD label", "MERGE", crd + "/widgets.example.com", `{metadata: {labels: {a: b}}}`, 200, `"a":"b"`},
		{"CRD change", "MERGE", crd + "/widgets.example.com", `{spec: {scope: Cluster}}`, 501, "does not support"},
		{"new CRD", "POST", crd, `{metadata: {name: a.b.c}}`, 501, "does not support"},
		{"unknown resource", "GET", "/apis/example.com/v1/gadgets", ``, 501, "gadgets"},
		{"logs", "GET", corePath + "pods/p/log", ``, 501, "pods/log"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newCluster(t)
			c.must("POST", widgetsPath, widgetHead+`spec: {zone: a}}`)
			first := string(jsonmap.Encode(c.writes[0].New.Object))
			response := c.try(test.method, test.url, test.body)
			require.Equal(t, test.code, response.Code, string(response.Body))
			require.Contains(t, string(response.Body), test.want)
			require.Equal(t, first, string(jsonmap.Encode(c.writes[0].New.Object)), "a stored state never changes")
			if response.Err != nil {
				require.Len(t, c.writes, 1)
			}
		})
	}
}

func TestStoresNeitherDryRunsNorRepeats(t *testing.T) {
	c := newCluster(t)
	for range 2 {
		c.must("APPLY", widget+"?fieldManager=m", widgetHead+`spec: {ports: [{name: a}]}}`)
	}
	c.must("POST", widgetsPath+"?dryRun=All", `{metadata: {name: b}}`)
	c.must("MERGE", widget+"?dryRun=All", `{spec: {value: x}}`)
	c.must("DELETE", widget, `{dryRun: [All]}`)
	require.Len(t, c.writes, 1)

	c.must("APPLY", widget+"?fieldManager=other", widgetHead+`spec: {ports: [{name: b}]}}`)
	left := c.must("APPLY", widget+"?fieldManager=m", widgetHead+`spec: {}}`)
	require.Equal(t, []any{jsonmap.Map{"name": "b"}}, jsonmap.At[any](left, "spec", "ports"))
}

func TestWatchSeesObjectsEnterAndLeave(t *testing.T) {
	c := newCluster(t)
	from := access(c.must("POST", widgetsPath, widgetHead+`spec: {}}`)).GetResourceVersion()
	url := widgetsPath + "?watch=true&fieldSelector=spec.color%3Dred&resourceVersion=" + from
	live := c.watch(url)
	for _, patch := range []string{`color: red`, `value: x`, `color: blue`, `value: z`} {
		c.must("MERGE", widget, `{spec: {`+patch+`}}`)
	}
	var seen []string
	for _, e := range *live {
		seen = append(seen, fmt.Sprint(e.Type, " ", jsonmap.At[string](parse(t, string(e.JSON)), "spec", "color")))
	}
	require.Equal(t, []string{"ADDED red", "MODIFIED red", "DELETED red"}, seen)
	require.Equal(t, live, c.watch(url), "a watch from the past sees the same")

	c.Compact()
	late := *c.watch(url)
	require.Len(t, late, 1)
	require.Contains(t, string(late[0].Frame()), `"code":410`)
}

func TestPagesAreOfOneRevision(t *testing.T) {
	c := newCluster(t)
	for _, name := range []string{"a", "b", "c"} {
		c.must("POST", widgetsPath, `{metadata: {name: `+name+`}}`)
	}
	first := c.must("GET", widgetsPath+"?limit=2", "")
	c.must("DELETE", widgetsPath, "")
	second := c.must("GET", widgetsPath+"?limit=2&continue="+access(first).GetContinue(), "")
	require.Equal(t, []string{"a", "b", "c"}, append(names(first), names(second)...))
	require.Empty(t, names(c.must("GET", widgetsPath, "")))
}

func TestNamespaceGoesAfterItsContent(t *testing.T) {
	c := newCluster(t)
	c.must("POST", "/api/v1/namespaces", `{metadata: {name: ns}}`)
	c.must("POST", "/api/v1/namespaces/ns/secrets", `{metadata: {name: s, finalizers: [a.b/c]}}`)
	c.must("DELETE", "/api/v1/namespaces/ns", "")
	c.collect()
	require.Equal(t, 403, c.try("POST", "/api/v1/namespaces/ns/secrets", `{metadata: {name: t}}`).Code)
	c.must("STRATEGIC", "/api/v1/namespaces/ns/secrets/s", `{metadata: {$deleteFromPrimitiveList/finalizers: [a.b/c]}}`)
	c.collect()
	require.Equal(t, 404, c.try("GET", "/api/v1/namespaces/ns", "").Code)
}

func TestControllerRuntimeClient(t *testing.T) {
	c, ctx := newCluster(t), t.Context()
	api, named := c.client(), metav1.ObjectMeta{Namespace: "default", Name: "a"}

	deployment := &appsv1.Deployment{ObjectMeta: named}
	require.NoError(t, api.Create(ctx, deployment))
	scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 3}}
	require.NoError(t, api.SubResource("scale").Update(ctx, deployment, client.WithSubResourceBody(scale)))
	var stored appsv1.DeploymentList
	require.NoError(t, c.Reader().List(ctx, &stored, client.InNamespace("default")))
	require.EqualValues(t, 3, *stored.Items[0].Spec.Replicas)
	require.EqualValues(t, 2, stored.Items[0].Generation)

	partial := &metav1.PartialObjectMetadataList{}
	partial.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("DeploymentList"))
	require.NoError(t, api.List(ctx, partial))
	require.Equal(t, deployment.UID, partial.Items[0].UID)

	pod := &corev1.Pod{ObjectMeta: named, Spec: corev1.PodSpec{NodeName: "node"}}
	require.NoError(t, api.Create(ctx, pod))
	pod.Status.Phase = corev1.PodRunning
	require.NoError(t, api.Status().Update(ctx, pod))
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
	require.NoError(t, api.Create(ctx, budget))
	budget.Status.ObservedGeneration = 1
	require.NoError(t, api.Status().Update(ctx, budget))
	require.True(t, apierrors.IsTooManyRequests(api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})))
	budget.Status.DisruptionsAllowed = 1
	require.NoError(t, api.Status().Update(ctx, budget))
	require.NoError(t, api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}))
	require.NoError(t, c.Reader().Get(ctx, client.ObjectKeyFromObject(pod), pod))
	require.EqualValues(t, 30, *pod.DeletionGracePeriodSeconds)
	require.NoError(t, api.Delete(ctx, pod, client.GracePeriodSeconds(0)))
	require.True(t, apierrors.IsNotFound(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)))

	mapping, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: "example.com", Kind: "Widget"})
	require.NoError(t, err)
	require.Equal(t, "v1", mapping.Resource.Version)
}

func TestSameCallsGiveSameBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history := func() (lines []string) {
			c := newCluster(t)
			owner := access(c.must("POST", widgetsPath, widgetHead+`spec: {}}`)).GetUID()
			for range 10 {
				c.must("POST", widgetsPath, fmt.Sprintf(
					`{metadata: {generateName: b-, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: a, uid: %q}]}}`, owner))
			}
			c.must("DELETE", widget, "")
			c.collect()
			for _, w := range c.writes {
				lines = append(lines, string(w.JSON))
			}
			return lines
		}
		first := history()
		require.Len(t, first, 22)
		require.Equal(t, first, history())
	})
}

func TestCRDFiles(t *testing.T) {
	data, err := os.ReadFile("testdata/widgets.yaml")
	require.NoError(t, err)
	clean := string(data)
	for text, problem := range map[string]string{
		"\ufeff---\n# nothing\n---\n" + strings.ReplaceAll(clean, "\n", "\r\n"): "",
		clean + "---\n" + clean: "",
		"resources: [a.yaml]":   "holds no CustomResourceDefinition",
		clean + "---\na: [":     "crd.yaml: document 2",
		strings.Replace(clean, "k8s.io/v1", "k8s.io/v1beta1", 1):     "only apiextensions.k8s.io/v1",
		strings.Replace(clean, "storage: false", "storage: true", 1): "2 storage versions",
		strings.Replace(clean, "{type: integer}", "{}", 1):           "must not be empty",
	} {
		path := filepath.Join(t.TempDir(), "crd.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		crds, err := ReadCRDs(path)
		if err == nil {
			_, err = New(Options{CRDs: crds})
		}
		if problem == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, problem)
		}
	}
}

func BenchmarkStatusPatch(b *testing.B) {
	c := newCluster(b)
	c.must("POST", widgetsPath, widgetHead+`spec: {zone: a, ports: [{name: a}, {name: b}]}}`)
	request := c.request("MERGE", widget+"/status", "")
	for i := 0; b.Loop(); i++ {
		request.Body, c.writes = fmt.Appendf(nil, `{"status":{"replicas":%d}}`, i), nil
		require.NoError(b, c.Do(request).Err)
	}
}
