package model_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
)

func TestTheCountOfOrphansAgreesWithAScanOfTheSecrets(t *testing.T) {
	var mostOrphans int32
	mostPairs := 0
	for seed := range uint64(20) {
		r := sim.Seed(seed).Key("orphans").Stream()
		described := anyWorld(&r)
		for i := range 12 {
			change := spec.Change{At: time.Duration(i+1) * 10 * time.Minute, Set: set("config", fmt.Sprint(r.IntN(20)))}
			described.Changes = append(described.Changes, change)
		}
		s, err := script.New(described)
		require.NoError(t, err)
		w := world.New(s, world.Options{Seed: seed, Policies: source(t, anyPolicies(&r))})
		w.Facts.On.SecretsChanged.Add(func(p *facts.Pool) {
			var orphans int32
			for _, pair := range p.Secrets {
				assert.Same(t, pair, p.Pair(pair.Hash))
				for _, secret := range []facts.Secret{pair.Token, pair.UserData} {
					if secret.Exists && !pair.Named() {
						orphans++
					}
				}
			}
			assert.Equal(t, orphans, p.Orphans, "seed %d", seed)
			mostOrphans, mostPairs = max(mostOrphans, orphans), max(mostPairs, len(p.Secrets))
		})
		require.NoError(t, w.Start())
		_, err = w.Finish()
		require.NoError(t, err)
		w.Close()
	}
	assert.Greater(t, mostOrphans, int32(4))
	assert.Greater(t, mostPairs, 8)
}

// countdown is a context that is cancelled once it has been asked so often.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

// An idle pool runs so few events that the kernel asks only once.
func TestACancelEndsTheSetUpOfALargePool(t *testing.T) {
	m, err := model.New(newWorld(cluster("c", pool("workers", 20_000))))
	require.NoError(t, err)
	_, err = m.Run(&countdown{t.Context(), 5}, model.Options{Policies: source(t, policies.Layer{})})
	assert.ErrorIs(t, err, context.Canceled)
}
