// Package policy defines the decisions that controllers leave to a policy.
package policy

// The decision points.
type (
	Rollout    interface{}
	Secrets    interface{}
	Completion interface{}
	Planner    interface{}
	Mirror     interface{}
	InPlace    interface{}
	Windows    interface{}
)
