package example_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/sim/host"
	"github.com/rollsim/rollsim/sim/host/example/internal/controller"
)

var mistakes = []struct {
	mistake controller.Mistake
	harm    string
	classic host.Fault
}{
	{controller.RandomName, "has two pods", host.Lag},
	{controller.EarlyRelease, "2 ConfigMaps for one database", host.Restart},
	{controller.EarlyStatus, "orders still runs example.com/database:1", host.Fail},
}

func TestNoMistakeShowsWithoutFaults(t *testing.T) {
	for _, c := range mistakes {
		calm := world(c.mistake)
		calm.Faults = host.Faults{}
		_, err := host.Search(calm)
		assert.NoError(t, err, c.mistake)
	}
}

// The default lag is up to 20 ms, which can outlast the two calls that follow the Pod's creation.
func TestARandomNameNeedsNoFaultAtTheDefaultLag(t *testing.T) {
	w := world(controller.RandomName)
	w.CacheLag, w.Faults = host.Range{}, host.Random("operator", 50, 1e-9)
	_, err := host.Search(w)
	var failure *host.Failure
	require.ErrorAs(t, err, &failure)
	assert.ErrorContains(t, failure.Err, "has two pods")
	assert.Empty(t, failure.Faults)
}

func TestTheSearchFindsEachMistake(t *testing.T) {
	for _, c := range mistakes {
		for search, faults := range map[string]host.Faults{
			"unaided":       world(c.mistake).Faults,
			"classic fault": host.EachWrite("operator", c.classic),
			"at random":     host.Random("operator", 200, 0.1),
		} {
			t.Run(string(c.mistake)+"/"+search, func(t *testing.T) {
				w := world(c.mistake)
				w.Faults = faults
				_, err := host.Search(w)
				var failure *host.Failure
				require.ErrorAs(t, err, &failure)
				assert.ErrorContains(t, failure.Err, c.harm)
				assert.Len(t, failure.Faults, 1, "one fault is enough")

				_, err = host.Replay(w, failure.Replay)
				assert.ErrorContains(t, err, c.harm)
			})
		}
	}
}

func TestTheSchemaAndTheWebhookGuardEdits(t *testing.T) {
	w := world("")
	w.Faults, w.Finally = host.Faults{}, nil
	w.Script = func(ctx context.Context, c client.Client) error {
		db := database("orders")
		assert.NoError(t, c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}))
		assert.NoError(t, c.Create(ctx, db))
		assert.EqualValues(t, 1, db.Spec.Version, "the CRD's default")
		assert.ErrorContains(t, c.Patch(ctx, db, version(-1)), "greater than or equal to 1")
		assert.NoError(t, c.Patch(ctx, db, version(3)))
		assert.ErrorContains(t, c.Patch(ctx, db, version(2)), "cannot go down from 3 to 2")
		return nil
	}
	host.Test(t, w)
}

// BenchmarkSearch times a search up to its shrunk failure, or to its end for the mended operator.
func BenchmarkSearch(b *testing.B) {
	for _, mistake := range []controller.Mistake{controller.RandomName, controller.EarlyRelease, controller.EarlyStatus, ""} {
		b.Run("mistake="+string(mistake), func(b *testing.B) {
			for b.Loop() {
				result, err := host.Search(world(mistake))
				require.Equal(b, mistake == "", err == nil, "%v", err)
				b.ReportMetric(float64(result.Runs), "runs")
			}
		})
	}
}
