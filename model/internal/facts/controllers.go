package facts

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Controller is one that acts, with the kinds that its work rests on. A delay
// to any other process, controller or kind is nothing to it.
type Controller struct {
	Process spec.Process
	Name    spec.Controller // empty for every one of the process
	reads   []kube.KindOptions
}

func controller[Name ~string](process spec.Process, name Name, reads ...kube.KindOptions) Controller {
	return Controller{process, spec.Controller(name), reads}
}

// feels reports whether a delay bears on the controller.
func (c Controller) feels(d delayKey) bool {
	switch d.cause {
	case kube.Outage:
		return slices.ContainsFunc(c.reads, func(k kube.KindOptions) bool { return k.API == d.api })
	case kube.LateEvent:
		reads := func(k kube.KindOptions) bool { return k.Resource == d.resource }
		return d.process == c.Process && slices.ContainsFunc(c.reads, reads)
	default:
		return d.process == c.Process && (d.controller == "" || c.Name == "" || d.controller == c.Name)
	}
}

// The kinds, by short names.
var (
	hostedClusters = api.HostedClusters.KindOptions
	nodePools      = api.NodePools.KindOptions
	tokens         = api.Tokens.KindOptions
	userData       = api.UserDatas.KindOptions
	coreConfigs    = objects.CoreConfigs.KindOptions
	tuningConfigs  = objects.TuningConfigs.KindOptions
	sourceConfigs  = api.SourceConfigs.KindOptions
	guestConfigs   = api.GuestConfigs.KindOptions
	records        = api.Records.KindOptions
	deployments    = api.MachineDeployments.KindOptions
	sets           = api.MachineSets.KindOptions
	machines       = api.Machines.KindOptions
	infraMachines  = objects.InfraMachines.KindOptions
	healthChecks   = objects.HealthChecks.KindOptions
	demands        = objects.Demands.KindOptions
	controlPlanes  = objects.ControlPlanes.KindOptions
	nodes          = api.Nodes.KindOptions

	windowsNodes     = []kube.KindOptions{api.WindowsSets.KindOptions, api.WindowsMachines.KindOptions, api.WindowsNodes.KindOptions}
	windowsSecrets   = []kube.KindOptions{api.WindowsKeys.KindOptions, api.WindowsUserDatas.KindOptions}
	everyWindowsKind = slices.Concat(windowsNodes, windowsSecrets, []kube.KindOptions{records})
)

// The controllers, with all that they read.
var (
	Operator = controller(spec.Operator, policy.NodePoolHost, hostedClusters, nodePools, tokens, userData,
		coreConfigs, tuningConfigs, sourceConfigs, records, deployments, sets, machines, healthChecks)
	Janitor = controller(spec.Operator, policy.JanitorHost, hostedClusters, nodePools, tokens, userData,
		coreConfigs, tuningConfigs, deployments, sets, machines)
	IgnitionServer = controller(spec.IgnitionServer, "", tokens, hostedClusters)

	Mirror   = controller(spec.HCCO, policy.MirrorHost, hostedClusters, sourceConfigs, guestConfigs, records)
	Upgrader = controller(spec.HCCO, policy.InPlaceHost, sets, machines, nodes, tokens)
	Drainer  = controller(spec.HCCO, objects.DrainerController, nodes)

	DeploymentController = controller(spec.CAPI, "machinedeployment", deployments, sets)
	SetController        = controller(spec.CAPI, objects.MachineSetController, sets, machines, controlPlanes)
	MachineController    = controller(spec.CAPI, "machine", deployments, machines, infraMachines, nodes)
	Provider             = controller(spec.CAPI, "provider", infraMachines, userData)
	HealthChecker        = controller(spec.CAPI, "health-check", healthChecks, machines, nodes)
	Autoscaler           = controller(spec.CAPI, objects.AutoscalerController, demands, deployments, sets, machines)
	TopologyController   = controller(spec.CAPI, objects.TopologyController, objects.Topologies.KindOptions,
		objects.TopologyEntries.KindOptions, controlPlanes, deployments, machines, healthChecks)

	WMCO       = controller(spec.WMCO, "", everyWindowsKind...)
	MachineAPI = controller(spec.MachineAPI, "", windowsNodes...)
)

// Some decisions rest on fewer kinds than their controller reads.
var (
	// A target is made of inputs, or is held at what the workload or a token has recorded of them.
	inputsReader   = Operator.on(hostedClusters, nodePools, coreConfigs, tuningConfigs, deployments, sets, tokens)
	progressReader = Operator.on(nodePools, deployments, sets, machines)
	sourceWriter   = Operator.on(nodePools, sourceConfigs, records)
	nodeReader     = MachineController.on(nodes, machines)
	demandReader   = Autoscaler.on(demands)
	nodePicker     = Upgrader.on(sets, machines, nodes)
	windowsPicker  = WMCO.on(append(slices.Clip(windowsNodes), records)...)
)

func (c Controller) on(reads ...kube.KindOptions) Controller {
	c.reads = reads
	return c
}

// relays reports whether a delay is to a controller whose writes another's decision rests on.
func relays(d delayKey) bool {
	relaying := [...]*Controller{&Operator, &DeploymentController, &SetController, &MachineController, &MachineAPI, &TopologyController}
	return slices.ContainsFunc(relaying[:], func(c *Controller) bool { return c.feels(d) })
}
