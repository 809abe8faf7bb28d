package record

// A Reason says in which way a [Finding] came about. Later releases may add more.
type Reason string

// The reasons for violations.
const (
	// Of [SpuriousRollouts].
	NeedlessTarget Reason = "needless-target" // it differs in nothing that should reach existing nodes
	UnwantedTarget Reason = "unwanted-target" // it has a value that nobody asked for

	// Of [MissedRollouts].
	ChangeIgnored Reason = "change-ignored"

	// Of [OrphanedSecrets] and [OrphanedConfigMaps].
	TokenLeft    Reason = "token-left"
	UserDataLeft Reason = "user-data-left"
	CopyLeft     Reason = "copy-left"

	// Of [MissingSecrets].
	TokenGone         Reason = "token-gone"
	TokenUnrenderable Reason = "token-unrenderable" // the cluster no longer matches its hashes
	TokenReplaced     Reason = "token-replaced"     // the Secret no longer has the token that a machine holds
	UserDataGone      Reason = "user-data-gone"
	UserDataStale     Reason = "user-data-stale" // it embeds a token that the ignition server has dropped

	// Of [ConfigGaps].
	CopyDeleted Reason = "copy-deleted"
	CopyAbsent  Reason = "copy-absent"
	CopyStale   Reason = "copy-stale"

	// Of [ParallelUpgradeViolations] and [SurgeViolations].
	TooManyUnavailable Reason = "too-many-unavailable"
	TooManyMachines    Reason = "too-many-machines"

	// Of [PrematureCompletions].
	NodesOffTarget Reason = "nodes-off-target"
	NodesNotJoined Reason = "nodes-not-joined"

	// Of [FailedBoots].
	UserDataDenied Reason = "user-data-denied"
	PayloadDenied  Reason = "payload-denied"

	// Of [Stuck].
	ControllerIdle Reason = "controller-idle"
)

// The reasons for violations that are the work of Cluster API's own code, where no policy has a say.
const (
	// Of [SurgeViolations].
	DuplicateMachine Reason = "duplicate-machine" // a MachineSet created a Machine beyond its own replicas
	TwinMachineSet   Reason = "twin-machineset"   // a MachineDeployment created a MachineSet while its cache lacked the one before

	// Of [PrematureCompletions] in a plain pool, whose only record is its MachineDeployment's status.
	EarlyCounters Reason = "early-counters"

	// Of [Stuck].
	InfraMachineDeleted Reason = "inframachine-deleted" // by its MachineSet, which took its Machine's creation to have failed
)

// IsClusterAPIDefect reports whether the reason is a defect of Cluster API's that no policy can prevent.
func (r Reason) IsClusterAPIDefect() bool {
	return r == DuplicateMachine || r == TwinMachineSet || r == EarlyCounters || r == InfraMachineDeleted
}

// The reasons for harms that are no violation.
const (
	// Of [NodesLost].
	RepairedHealthy   Reason = "repaired-healthy"
	RepairedRebooting Reason = "repaired-rebooting" // it was down only for an update
	ScaledBelowNeed   Reason = "scaled-below-need"  // its set took it, though the pool then had too few nodes
	ReplacedOnTarget  Reason = "replaced-on-target"

	// Of [UndrainedNodes].
	DrainCutShort Reason = "drain-cut-short"
	NeverDrained  Reason = "never-drained"

	// Of [BudgetBreaches].
	BudgetOverridden Reason = "budget-overridden" // its node went down before its drain had finished

	// Of [OrphanedNodes].
	NodeLeft Reason = "node-left"
)

// What a controller could not have known, in one of the [ExcusedActs].
const (
	UnseenLoss     Reason = "unseen-loss"     // that a node had gone down
	UnseenRecovery Reason = "unseen-recovery" // that a node had come up
	UnseenMachine  Reason = "unseen-machine"  // that another MachineSet had created one
	UnseenEdit     Reason = "unseen-edit"     // that a limit, a size, an input or the target had changed
)

// What a pool that ends [Blocked] waits on.
const (
	// Its user.
	Paused         Reason = "paused"
	ReleaseRefused Reason = "release-refused"
	ConfigMissing  Reason = "config-missing"
	OnDelete       Reason = "on-delete"
	NodeDeleted    Reason = "node-deleted"
	RepairHeldBack Reason = "repair-held-back" // more machines are unhealthy than the health check will repair
	RepairLoop     Reason = "repair-loop"
	AutoscalerLoop Reason = "autoscaler-loop"

	// A workload, whose budget refuses an eviction.
	DisruptionBudget Reason = "disruption-budget"

	// Plain Cluster API, working as designed.
	UpgradeDeferred Reason = "upgrade-deferred"
	UpgradeHeld     Reason = "upgrade-held"    // by it or by a pool before it
	UpgradePending  Reason = "upgrade-pending" // the control plane or another pool has its topology's turn
	PreflightFailed Reason = "preflight-failed"

	// A fault that holds up one of its machines.
	PhaseHeldUp     Reason = "phase-held-up"
	PhaseFailed     Reason = "phase-failed"
	NoCapacity      Reason = "no-capacity"
	MachineRefused  Reason = "machine-refused" // it failed for good, for want of capacity
	NodeDown        Reason = "node-down"
	UserDataDeleted Reason = "user-data-deleted"
	TokenDeleted    Reason = "token-deleted"
	TokenLapsed     Reason = "token-lapsed"     // while a fault held up the machine
	UserDataLapsed  Reason = "user-data-lapsed" // while a fault held up the operator

	// Neither.
	LastingFault   Reason = "lasting-fault" // it holds up the controllers for ever
	SettleTooShort Reason = "settle-too-short"
)
