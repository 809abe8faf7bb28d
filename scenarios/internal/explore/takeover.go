package explore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// In a takeover the fleet starts under upstream's policies, and an upgrade of every process brings
// the variant's. That is how a fix reaches a real fleet: it meets whatever the old code left behind.
const (
	takeoverVersion = "takeover"
	// An operator takes this long to restart, and a control plane to replace its config operator.
	operatorTakeover     = time.Minute
	controlPlaneTakeover = 11 * time.Minute
)

// Scenario returns the case as a file would state it.
func (c *Case) Scenario() *document.Document {
	d := c.Document
	if c.Takeover == 0 {
		return &d
	}
	d.Changes = slices.Concat(d.Changes, c.upgrades())
	slices.SortStableFunc(d.Changes, func(a, b document.Change) int { return cmp.Compare(a.At, b.At) })
	d.Variants = nil
	for _, v := range c.Variants {
		d.Variants = append(d.Variants, afterUpgrades(&d, v))
	}
	return &d
}

// upgrades returns the changes that replace the operator, each control plane and WMCO.
func (c *Case) upgrades() []document.Change {
	var changes []document.Change
	hosted := slices.DeleteFunc(slices.Clone(c.Clusters), func(c document.Cluster) bool { return c.Plain() })
	if len(hosted) > 0 {
		changes = append(changes, document.Change{Change: spec.Change{At: c.Takeover, Operator: takeoverVersion}})
	}
	for _, cluster := range hosted {
		release := cluster.StartingRelease()
		release.Patch++
		glob := cluster.Name
		if cluster.Count != nil {
			glob += "-[0-9]*"
		}
		changes = append(changes, document.Change{Change: spec.Change{
			At: c.Takeover + operatorTakeover, Selector: spec.Selector{Clusters: glob}, ControlPlane: release,
		}})
	}
	if len(c.Windows) > 0 {
		changes = append(changes, document.Change{Change: spec.Change{At: c.Takeover, WMCO: takeoverVersion}})
	}
	for i := range changes {
		changes[i].Comment = "The policies under test take over from upstream's."
	}
	return changes
}

// afterUpgrades returns one of the document's variants, with its base layer moved to the versions that the upgrades start.
// The new layers go first, so that the variant's own layers still win over them.
func afterUpgrades(d *document.Document, v document.Variant) document.Variant {
	base := v.Layer
	prepend := func(layers document.Layers, version string, points []policies.Point) document.Layers {
		moved := document.Layer{Preset: cmp.Or(base.Preset, policies.Upstream), Policies: base.Policies.At(points)}
		return append(document.Layers{{Name: version, Layer: moved}}, layers...)
	}
	v.Layer = document.Layer{}
	if slices.ContainsFunc(d.Clusters, func(c document.Cluster) bool { return !c.Plain() }) {
		v.Operator = prepend(v.Operator, takeoverVersion, document.OperatorPoints)
	}
	if len(d.Windows) > 0 {
		v.WMCO = prepend(v.WMCO, takeoverVersion, document.WMCOPoints)
	}
	// A release inherits nothing from its predecessor, so each that a control plane moves to needs the layer.
	cover := func(release api.Release) {
		hasLayer := slices.ContainsFunc(v.Release, func(l document.NamedLayer) bool { return l.Name == release.String() })
		if release != (api.Release{}) && !hasLayer {
			v.Release = prepend(v.Release, release.String(), document.ReleasePoints)
		}
	}
	for _, change := range d.Changes {
		cover(change.ControlPlane)
	}
	// No change replaces a plain cluster's controllers, so they have the variant's policies from the start.
	for _, cluster := range d.Clusters {
		if cluster.Plain() {
			cover(cluster.StartingRelease())
		}
	}
	return v
}

// inherited reports whether a finding is the work of upstream's policies, before
// the process that runs them was replaced. What the new ones fail to pick up or to
// mend within their patience is theirs.
func (c *Case) inherited(kind Kind, f *record.Finding, patience time.Duration) bool {
	if c.Takeover == 0 {
		return false
	}
	replaced := c.Takeover
	if kind.dependsOnConfigOperator() {
		cluster, _, _ := strings.Cut(f.Pool, "/")
		replaced = c.configOperatorReplaced(cluster)
	}
	switch kind.Metric {
	case record.SpuriousRollouts, record.OrphanedNodes:
		return f.Since < replaced
	case record.MissingSecrets:
		return f.Since < replaced && f.At < replaced+patience
	default:
		return f.At < replaced
	}
}

// dependsOnConfigOperator reports whether the hosted cluster's config operator, the last
// process to be replaced, can be behind this kind of violation.
func (k Kind) dependsOnConfigOperator() bool {
	switch k.Metric {
	case record.ConfigGaps:
		return true
	case record.ParallelUpgradeViolations, record.PrematureCompletions:
		return k.Pool == InPlace
	case record.InvariantViolations, record.NodesLost, record.UndrainedNodes, record.OrphanedNodes:
		// These may be the work of any of the cluster's controllers.
		return k.Pool != Windows
	default:
		return false
	}
}

// configOperatorReplaced returns when a cluster's config operator first runs the variant's policies.
func (c *Case) configOperatorReplaced(cluster string) time.Duration {
	replaced := c.Takeover + controlPlaneTakeover
	for _, change := range c.Changes {
		selected := change.Clusters == "" || change.Clusters == literal(cluster)
		if selected && change.ControlPlane != (api.Release{}) && change.At < replaced {
			// A further upgrade starts the replacement again.
			replaced = max(replaced, change.At+controlPlaneTakeover-operatorTakeover)
		}
	}
	return replaced
}
