package hypershift

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// tuningKinds gives the fields of each kind's spec.
var tuningKinds = map[string][]string{
	"tuned.openshift.io/v1 Tuned": strings.Fields("managementState profile recommend"),
	"performance.openshift.io/v2 PerformanceProfile": strings.Fields(`additionalKernelArgs cpu globallyDisableIrqLoadBalancing hardwareTuning
		hugepages kernelPageSize machineConfigLabel machineConfigPoolSelector net nodeSelector numa realTimeKernel workloadHints`),
}

// ReadTuning follows validateTuningConfigManifest, for the value of a ConfigMap's key "tuning". It checks
// the outer fields and the CPU sets. What a manifest does to nodes is for the node tuning operator to say.
func ReadTuning(text string) (Manifest, error) {
	d := decoder{strict: true}
	n, err := d.decode(text)
	if err != nil {
		return Manifest{}, err
	}
	fields, supported := tuningKinds[typeOf(n)]
	switch {
	case !supported:
		return Manifest{}, errors.New("holds no Tuned or PerformanceProfile")
	case hasOther(n, strings.Fields("apiVersion kind metadata spec status")) || hasOther(n.Get("spec"), fields):
		return Manifest{}, errors.New("has a field that its kind does not know")
	case overlap(stringAt(n, "spec.cpu.reserved"), stringAt(n, "spec.cpu.isolated")): // ValidateBasicFields
		return Manifest{}, errors.New("has CPUs that are both reserved and isolated")
	}
	meta, err := encode(n, objectMeta)
	return Manifest{Kind: stringAt(n, "kind"), Hashed: meta + render(n.Get("spec"))}, err
}

func hasOther(n *tree.Node, known []string) bool {
	return n != nil && slices.ContainsFunc(n.Items, func(item *tree.Node) bool { return !slices.Contains(known, item.Name) })
}

// overlap reports whether two sets such as "0-3,8" share a CPU.
func overlap(a, b string) bool {
	bounds := func(span string) (low, high int, ok bool) {
		first, last, _ := strings.Cut(strings.TrimSpace(span), "-")
		low, badLow := strconv.Atoi(first)
		high, badHigh := strconv.Atoi(cmp.Or(last, first))
		return low, high, badLow == nil && badHigh == nil
	}
	for one := range strings.SplitSeq(a, ",") {
		for other := range strings.SplitSeq(b, ",") {
			low, high, ok := bounds(one)
			otherLow, otherHigh, otherOK := bounds(other)
			if ok && otherOK && low <= otherHigh && otherLow <= high {
				return true
			}
		}
	}
	return false
}
