package script

import "github.com/rollsim/rollsim/model/spec"

// Workloads returns those of the cluster, whatever its kind.
func (c *Cluster) Workloads() []spec.Workload {
	switch {
	case c.Hosted != nil:
		return c.Hosted.Workloads
	case c.Plain != nil:
		return c.Plain.Workloads
	}
	return c.Windows.Workloads
}
