package api

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// HyperShift's kinds. A HostedCluster and a NodePool have their scope's name.
var (
	HostedClusters = kube.NewKind[kube.None, HostedClusterSpec, HostedClusterStatus](kube.KindOptions{Resource: "hostedcluster"})
	NodePools      = kube.NewKind[NodePoolMarks, NodePoolSpec, NodePoolStatus](kube.KindOptions{Resource: "nodepool"})
	Tokens         = kube.NewKind[TokenMarks, TokenData, kube.None](kube.KindOptions{Resource: "token", Plain: true, Stream: "Secret"})
	UserDatas      = kube.NewKind[UserDataMarks, UserDataData, kube.None](kube.KindOptions{Resource: "user-data", Plain: true, Stream: "Secret"})
)

type (
	// A HostedCluster also stands for its HostedControlPlane.
	HostedCluster = kube.Object[kube.None, HostedClusterSpec, HostedClusterStatus]
	// A NodePool holds the content of its user's ConfigMaps among its inputs.
	NodePool = kube.Object[NodePoolMarks, NodePoolSpec, NodePoolStatus]
	// A Token is the Secret from which the ignition server renders one config.
	Token = kube.Object[TokenMarks, TokenData, kube.None]
	// A UserData is the Secret that tells a new machine which token to present.
	UserData = kube.Object[UserDataMarks, UserDataData, kube.None]
)

// HostedClusterSpec is what the user asks of a cluster.
type HostedClusterSpec struct {
	Platform Platform
	Release  Release
	Inputs   kube.Map
}

// HostedClusterStatus is a cluster's version history.
type HostedClusterStatus struct {
	Newest             Release // finished or not
	Completed          Release
	ObservedGeneration int32
}

// NodePoolMarks are the annotations in which the operator records what a pool has reached.
type NodePoolMarks struct {
	Current         Hash // nodePoolCurrentConfigVersion: the full hash
	CurrentConfig   Hash // nodePoolCurrentConfig: the short hash
	CurrentTemplate Hash // nodePoolPlatformMachineTemplate
	Baseline        Hash // nodePoolCurrentRolloutConfig
	InProgress      Hash // nodePoolInProgressRolloutConfig
}

// NodePoolSpec is what the user asks of a pool.
type NodePoolSpec struct {
	Replicas       int32 // unused while Autoscale is enabled
	Autoscale      Autoscale
	Strategy       Strategy
	MaxSurge       Amount
	MaxUnavailable Amount
	DrainTimeout   time.Duration
	StartupTimeout time.Duration
	UnreadyTimeout time.Duration // zero means the platform's default
	MaxUnhealthy   Amount        // zero means the default, and 0% none
	AutoRepair     bool
	Paused         bool
	Release        Release
	Inputs         kube.Map
	// RolloutAfter is when its user last asked for a restart, or zero. The operator hands it on to the template.
	RolloutAfter time.Duration
}

// NodePoolStatus is a pool's version and conditions.
type NodePoolStatus struct {
	Version          Release
	Replicas         int32
	UpdatingConfig   bool
	UpdatingVersion  bool
	UpdatingTemplate bool
	UpdatePending    bool // ConfigUpdatePending
	ReachedIgnition  bool
	Invalid          string // why the controller refuses the spec, if it does
}

// Updating reports whether any of the Updating conditions is true.
func (s NodePoolStatus) Updating() bool {
	return s.UpdatingConfig || s.UpdatingVersion || s.UpdatingTemplate
}

// TokenMarks are a token Secret's annotations.
type TokenMarks struct {
	Hash      Hash
	Expiring  bool
	Reached   bool // a machine has fetched its payload
	ExpiresAt time.Duration
	IssuedAt  time.Duration // of the present token
}

// A Credential is the value that a machine presents to the ignition server.
type Credential uint32

func (c Credential) String() string { return Hash(c).String() }

// TokenData is a token Secret's data.
type TokenData struct {
	Token, OldToken Credential
	Rendered        bool
	// Config holds the inputs as they were when the Secret was created.
	Config kube.Map
	// Content is the hash of the pull secret and trust bundle. No payload can be
	// rendered once theirs differs.
	Content Hash
	// Configuration is the hash of the cluster's spec.configuration. No payload can be rendered
	// while that differs either, but the operator keeps this one up to date in the target's token.
	Configuration Hash
	// Payload is Config, with the operator's latest values of the inputs that reach new machines
	// although they feed no hash.
	Payload kube.Map
}

// UserDataMarks are a user-data Secret's annotations.
type UserDataMarks struct{ Hash Hash }

// UserDataData is a user-data Secret's data.
type UserDataData struct{ Token Credential }

// TokenKey returns the key of a pool's token Secret for a hash.
func TokenKey(pool *kube.Scope, h Hash) kube.Key { return secretKey("token-", pool, h) }

// UserDataKey returns the key of a pool's user-data Secret for a hash.
func UserDataKey(pool *kube.Scope, h Hash) kube.Key { return secretKey("user-data-", pool, h) }

func secretKey(prefix string, pool *kube.Scope, h Hash) kube.Key {
	digits := h.digits()
	return kube.Key{Scope: pool, Name: prefix + pool.Name() + "-" + string(digits[:])}
}

// ExpireToken stamps a token Secret to expire after grace, unless it has a stamp
// already. The ignition server deletes it at its first look after that time.
func ExpireToken(ctx context.Context, token *Token, grace time.Duration) error {
	if token == nil || token.Marks.Expiring {
		return nil
	}
	next := *token
	next.Marks.Expiring, next.Marks.ExpiresAt = true, kube.Now(ctx)+grace
	return kube.IgnoreNotFound(Tokens.Update(ctx, &next))
}
