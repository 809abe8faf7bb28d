package spec

// A Workload is a Deployment or StatefulSet on a cluster's nodes, with its disruption budget.
type Workload struct {
	Name string `toml:"name,required,object"`
}
