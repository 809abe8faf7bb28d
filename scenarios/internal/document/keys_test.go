package document

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/spec"
)

func TestEveryFieldIsDeclared(t *testing.T) {
	for _, table := range []any{spec.PoolEdit{}, spec.Change{}, spec.Fault{}, spec.Selector{}} {
		for field := range reflect.TypeOf(table).Fields() {
			assert.True(t, field.Anonymous || field.Tag.Get("toml") != "", "%T.%s has no toml tag", table, field.Name)
		}
	}
}

func TestEveryPoolKeyAndKindOfChangeIsListed(t *testing.T) {
	listed := func(path string) bool {
		return slices.ContainsFunc(Keys(), func(key Key) bool { return key.Path == path && key.Summary != "" })
	}
	for _, key := range poolKeys {
		assert.True(t, listed("pool."+key.Name), "%s has no help tag", key.Name)
	}
	for _, key := range changeKeys {
		assert.Equal(t, key.On != "", listed("change.NAME."+key.Name), "%s needs both of on and help, or neither", key.Name)
	}
}

func TestEveryKeyOfAFaultBelongsToAKind(t *testing.T) {
	for _, doc := range spec.FaultKinds() {
		assert.Subset(t, keysOf(reflect.TypeFor[Fault]()), doc.Keys, doc.Kind)
		assert.NotEmpty(t, doc.Summary, doc.Kind)
	}
	for _, key := range faultKeys {
		assert.True(t, slices.ContainsFunc(spec.FaultKinds(), func(doc spec.FaultDoc) bool {
			return doc.Kind.CheckKeys(append(doc.Keys, key.Name)) == nil
		}), "no kind takes %s", key.Name)
	}
}

func requireReadable[T any](t *testing.T) {
	for _, key := range spec.Keys(reflect.TypeFor[T]()) {
		assert.NotPanics(t, func() { _ = Put(new(T), key, "1") }, key.Name)
		for _, value := range key.Try {
			var table T
			require.NoError(t, Put(&table, key, value), key.Name)
			assert.NotNil(t, write(table).Get(key.Name), "%s = %s is the same as no key", key.Name, value)
		}
	}
}

func TestEveryKeyIsReadAndWritten(t *testing.T) {
	requireReadable[Pool](t)
	requireReadable[Change](t)
	requireReadable[Fault](t)
}

func TestAPoolAndItsDifferenceFromTheDefaultAgree(t *testing.T) {
	want := mustLoad(t, everything(t), "ours").World.Clusters[0].Pools[0]
	got := spec.DefaultPool(want.Name)
	assert.Zero(t, Difference(got, got))
	editPool(&got, new(Overlay(spec.PoolEdit{Paused: new(false)}, Difference(got, want))))
	got.Release, got.Inputs, got.Timing = want.Release, want.Inputs, want.Timing
	assert.Equal(t, want, got)
}
