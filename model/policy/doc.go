// Package policy defines the decisions that controllers leave to a policy.
//
// A policy gets what upstream code could get. Its context is its controller's,
// so it can read, write and call [kube.RequeueAfter], under that controller's
// faults. It is built anew each time its process starts, so whatever must
// outlast a restart belongs in an object.
package policy

import "github.com/rollsim/rollsim/sim/kube"

// A Host is a controller that consults policies.
type Host string

// The hosts, with the keys that they reconcile.
const (
	NodePoolHost       Host = "nodepool"        // a pool's Scope.Key
	JanitorHost        Host = "janitor"         // a token or user-data Secret's
	MirrorHost         Host = "mirror"          // a cluster's Scope.Key
	InPlaceHost        Host = "in-place"        // a pool's Scope.Key
	WindowsMachineHost Host = "windows-machine" // a WindowsMachine's
	BYOHHost           Host = "byoh"            // the BYOH set's Scope.Key
	RebootHost         Host = "reboot"          // a WindowsNode's
)

// A Watcher is a policy that needs events which its hosts do not watch.
type Watcher interface {
	Watches(Host) []kube.Watch
}
