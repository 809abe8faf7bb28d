// Package objects defines the kinds that controllers use and policies do not,
// and the small sequences of calls that controllers share.
package objects

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// The kinds.
var (
	InfraMachines = kube.NewKind[InfraMarks, InfraSpec, InfraStatus](kube.KindOptions{Resource: "infra-machine"})
	HealthChecks  = kube.NewKind[kube.None, HealthCheckSpec, kube.None](kube.KindOptions{Resource: "health-check"})
	Demands       = kube.NewKind[kube.None, DemandSpec, kube.None](kube.KindOptions{Resource: "demand", API: kube.Remote})
	CoreConfigs   = kube.NewKind[kube.None, kube.Map, kube.None](kube.KindOptions{Resource: "core-configmap", Plain: true, Stream: "ConfigMap"})
	TuningConfigs = kube.NewKind[kube.None, kube.Map, kube.None](kube.KindOptions{Resource: "tuning-configmap", Plain: true, Stream: "ConfigMap"})
)

type (
	// An InfraMachine is a provider's side of the Machine of the same name.
	InfraMachine = kube.Object[InfraMarks, InfraSpec, InfraStatus]
	// A HealthCheck is a pool's MachineHealthCheck.
	HealthCheck = kube.Object[kube.None, HealthCheckSpec, kube.None]
	// A Demand stands for the pods that an autoscaler sizes a pool by.
	Demand = kube.Object[kube.None, DemandSpec, kube.None]
	// A Config is a ConfigMap that carries some inputs: a cluster's core config,
	// or what the tuning operator has generated for a pool.
	Config = kube.Object[kube.None, kube.Map, kube.None]
)

// InfraMarks says whether the Machine has taken ownership, for which the provider waits.
type InfraMarks struct{ Claimed bool }

// InfraSpec is the template that a machine was made from.
type InfraSpec struct{ Template api.MachineTemplate }

// InfraStatus is the state of the instance.
type InfraStatus struct{ Provisioned, Failed bool }

// HealthCheckSpec is how long a machine may be unhealthy, and how many may be.
type HealthCheckSpec struct {
	StartupTimeout, NodeTimeout time.Duration
	MaxUnhealthy                api.Amount
}

// DemandSpec is the number of nodes that the pods need.
type DemandSpec struct{ Nodes int32 }

// LegacyHAProxyConfig is the name of the core config that an old control-plane operator writes.
const LegacyHAProxyConfig = "ignition-config-apiserver-haproxy"

// A CoreRole is a core config's name, and the cluster input that travels in it.
type CoreRole struct {
	Name, Input string
	Always      bool // it exists even if the input is not set
}

// CoreRoles lists the core configs.
var CoreRoles = []CoreRole{
	{"ignition-config-fips", api.InputCoreRendering, true},
	{"ignition-config-ssh-key", api.InputSSHKey, true},
	{"ignition-config-image-sources", api.InputImageSources, false},
	{LegacyHAProxyConfig, api.InputLegacyHAProxy, false},
}
