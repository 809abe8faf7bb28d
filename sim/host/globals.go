package host

import (
	"context"
	"math/rand"
	"os"
	"strings"
	"sync"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rollsim/rollsim/sim/host/internal/logs"
	"github.com/rollsim/rollsim/sim/host/internal/process"
)

// turn is held for a run, which owns the global generators and loggers.
var turn sync.Mutex

var prepareGlobals = sync.OnceFunc(func() {
	// Without this setting rand.Seed does nothing. The runtime rereads GODEBUG when it changes.
	_ = os.Setenv("GODEBUG", strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ","))

	// The usual handlers include a rate limit that remembers real time, and would
	// sleep from the year 2000 until today.
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{
		func(ctx context.Context, err error, message string, pairs ...any) {
			klog.FromContext(ctx).Error(err, message, pairs...)
		},
	}
	utilruntime.PanicHandlers = append(utilruntime.PanicHandlers, process.ReportWebhookPanic)
	klog.SetLoggerWithOptions(logs.Global(), klog.ContextualLogger(true))
	log.SetLogger(logs.Global())
})

func takeTurn() (release func()) {
	turn.Lock()
	prepareGlobals()
	return func() {
		logs.Current.Store(nil)
		turn.Unlock()
	}
}

// seedGlobals seeds the generators behind Kubernetes' jitter and generated names.
func seedGlobals(seed int64) {
	utilrand.Seed(seed)
	rand.Seed(seed) //nolint:staticcheck // The code under test draws from the global generator.
}
