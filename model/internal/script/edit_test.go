package script

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

func TestEveryKindOfChangeHasATarget(t *testing.T) {
	for _, key := range spec.Keys(reflect.TypeFor[spec.Change]()) {
		if key.On != "" && key.On != "operator" && key.On != "inputs" {
			assert.Contains(t, targets, key.On, key.Name)
		}
	}
}

func TestEveryFieldOfAPoolIsDeclared(t *testing.T) {
	// The others are Name, Release, Inputs and Timing; of those, the object has Release and Inputs.
	// It also has RolloutAfter, which only a restart sets.
	// A pool also has Labels, ForClusterAPI, and a topology's two annotations.
	assert.Len(t, poolFields, reflect.TypeFor[spec.Pool]().NumField()-8)
	assert.Len(t, poolFields, reflect.TypeFor[api.NodePoolSpec]().NumField()-3)
	for _, f := range poolFields {
		want := reflect.TypeFor[spec.PoolEdit]().Field(f.edit).Type.Elem()
		assert.Equal(t, want, reflect.TypeFor[spec.Pool]().Field(f.pool).Type)
		assert.Equal(t, want, reflect.TypeFor[api.NodePoolSpec]().Field(f.object).Type)
	}
}

func TestDescribe(t *testing.T) {
	assert.Equal(t, "operator = v2, control_plane = 4.21.0, config = b, unset proxy, replicas = 0, max_surge = 25%, "+
		"startup_timeout = 1m0s, paused = false, demand = 0, create a pool, delete the pool, reboot = 2",
		Describe(&spec.Change{
			Name: "all", At: time.Hour, Batch: 1, Operator: "v2", ControlPlane: api.Release{Major: 4, Minor: 21},
			Set: []spec.Value{{Name: "config", Value: "b"}, {Name: "proxy"}},
			Edit: spec.PoolEdit{
				Replicas: new(int32), MaxSurge: &api.Amount{N: 25, Percent: true}, StartupTimeout: new(time.Minute), Paused: new(false),
			},
			Demand: new(int32), Create: &spec.Pool{}, Delete: true, Reboot: 2,
		}))
}
