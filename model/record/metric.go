// Package record holds what a run leaves behind: metrics, findings and, when
// asked for, a trace. It is plain data; later releases may add fields.
package record

import "fmt"

// A Metric is something measured in every run. Store its name, not its number.
type Metric uint8

// The metrics. Their values and their order, which is that of a CSV's columns, are
// promised, so a new one goes last. Its row in definitions says all else about it.
const (
	SpuriousRollouts Metric = iota
	MissedRollouts
	OrphanedSecrets
	MissingSecrets
	OrphanedConfigMaps
	ConfigGaps
	ParallelUpgradeViolations
	SurgeViolations
	PrematureCompletions
	FailedBoots
	Stuck
	Violations
	Blocked
	Rollouts
	NodesDisrupted
	SpuriousDisruptions
	Remediations
	RolloutSeconds
	CompletionLagSeconds
	PeakUnavailable
	PeakSurge
	PeakExtraMachines
	PeakUpgradeLabels
	UnavailableNodeSeconds
	SurgeNodeSeconds
	OrphanSecretSeconds
	ConfigGapSeconds
	APIWrites
	Reconciles
	Events
	InvariantViolations
	NodesLost
	UndrainedNodes
	OrphanedNodes
	PeakClusterUnavailable
	ExcusedActs
	FinishSeconds
	PeakRollingPools
	FailedPools
	UnstartedPools
	Evictions
	PeakWorkloadUnavailable
	WorkloadOutageSeconds
	BudgetBreaches
	metricCount
)

// A definition is all that the rest of rollsim knows of a metric.
type definition struct {
	name    string
	traits  traits
	summary string
}

// traits say how a metric differs from a plain count that is summed over the pools.
type traits uint8

const (
	count     traits = 0
	violation traits = 1 << iota // it is a term of Violations, and each one is a finding
	finding                      // each one is a finding, though no violation
	seconds                      // it is a time
	worst                        // the fleet's value is the largest of the pools', not their sum
)

var definitions = [metricCount]definition{
	SpuriousRollouts: {"spurious_rollouts", violation,
		"New targets that disrupted a node although nobody asked for them"},
	MissedRollouts: {"missed_rollouts", violation,
		"Times that a pool stayed on unwanted inputs with no controller working on it"},
	OrphanedSecrets: {"orphaned_secrets", violation,
		"Token and user-data Secrets left at the end that nothing names"},
	MissingSecrets: {"missing_secrets", violation,
		"Secrets whose loss or staleness made a consumer fail, or left the target unusable"},
	OrphanedConfigMaps: {"orphaned_configmaps", violation,
		"Guest copies left at the end that nobody wants"},
	ConfigGaps: {"config_gaps", violation,
		"Wanted guest copies that were deleted, or absent or stale beyond patience"},
	ParallelUpgradeViolations: {"parallel_upgrade_violations", violation,
		"Episodes in which a controller took more nodes down than the limit"},
	SurgeViolations: {"surge_violations", violation,
		"Episodes in which Machines were created above replicas plus surge"},
	PrematureCompletions: {"premature_completions", violation,
		"Targets recorded as reached before they were"},
	FailedBoots: {"failed_boots", violation,
		"Machines denied their user data or payload beyond patience"},
	Stuck: {"stuck", violation,
		"Pools that end with work pending and wait on a controller"},
	Violations: {"violations", count,
		"The sum of all violations"},
	Blocked: {"blocked", finding,
		"Pools that end waiting on a lasting fault or on their user; no violation"},
	Rollouts: {"rollouts", count,
		"New targets"},
	NodesDisrupted: {"nodes_disrupted", count,
		"Nodes replaced or updated in place for a rollout"},
	SpuriousDisruptions: {"spurious_disruptions", count,
		"Those of them that did not need it"},
	Remediations: {"remediations", count,
		"Machines deleted by auto-repair"},
	RolloutSeconds: {"rollout_seconds", seconds | worst,
		"The longest rollout, from new target to last node"},
	CompletionLagSeconds: {"completion_lag_seconds", seconds | worst,
		"The longest wait from last node to the pool saying so"},
	PeakUnavailable: {"peak_unavailable", worst,
		"Most nodes unavailable at once, in the worst pool or Windows cluster"},
	PeakSurge: {"peak_surge", worst,
		"Most machines above replicas at once, in the worst pool or Windows cluster"},
	PeakExtraMachines: {"peak_extra_machines", worst,
		"Most machines above replicas at once, over the whole fleet"},
	PeakUpgradeLabels: {"peak_upgrade_labels", worst,
		"Most Windows nodes labelled as upgrading at once: all that upstream's checker sees"},
	UnavailableNodeSeconds: {"unavailable_node_seconds", seconds,
		"Unavailable nodes, summed over time"},
	SurgeNodeSeconds: {"surge_node_seconds", seconds,
		"Machines above replicas, summed over time"},
	OrphanSecretSeconds: {"orphan_secret_seconds", seconds,
		"Secrets that nothing names, summed over time"},
	ConfigGapSeconds: {"config_gap_seconds", seconds,
		"Time for which wanted guest copies were absent or stale"},
	APIWrites: {"api_writes", count,
		"Write calls that controllers made, failed ones included"},
	Reconciles: {"reconciles", count,
		"Reconciles that ran"},
	Events: {"events", count,
		"Events that the simulator ran; zero for a single pool"},
	InvariantViolations: {"invariant_violations", violation,
		"Episodes in which an invariant of your own did not hold"},
	NodesLost: {"nodes_lost", finding,
		"Healthy machines that a controller deleted though no rollout, scale-down or user called for it"},
	UndrainedNodes: {"undrained_nodes", finding,
		"Live nodes terminated, rebooted or updated before a drain had finished"},
	OrphanedNodes: {"orphaned_nodes", finding,
		"Nodes left at the end with no Machine"},
	PeakClusterUnavailable: {"peak_cluster_unavailable", worst,
		"Most nodes unavailable at once over all pools of a cluster, in the worst cluster"},
	ExcusedActs: {"excused_acts", count,
		"Acts past a limit that were let pass, since the controller could not have known better"},
	FinishSeconds: {"finish_seconds", seconds | worst,
		"From the first change until the last pool is on its target"},
	PeakRollingPools: {"peak_rolling_pools", worst,
		"Most pools in a rollout at once"},
	FailedPools: {"failed_pools", count,
		"Pools that missed a change's deadline"},
	UnstartedPools: {"unstarted_pools", count,
		"Pools that a halt kept a change from reaching"},
	Evictions: {"evictions", count,
		"Pods evicted"},
	PeakWorkloadUnavailable: {"peak_workload_unavailable", worst,
		"Most pods of one workload not Ready at once"},
	WorkloadOutageSeconds: {"workload_outage_seconds", seconds,
		"Time for which a workload had no Ready pod, summed"},
	BudgetBreaches: {"budget_breaches", finding,
		"Pods that a controller took down past their disruption budget"},
}

// Metrics lists every metric, in the order of the constants.
func Metrics() []Metric {
	all := make([]Metric, metricCount)
	for i := range all {
		all[i] = Metric(i)
	}
	return all
}

// ParseMetric returns the metric of this name.
func ParseMetric(name string) (Metric, bool) {
	for m, d := range definitions {
		if d.name == name {
			return Metric(m), true
		}
	}
	return 0, false
}

// definition makes up one for a number that is no metric, which Go code may put in a result.
func (m Metric) definition() definition {
	if m >= metricCount {
		return definition{name: fmt.Sprintf("Metric(%d)", uint8(m))}
	}
	return definitions[m]
}

// String returns the name that scenarios and results use.
func (m Metric) String() string { return m.definition().name }

// Summary says in one line what the metric counts.
func (m Metric) Summary() string { return m.definition().summary }

// IsViolation reports whether the metric is a term of [Violations].
func (m Metric) IsViolation() bool { return m.definition().traits&violation != 0 }

// HasFindings reports whether each one that the metric counts is a [Finding]. That is so of the
// violations, of [Blocked], and of the harms that are no violation.
func (m Metric) HasFindings() bool { return definitions[m].traits&(violation|finding) != 0 }

// IsSeconds reports whether the metric is a time, which [Values] holds in milliseconds.
func (m Metric) IsSeconds() bool { return m.definition().traits&seconds != 0 }

// Values holds every metric as an integer, so that sums are exact in any order.
// Times are in milliseconds. Its length grows when a release adds a metric.
type Values [metricCount]int64

// Float returns a metric in the unit of its name.
func (v *Values) Float(m Metric) float64 {
	if m.IsSeconds() {
		return float64(v[m]) / 1000
	}
	return float64(v[m])
}

// Include adds one pool's values to a fleet's: peaks and longest times by their
// maximum, and the rest by their sum.
func (v *Values) Include(pool *Values) {
	for m, d := range &definitions {
		if d.traits&worst != 0 {
			v[m] = max(v[m], pool[m])
		} else {
			v[m] += pool[m]
		}
	}
}
