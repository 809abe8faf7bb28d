package apply

import (
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// The versions of Cluster API between which fields are moved, as in its api/core/v1beta1/conversion.go.
const (
	v1beta1 = "cluster.x-k8s.io/v1beta1"
	v1beta2 = "cluster.x-k8s.io/v1beta2"
)

// A move is one field's path in each version.
type move struct {
	v1beta1, v1beta2 string
	// up and down, if not nil, rewrite its value for v1beta2 and for v1beta1.
	up, down func(string) string
}

func renamed(old, current string) move { return move{v1beta1: old, v1beta2: current} }

// reference moves the group of a reference. The version in one is never compared.
func reference(path string) move {
	group := func(apiVersion string) string { return strings.Split(apiVersion, "/")[0] }
	return move{path + ".apiVersion", path + ".apiGroup", group, func(group string) string { return group + "/v1beta1" }}
}

func timeouts(prefix string) (moves []move) {
	seconds := func(duration string) string {
		if d, err := time.ParseDuration(duration); err == nil {
			return strconv.Itoa(int(d.Seconds()))
		}
		return duration // for the reader to complain of
	}
	for _, name := range []string{"nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"} {
		moves = append(moves, move{prefix + name, prefix + "deletion." + name + "Seconds", seconds, func(s string) string { return s + "s" }})
	}
	return moves
}

var (
	strategyMoves = []move{
		renamed("strategy.type", "rollout.strategy.type"),
		renamed("strategy.rollingUpdate.maxSurge", "rollout.strategy.rollingUpdate.maxSurge"),
		renamed("strategy.rollingUpdate.maxUnavailable", "rollout.strategy.rollingUpdate.maxUnavailable"),
		renamed("strategy.rollingUpdate.deletePolicy", "deletion.order"),
	}
	deploymentMoves = append(timeouts("template.spec."),
		renamed("rolloutAfter", "rollout.after"),
		renamed("strategy.remediation.maxInFlight", "remediation.maxInFlight"),
		renamed("machineNamingStrategy", "machineNaming"),
		renamed("minReadySeconds", "template.spec.minReadySeconds"),
		reference("template.spec.infrastructureRef"),
		reference("template.spec.bootstrap.configRef"),
	)
	clusterMoves = append(timeouts("topology.controlPlane."),
		renamed("topology.class", "topology.classRef.name"),
		renamed("topology.classNamespace", "topology.classRef.namespace"),
		reference("infrastructureRef"),
		reference("controlPlaneRef"),
	)
)

// convert rewrites the spec of a MachineDeployment or Cluster for another version, and reports whether it could.
// If it could not, the object is of no further use.
func convert(n *tree.Node, to string) bool {
	from, spec := manifest.Text(n, "apiVersion"), n.Get("spec")
	up := from == v1beta1 && to == v1beta2
	if !up && (from != v1beta2 || to != v1beta1) {
		return false
	}
	put(n, "apiVersion", scalar(n, to))
	switch manifest.Text(n, "kind") {
	case "MachineDeployment":
		moveAll(spec, strategyMoves, up)
		moveAll(spec, deploymentMoves, up)
		return true
	case "Cluster":
		moveAll(spec, clusterMoves, up)
		for _, entry := range manifest.Items(spec, "topology.workers.machineDeployments") {
			moveAll(entry, strategyMoves, up)
			moveAll(entry, timeouts(""), up)
		}
		return !manifest.Contains(spec.Get("topology"), hasNoMove)
	}
	return false
}

// hasNoMove holds for the parts of a topology that differ between the versions in more than their paths.
func hasNoMove(n *tree.Node) bool {
	switch n.Name {
	case "machineHealthCheck", "healthCheck", "machinePools", "remediation", "after", "rolloutAfter":
		return true
	}
	return false
}

func moveAll(n *tree.Node, moves []move, up bool) {
	for _, m := range moves {
		from, to, rewrite := m.v1beta1, m.v1beta2, m.up
		if !up {
			from, to, rewrite = m.v1beta2, m.v1beta1, m.down
		}
		value := manifest.Take(n, from)
		if value == nil {
			continue
		}
		if rewrite != nil {
			value = scalar(value, rewrite(manifest.TextOf(value)))
		}
		putAt(n, to, value)
		prune(n, from)
	}
}

// prune removes the tables along a path that are left empty.
func prune(n *tree.Node, path string) {
	if name, rest, deeper := strings.Cut(path, "."); deeper && n.Get(name) != nil {
		if prune(n.Get(name), rest); len(n.Get(name).Items) == 0 {
			n.Remove(name)
		}
	}
}
