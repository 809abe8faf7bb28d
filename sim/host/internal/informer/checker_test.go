package informer

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func TestCheckersWaitForTheListAndTheHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := New(Options{}, nil, &metav1.PartialObjectMetadata{}, 0, cache.Indexers{})
		defer close(i.stopped)
		release := make(chan struct{})
		registration, err := i.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) { <-release }})
		require.NoError(t, err)
		done := func() []bool {
			synctest.Wait()
			return []bool{
				isClosed(checkInformer(i, versioned.HasSyncedChecker).HasSyncedChecker().Done()),
				isClosed(checkListener(i.listeners[0], versioned.HasSyncedChecker).HasSyncedChecker().Done()),
			}
		}

		assert.Equal(t, []bool{false, false}, done())
		require.NoError(t, i.replace(&metav1.PartialObjectMetadataList{Items: make([]metav1.PartialObjectMetadata, 1)}))
		assert.Equal(t, []bool{true, false}, done())
		close(release)
		assert.Equal(t, []bool{true, true}, done())

		require.NoError(t, i.RemoveEventHandler(registration))
		assert.Empty(t, i.listeners)
	})
}
