// Package record holds what a run leaves behind: metrics, findings and, when
// asked for, a trace. It is plain data; later releases may add fields.
package record

// A Metric is something measured in every run. Store its name, not its number.
type Metric uint8

// The metrics: violations, their sum, blocked pools, costs, and work done.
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
	metricCount
)

type definition struct {
	name    string
	seconds bool
	worst   bool // the fleet's value is the largest, not the sum
	summary string
}

var definitions = [metricCount]definition{
	SpuriousRollouts:          {name: "spurious_rollouts", summary: "New targets that disrupted a node although nobody asked for them"},
	MissedRollouts:            {name: "missed_rollouts", summary: "Times that a pool stayed on unwanted inputs with no controller working on it"},
	OrphanedSecrets:           {name: "orphaned_secrets", summary: "Token and user-data Secrets left at the end that nothing names"},
	MissingSecrets:            {name: "missing_secrets", summary: "Secrets whose loss or staleness made a consumer fail, or left the target unusable"},
	OrphanedConfigMaps:        {name: "orphaned_configmaps", summary: "Guest copies left at the end that nobody wants"},
	ConfigGaps:                {name: "config_gaps", summary: "Wanted guest copies that were deleted, or absent or stale beyond patience"},
	ParallelUpgradeViolations: {name: "parallel_upgrade_violations", summary: "Episodes in which a controller took more nodes down than the limit"},
	SurgeViolations:           {name: "surge_violations", summary: "Episodes in which Machines were created above replicas plus surge"},
	PrematureCompletions:      {name: "premature_completions", summary: "Targets recorded as reached before they were"},
	FailedBoots:               {name: "failed_boots", summary: "Machines denied their user data or payload beyond patience"},
	Stuck:                     {name: "stuck", summary: "Pools that end with work pending and wait on a controller"},
	Violations:                {name: "violations", summary: "The sum of all violations"},
	Blocked:                   {name: "blocked", summary: "Pools that end waiting on a lasting fault or on their user; no violation"},
	Rollouts:                  {name: "rollouts", summary: "New targets"},
	NodesDisrupted:            {name: "nodes_disrupted", summary: "Nodes replaced or updated in place for a rollout"},
	SpuriousDisruptions:       {name: "spurious_disruptions", summary: "Those of them that did not need it"},
	Remediations:              {name: "remediations", summary: "Machines deleted by auto-repair"},
	RolloutSeconds:            {"rollout_seconds", true, true, "The longest rollout, from new target to last node"},
	CompletionLagSeconds:      {"completion_lag_seconds", true, true, "The longest wait from last node to the pool saying so"},
	PeakUnavailable:           {"peak_unavailable", false, true, "Most nodes unavailable at once, in the worst pool or Windows cluster"},
	PeakSurge:                 {"peak_surge", false, true, "Most machines above replicas at once, in the worst pool or Windows cluster"},
	PeakExtraMachines:         {"peak_extra_machines", false, true, "Most machines above replicas at once, over the whole fleet"},
	PeakUpgradeLabels:         {"peak_upgrade_labels", false, true, "Most Windows nodes labelled as upgrading at once: all that upstream's checker sees"},
	UnavailableNodeSeconds:    {"unavailable_node_seconds", true, false, "Unavailable nodes, summed over time"},
	SurgeNodeSeconds:          {"surge_node_seconds", true, false, "Machines above replicas, summed over time"},
	OrphanSecretSeconds:       {"orphan_secret_seconds", true, false, "Secrets that nothing names, summed over time"},
	ConfigGapSeconds:          {"config_gap_seconds", true, false, "Time for which wanted guest copies were absent or stale"},
	APIWrites:                 {name: "api_writes", summary: "Write calls that controllers made, failed ones included"},
	Reconciles:                {name: "reconciles", summary: "Reconciles that ran"},
	Events:                    {name: "events", summary: "Events that the simulator ran; zero for a single pool"},
}

// Metrics lists every metric, violations first.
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

// String returns the name that scenarios and results use.
func (m Metric) String() string { return definitions[m].name }

// Summary says in one line what the metric counts.
func (m Metric) Summary() string { return definitions[m].summary }

// IsViolation reports whether the metric is a term of [Violations].
func (m Metric) IsViolation() bool { return m < Violations }

// IsSeconds reports whether the metric is a time, which [Values] holds in milliseconds.
func (m Metric) IsSeconds() bool { return definitions[m].seconds }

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
		if d.worst {
			v[m] = max(v[m], pool[m])
		} else {
			v[m] += pool[m]
		}
	}
}
