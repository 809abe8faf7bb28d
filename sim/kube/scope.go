// Package kube simulates an API server and the controllers that run against it.
package kube

// A Scope is a namespace, or the objects of one pool within it.
type Scope struct{}
