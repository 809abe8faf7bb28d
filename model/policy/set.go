package policy

import "github.com/rollsim/rollsim/model/api"

// A Set holds one policy for each decision point. Each field builds its
// policy anew, as happens whenever its process starts.
type Set struct {
	Rollout    func() Rollout
	Secrets    func() Secrets
	Completion func() Completion
	Planner    func() Planner
	Mirror     func() Mirror
	InPlace    func() InPlace
	Windows    func() Windows

	// MaxParallel is how many Windows nodes the user allows to be down at once.
	MaxParallel int
}

// A Build identifies the code of one process. Only the fields that apply to it are set.
type Build struct {
	// Operator is set for the HyperShift operator, which runs Rollout, Secrets,
	// Completion and the operator's side of Mirror. It lists the versions in the
	// order in which they first ran, up to the one now starting: a version ships
	// its predecessor's policies, unless it has its own.
	Operator []string
	// WMCO is the same for WMCO, which runs Windows.
	WMCO []string
	// Release is set for the processes of a hosted control plane, which run
	// Planner, InPlace and the guest's side of Mirror.
	Release api.Release
}

// A Source says which policies a build ships. Concurrent runs call it.
type Source func(Build) Set
