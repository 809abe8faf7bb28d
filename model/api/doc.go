// Package api defines the objects that controllers and policies read and write.
//
// Each is a [kube.Object] that keeps only the fields which bear on rollouts.
// Objects of a pool or Windows set live in its scope, and objects of a whole
// cluster in that scope's parent.
package api
