// Package kube simulates Kubernetes API servers and the controller-runtime
// machinery that runs against them: lagging caches, work queues, restarts and
// faults. It knows nothing of rollouts.
//
// A reconcile is straight-line code on a [sim.Process]. Its context carries the
// controller's client and clock. A write or a live read takes virtual time,
// holds the worker and lets others run; a cached read is free and may be stale.
//
// It departs from the real thing in these ways:
//   - A call is applied when its response arrives, never later.
//   - The API servers of a world share one store and one counter of resource
//     versions. Their watches and outages are separate.
//   - Watch events keep their order within a kind and a namespace.
//   - Watches come back the moment that an outage ends, with no back-off.
//   - A process resyncs all its kinds together, and only for the controllers that reconcile them.
//   - The garbage collector has no cache and meets no faults.
package kube
