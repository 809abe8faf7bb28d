package clusterapi

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// The model's names for the kinds that a pool has. Faults and events use them.
const (
	deployments      spec.Resource = "machinedeployment"
	sets             spec.Resource = "machineset"
	machines         spec.Resource = "machine"
	healthChecks     spec.Resource = "health-check"
	infraMachines    spec.Resource = "infra-machine"
	bootstrapConfigs spec.Resource = "bootstrap-config"
	nodes            spec.Resource = "node"
	pods             spec.Resource = "pod"
)

// A poolKind is one of those kinds.
type poolKind struct {
	resource spec.Resource
	// suffixes is how many random suffixes its names add to the MachineDeployment's.
	suffixes int
}

var poolKinds = map[string]poolKind{
	"MachineDeployment":  {deployments, 0},
	"MachineHealthCheck": {healthChecks, 0},
	"MachineSet":         {sets, 1},
	"Machine":            {machines, 2},
	infraMachine.kind:    {infraMachines, 2},
	bootstrapConfig.kind: {bootstrapConfigs, 2},
	"Node":               {nodes, 2},
	"Pod":                {pods, 2},
}

const (
	suffixLength = len("-x7k2q")
	// longestPoolName leaves room for both suffixes. Cluster API would cut a longer one short.
	longestPoolName = validation.DNS1123LabelMaxLength - 2*suffixLength
)

func resourceOf(kind string) spec.Resource {
	if k, ok := poolKinds[kind]; ok {
		return k.resource
	}
	return spec.Resource(strings.ToLower(kind))
}

// apiOf returns the API server that would hold a kind, given its plural. Here one server plays both.
func apiOf(plural string) spec.API {
	switch plural {
	case "nodes", "pods", "namespaces", "persistentvolumes", "volumeattachments":
		return spec.Guest
	}
	return spec.Management
}

// A cluster is one of the setup's.
type cluster struct {
	engine.Cluster
	index int
	// id names its namespace, its Cluster, its control plane and its manager's process.
	id    string
	pools map[string]*pool // by id

	reconciles map[reconcileKey]*reconciliation // the latest of each
	watches    map[string][]context.CancelFunc  // by the kind's plural
	// crash is the report of a fault that has struck a call on its way, and will kill the manager.
	crash *engine.Event
}

// A pool is one of the setup's.
type pool struct {
	engine.Pool
	index   int
	cluster *cluster
	// id names its MachineDeployment and health check. It is the pool's name, if Cluster API can take that whole.
	id       string
	restarts int // as last applied
	work     kube.Work
}

// A fleet finds clusters and pools, by the setup's indexes and by the names of their objects.
type fleet struct {
	clusters []*cluster
	pools    []*pool
	byID     map[string]*cluster
}

func newFleet(setup engine.Setup) fleet {
	f := fleet{byID: map[string]*cluster{}}
	for i, given := range setup.Clusters {
		c := &cluster{Cluster: given, index: i, id: fmt.Sprint("cluster-", i), pools: map[string]*pool{}}
		c.reconciles, c.watches = map[reconcileKey]*reconciliation{}, map[string][]context.CancelFunc{}
		f.clusters, f.byID[c.id] = append(f.clusters, c), c
	}
	for i, given := range setup.Pools {
		p := &pool{Pool: given, index: i, cluster: f.clusters[given.Cluster], id: given.Name}
		if len(p.id) > longestPoolName || validation.IsDNS1123Label(p.id) != nil {
			p.id = fmt.Sprint("pool.", i) // no name that is kept has a dot
		}
		f.pools, p.cluster.pools[p.id] = append(f.pools, p), p
	}
	return f
}

// poolOf returns the pool of an object, or nil if it has none.
func (c *cluster) poolOf(kind, name string) *pool {
	k, ok := poolKinds[kind]
	if !ok {
		return nil
	}
	return c.pools[name[:max(0, len(name)-k.suffixes*suffixLength)]]
}
