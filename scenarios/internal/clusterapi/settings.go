package clusterapi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const (
	pathMinSize = pathAnnotations + group + "/cluster-api-autoscaler-node-group-min-size"
	pathMaxSize = pathAnnotations + group + "/cluster-api-autoscaler-node-group-max-size"
)

// A reader turns fields into values, and keeps its first error. A variable with no default counts as absent.
type reader struct {
	fields fields
	err    error
}

func (r *reader) text(path string) string {
	if s := withDefaults(r.fields.text(path)); !unfilled(s) {
		return s
	}
	return ""
}

func (r *reader) refuse(path, wanted string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s is %s, which is not %s", r.fields[path].path, text.Quote(r.fields.text(path)), wanted))
}

func (r *reader) amount(path string, absent api.Amount) api.Amount {
	written := r.text(path)
	if written == "" {
		return absent
	}
	digits, percent := strings.CutSuffix(written, "%")
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		r.refuse(path, "a count or a percentage")
	}
	return api.Amount{N: int32(min(n, spec.MaxCount)), Percent: percent}
}

func (r *reader) count(path string, absent int32) int32 {
	written := r.text(path)
	if written == "" {
		return absent
	}
	n, err := strconv.ParseUint(written, 10, 31)
	if err != nil {
		r.refuse(path, "a count")
	}
	return int32(n)
}

func (r *reader) seconds(path string, absent time.Duration) time.Duration {
	if d, err := time.ParseDuration(r.text(path)); err == nil && d >= 0 { // a variable's default is as it was written
		return min(d, spec.MaxDuration)
	}
	return min(time.Duration(r.count(path, int32(absent/time.Second)))*time.Second, spec.MaxDuration)
}

// part is an amount of which more than all means all.
func (r *reader) part(path string, absent api.Amount) api.Amount {
	a := r.amount(path, absent)
	if a.Percent {
		a.N = min(a.N, 100)
	}
	return a
}

// settings reads a pool with the webhook's defaults. The earlier size is negative if there is none.
func (p *pool) settings(earlier int32) (spec.Pool, error) {
	r := reader{fields: p.fields}
	s := spec.ClusterAPI.DefaultPool("")
	r.size(&s, earlier)
	switch r.text(pathStrategy) {
	case "OnDelete":
		s.Upgrade = api.OnDelete
	case "", "RollingUpdate":
		s.MaxSurge, s.MaxUnavailable = r.amount(pathSurge, s.MaxSurge), r.part(pathUnavailable, s.MaxUnavailable)
	default:
		r.refuse(pathStrategy, "RollingUpdate or OnDelete")
	}
	s.DrainTimeout, s.Paused = r.seconds(pathDrainTimeout, 0), p.paused()
	if version := r.text(pathVersion); version != "" && releaseOf(version) == noRelease {
		r.refuse(pathVersion, "a Kubernetes version")
	}
	if after := r.text(pathRolloutAfter); after != "" && timeOf(after).IsZero() {
		r.refuse(pathRolloutAfter, "a time such as 2026-06-01T00:00:00Z")
	}
	if check := p.healthCheck(); check != nil {
		r.fields = check
		r.healthCheck(&s)
	}
	return s, r.err
}

// size follows calculateMachineDeploymentReplicas.
func (r *reader) size(s *spec.Pool, earlier int32) {
	absent := int32(1)
	if r.text(pathMinSize) != "" && r.text(pathMaxSize) != "" {
		s.Autoscale = api.Autoscale{Min: r.count(pathMinSize, 0), Max: min(r.count(pathMaxSize, 0), spec.MaxCount)}
		absent = max(s.Autoscale.Min, min(earlier, s.Autoscale.Max))
	}
	s.Replicas = r.count(pathReplicas, absent)
	if s.Replicas > spec.MaxCount {
		r.refuse(pathReplicas, fmt.Sprintf("within the limit of %d", spec.MaxCount))
	}
	if s.Replicas < s.Autoscale.Min || s.Replicas > s.Autoscale.Max {
		s.Autoscale = api.Autoscale{} // the autoscaler does not enforce its range
	}
}

var noRelease api.Release

// releaseOf returns zero for what is not a Kubernetes version.
func releaseOf(version string) api.Release {
	if release, err := document.ParseRelease(withDefaults(version)); err == nil && release.Kubernetes() {
		return release
	}
	return noRelease
}

// healthCheckMoves follows the conversion of a health check, which is alike in an object, a class and an entry.
var healthCheckMoves = []move{
	{"healthCheck.enable", "healthCheck.enabled"},
	{"healthCheck.nodeStartupTimeout", "healthCheck.checks.nodeStartupTimeoutSeconds"},
	{"healthCheck.unhealthyConditions", "healthCheck.checks.unhealthyNodeConditions"},
	{"healthCheck.maxUnhealthy", "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo"},
}

// healthCheck returns the fields of the first health check that covers the pool, or nil.
func (p *pool) healthCheck() fields {
	own := p.fields.only("healthCheck")
	if enabled := own.text("healthCheck.enabled"); len(own) > 0 && (enabled == "" || isTrue(enabled)) {
		return own
	}
	for _, check := range p.dump.checks[p.cluster] {
		owned := manifest.At(check.Node, "metadata.labels").Get("topology."+group+"/owned") != nil
		if (!owned || p.entry == nil) && p.selectedBy(manifest.At(check.Node, "spec.selector")) {
			return flatten(check, check.Node, "").only("spec").moved([]move{{"spec", "healthCheck"}}).moved(healthCheckMoves).normalize()
		}
	}
	return nil
}

func (r *reader) healthCheck(s *spec.Pool) {
	s.AutoRepair = true
	s.StartupTimeout = r.seconds("healthCheck.checks.nodeStartupTimeoutSeconds", s.StartupTimeout)
	s.MaxUnhealthy = r.part("healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo", s.MaxUnhealthy)
	s.MaxUnhealthy.Percent = s.MaxUnhealthy.Percent || s.MaxUnhealthy.N == 0 // a plain zero would mean the default
	s.UnreadyTimeout = spec.MaxDuration
	conditions := r.fields["healthCheck.checks.unhealthyNodeConditions"]
	if conditions.value == nil {
		return
	}
	for _, condition := range conditions.value.Items {
		if one := (reader{fields: flatten(conditions.in, condition, conditions.path)}); one.text("type") == "Ready" {
			timeout := one.seconds("timeoutSeconds", one.seconds("timeout", spec.MaxDuration))
			s.UnreadyTimeout, r.err = min(s.UnreadyTimeout, max(timeout, time.Second)), cmp.Or(r.err, one.err)
		}
	}
}

// machineLabel returns a label of the pool's Machines.
func (p *pool) machineLabel(name string) (value string, exists bool) {
	switch {
	case name == clusterLabel:
		return p.cluster.name, true
	case name == deploymentLabel && p.deployment != nil:
		return p.deployment.name, true
	case name == entryLabel && p.entry != nil:
		return p.name, true
	case p.entry != nil:
		return p.fields.text("metadata.labels." + name), p.fields.has("metadata.labels." + name)
	}
	path := "spec.template.metadata.labels." + name
	return p.fields.text(path), p.fields.has(path)
}

func (p *pool) selectedBy(selector *tree.Node) bool {
	for _, label := range manifest.Items(selector, "matchLabels") {
		if value, exists := p.machineLabel(label.Name); !exists || value != manifest.TextOf(label) {
			return false
		}
	}
	for _, expression := range manifest.Items(selector, "matchExpressions") {
		value, exists := p.machineLabel(manifest.Text(expression, "key"))
		listed := exists && slices.ContainsFunc(manifest.Items(expression, "values"), func(n *tree.Node) bool { return n.Text == value })
		holds := map[string]bool{"In": listed, "NotIn": !listed, "Exists": exists, "DoesNotExist": !exists}
		if !holds[manifest.Text(expression, "operator")] {
			return false
		}
	}
	return true
}
