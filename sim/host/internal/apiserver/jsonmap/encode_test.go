package jsonmap

import (
	"encoding/json"
	"math/rand"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/require"
)

func TestEncodesAsTheStandardLibraryDoes(t *testing.T) {
	var encoder Encoder
	fields := Map{`k:{"name":"a"}`: Map{".": Map{}}}
	same := func(text string, ascii []byte, integer int64, number float64) bool {
		for i := range ascii {
			ascii[i] %= 128
		}
		m := Map{text: []any{string(ascii), integer, number, nil, true, []any{}}, "fieldsType": "FieldsV1", "fieldsV1": fields}
		want, err := json.Marshal(m)
		return err == nil && string(Encode(m)) == string(want) && string(encoder.Encode(m)) == string(want)
	}
	require.NoError(t, quick.Check(same, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}
