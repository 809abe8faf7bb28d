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
		{`{}`, `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1}`, `a=1, b=1, c=1, d=1, e=1, and 2 more`},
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
