package diff

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestObjects(t *testing.T) {
	for _, test := range [][3]string{
		{`{"spec":{"a":1,"b":1}}`, `{"spec":{"a":2,"c":"x\n"}}`, `spec.a: 1 -> 2, -spec.b, spec.c="x\n"`},
		{`{"metadata":{"resourceVersion":"1"}}`, `{"metadata":{"resourceVersion":"2"}}`, ``},
		{`{}`, `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1}`, `a=1, b=1, c=1, d=1, e=1, f=1, g=1, h=1, and 2 more`},
		{
			`{"containers":[{"args":["--a-flag-that-is-long-enough-to-fill-the-line"],"image":"db:1"},{"name":"b"}]}`,
			`{"containers":[{"args":["--a-flag-that-is-long-enough-to-fill-the-line"],"image":"db:2"}]}`,
			`containers[0].image: "db:1" -> "db:2", -containers[1]`,
		},
		{`{}`, `{"containers":[{"image":"db:1"}],"finalizers":["a"]}`, `containers[0].image="db:1", finalizers=["a"]`},
		{
			`{"image":"registry.example.com/a-long-organisation/a-long-project/database:1"}`,
			`{"image":"registry.example.com/a-long-organisation/a-long-project/database:2"}`,
			`image: ...ng-project/database:1" -> ...ng-project/database:2"`,
		},
		{
			`{"status":{"conditions":[{"type":"A","status":"True","message":"x"},{"type":"B","status":"False","reason":"No"}]}}`,
			`{"status":{"conditions":[{"type":"A","status":"True","message":"y"},{"type":"B","status":"True"}]}}`,
			`status.conditions.B: "False/No" -> "True"`,
		},
	} {
		var old, current unstructured.Unstructured
		require.NoError(t, json.Unmarshal([]byte(test[0]), &old.Object))
		require.NoError(t, json.Unmarshal([]byte(test[1]), &current.Object))
		assert.Equal(t, test[2], Objects(&old, &current))
	}
}
