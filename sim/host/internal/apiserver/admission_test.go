package apiserver

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func webhookOf(handle func(admission.Request) admission.Response) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response { return handle(r) })}
}

func TestWebhooksAtGeneratedPaths(t *testing.T) {
	c := newCluster(t)
	paint := webhookOf(func(r admission.Request) admission.Response {
		content := parse(t, string(r.Object.Raw))
		setDefault(content, "red", "spec", "color")
		return admission.PatchResponseFromRaw(r.Object.Raw, jsonmap.Encode(content))
	})
	refuseBlue := webhookOf(func(r admission.Request) admission.Response {
		return admission.ValidationResponse(!strings.Contains(string(r.Object.Raw), "blue"), "not blue")
	})
	remove := c.Register("/mutate-example-com-v1-widget", paint)
	c.Register("/validate-example-com-v1-widget", http.HandlerFunc(refuseBlue.ServeHTTP))
	require.NoError(t, c.CheckWebhooks())

	c.must("POST", oldWidgetsPath, `{metadata: {name: b}}`)
	require.Equal(t, "red", jsonmap.At[string](c.must("POST", widgetsPath, widgetHead+`spec: {}}`), "spec", "color"))
	require.ErrorContains(t, c.try("MERGE", widget, `{spec: {color: blue}}`).Err, "denied the request: not blue")

	remove()
	require.ErrorContains(t, c.try("MERGE", widget, `{spec: {value: x}}`).Err, "connection refused")
	c.must("MERGE", widget+"/status", `{status: {value: x}}`)
	c.Register("/mutate-example-com-v1-widget", paint)
	c.must("MERGE", widget, `{spec: {value: x}}`)
}

func TestConfiguredWebhook(t *testing.T) {
	c := newCluster(t)
	remove := c.Register("/guard", webhookOf(func(admission.Request) admission.Response { return admission.Denied("guarded") }))
	require.ErrorContains(t, c.CheckWebhooks(), "/guard")
	c.must("POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", `{metadata: {name: guard}, webhooks: [{
		name: guard.example.com, clientConfig: {service: {namespace: a, name: b, path: /guard}}, failurePolicy: Ignore,
		objectSelector: {matchLabels: {guarded: always}},
		rules: [{operations: [DELETE], apiGroups: [example.com], apiVersions: ["*"], resources: [widgets]}]}]}`)
	require.NoError(t, c.CheckWebhooks())

	c.must("POST", widgetsPath, `{metadata: {name: a, labels: {guarded: always}}}`)
	c.must("POST", widgetsPath, `{metadata: {name: b}}`)
	require.ErrorContains(t, c.try("DELETE", widget, "").Err, "guarded")
	c.must("DELETE", widgetsPath+"/b", "")
	remove()
	c.must("DELETE", widget, "")
}

func TestPatchStartsAgainIfOvertakenInAWebhook(t *testing.T) {
	c := newCluster(t)
	c.must("POST", widgetsPath, widgetHead+`spec: {}}`)
	c.Register("/validate-example-com-v1-widget", webhookOf(func(admission.Request) admission.Response {
		c.must("MERGE", widget+"/status", `{status: {value: meanwhile}}`)
		return admission.Allowed("")
	}))
	require.Equal(t, "meanwhile", jsonmap.At[string](c.must("MERGE", widget, `{spec: {value: x}}`), "status", "value"))
}

func TestConversionWebhook(t *testing.T) {
	crds, err := ReadCRDs("testdata/widgets.yaml")
	require.NoError(t, err)
	crds[0].Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter}
	c := &cluster{t: t}
	c.Server, err = New(Options{CRDs: crds})
	require.NoError(t, err)
	remove := c.Register("/convert", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review apiextensionsv1.ConversionReview
		require.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		content := parse(t, strings.NewReplacer(`"shade"`, `"color"`, `"color"`, `"shade"`).Replace(string(review.Request.Objects[0].Raw)))
		content["apiVersion"] = review.Request.DesiredAPIVersion
		review.Response = &apiextensionsv1.ConversionResponse{ConvertedObjects: []runtime.RawExtension{{Raw: jsonmap.Encode(content)}}}
		review.Response.Result.Status = "Success"
		require.NoError(t, json.NewEncoder(w).Encode(review))
	}))

	events := c.watch(oldWidgetsPath + "?watch=true")
	c.must("POST", oldWidgetsPath, `{metadata: {name: a}, spec: {shade: red}}`)
	require.Equal(t, "red", jsonmap.At[string](c.must("GET", widget, ""), "spec", "color"))
	require.Equal(t, 409, c.try("APPLY", widget+"?fieldManager=m", widgetHead+`spec: {color: blue}}`).Code, "ownership crosses versions")
	c.must("MERGE", widget, `{spec: {color: blue}}`)
	require.Contains(t, string((*events)[1].JSON), `"shade":"blue"`)

	remove()
	require.ErrorContains(t, c.try("POST", oldWidgetsPath, `{metadata: {name: b}}`).Err, "conversion webhook")
}
