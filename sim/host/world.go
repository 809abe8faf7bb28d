package host

import (
	"context"
	"io/fs"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// A World describes a cluster, what happens in it and what must hold. Every
// field is optional. A search runs one World many times, each from an empty
// API server.
//
// A run starts the processes, waits until their controllers are ready, runs
// Script, lets the cluster settle, and calls Finally.
type World struct {
	// Scheme holds the Go types of the script, the invariants and every process
	// that has no scheme of its own. The default is client-go's.
	Scheme *runtime.Scheme

	// CRDs names YAML files of CustomResourceDefinitions, or folders of them.
	CRDs []string
	// CRDFS is where CRDs are read from. The default is the disk. If CRDs is
	// empty, the files at the root of CRDFS are read.
	CRDFS fs.FS
	// CRDObjects are installed as well as CRDs.
	CRDObjects []*apiextensionsv1.CustomResourceDefinition

	// Processes are the programs that run against the API server.
	Processes []Process

	// Reset is called first in each run. It clears whatever the test keeps outside
	// the API server, such as a fake cloud or an invariant's memory.
	Reset func()

	// Script plays the user: it creates objects, sleeps with time.Sleep and edits
	// them. Its client has no cache, and its calls take no time and meet no fault,
	// even in an outage or while a webhook's process is down. An error fails the run. See also [Await],
	// [RestartProcess] and [StartOutage].
	Script func(ctx context.Context, c client.Client) error

	// Faults says which faults to search. With none, a search is one calm run.
	Faults Faults

	// Always is called after each stored write, with a reader of the API server's
	// true state. An error fails the run. It must not sleep or block.
	Always func(truth client.Reader, w Write) error
	// Finally is called once the cluster has settled. An error fails the run.
	Finally func(truth client.Reader) error

	// Settle is how long the run goes on after Script has returned and the last of
	// Faults has ended. Real controllers never go quiet, so a deadline stands in
	// for that. The default is 10 minutes and the limit ten years; a negative value
	// means no time at all.
	Settle time.Duration
	// ScriptTimeout is the virtual time in which Script must return. The default
	// is 24 hours.
	ScriptTimeout time.Duration
	// BlockTimeout is the real time for which the virtual clock may stand still
	// before the run fails with [ErrBlocked]. The default is 10 seconds. Raise it
	// when you use a debugger.
	BlockTimeout time.Duration

	// Latency is how long an API call of a process takes. The default is 2 to 10 ms.
	Latency Range
	// CacheLag is how long a write usually takes to reach a watch, and so a cache.
	// Each watch keeps its order. The default is 1 to 20 ms.
	CacheLag Range
	// ShuffleLists returns each List from a cache in an order that the seed
	// decides. Otherwise it is sorted by namespace and name, which hides code that
	// depends on an order that a real cache does not keep.
	ShuffleLists bool

	// OnCall injects faults of your own. It sees each call of each process, but for
	// watches, when the call is sent. It must not sleep or block. What it injects
	// is part of the World: a search neither varies nor shrinks it.
	OnCall func(Call) Effect
	// OnEvent sees each event on its way to a watch, and returns a delay to add to
	// CacheLag. Later events of that watch queue behind it. It must not sleep or block.
	OnEvent func(Event) time.Duration
}

// A Process is one program with one manager, such as an operator's pod.
type Process struct {
	// Name identifies the process in faults and reports, and is its default field
	// manager. It consists of letters, digits, '-', '_' and '.'.
	Name string

	// Options are the manager's options, as the program's main passes them. Those
	// of the cache, client and controllers apply, as do Logger and BaseContext.
	//
	// No socket is opened: the metrics, probe and pprof addresses are ignored, and
	// the API server calls webhooks directly. Leader election is skipped, since
	// there is one replica, which leads at once. Recorded events go to the log, and
	// are not stored. MapperProvider is replaced, and so is each controller's queue,
	// by one that keeps its priorities and rate limiter. Cache.NewInformer, an
	// HTTPClient, a controller's NewQueue and a Runnable that is an HTTP server are
	// refused with [ErrUnsupported].
	Options manager.Options

	// Setup adds controllers, webhooks, indexes and Runnables to the manager, as
	// SetupWithManager does. It is called again at each restart, so build the
	// reconcilers in here: a crash must lose their memory. The context ends when
	// the process does. In a crash each of its goroutines ends, as by runtime.Goexit,
	// at its next call or cached read: deferred functions run, but cannot reach the API.
	//
	// If Setup or a Runnable returns an error, the run fails. Once a fault has struck,
	// the process is restarted after 10 seconds instead, as a kubelet would do.
	//
	// Controllers must have reconcile.Request as their request type, or one that
	// was declared with [RegisterRequest].
	Setup func(ctx context.Context, mgr manager.Manager) error
}

// A Range is a span of durations, from which the seed draws evenly. The zero
// Range selects a default. If only Min is set, every draw is Min.
type Range struct{ Min, Max time.Duration }
