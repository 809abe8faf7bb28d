package hypershift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// tuningKinds gives the type of each kind's spec.
var tuningKinds = map[string]*tree.Node{
	"tuned.openshift.io/v1 Tuned": goType(`{managementState: string, profile: [{name: string, data: string}],
		recommend: [{profile: string, priority: int, machineConfigLabels: {each: string},
			match: [{label: string, value: string, type: string, match: [unchecked]}],
			operand: {debug: bool, verbosity: int, tunedConfig: {reapply_sysctl: bool}}}]}`),
	"performance.openshift.io/v2 PerformanceProfile": goType(`{additionalKernelArgs: [string], globallyDisableIrqLoadBalancing: bool,
		cpu: {reserved: string, isolated: string, offlined: string, shared: string, balanceIsolated: bool},
		hardwareTuning: {isolatedCpuFreq: int, reservedCpuFreq: int}, kernelPageSize: string,
		hugepages: {defaultHugepagesSize: string, pages: [{size: string, count: int, node: int}]},
		machineConfigLabel: {each: string}, machineConfigPoolSelector: {each: string}, nodeSelector: {each: string},
		net: {userLevelNetworking: bool, devices: [{interfaceName: string, vendorID: string, deviceID: string}]},
		numa: {topologyPolicy: string}, realTimeKernel: {enabled: bool},
		workloadHints: {highPowerConsumption: bool, realTime: bool, perPodPowerManagement: bool, mixedCpus: bool}}`),
}

// ReadTuning follows validateTuningConfigManifest, for the value of a ConfigMap's key "tuning".
// What a manifest does to nodes is for the node tuning operator to say.
func ReadTuning(text string) (Manifest, error) {
	d := decoder{strict: true}
	n, err := d.decode(text)
	if err != nil {
		return Manifest{}, err
	}
	outline, supported := tuningKinds[typeOf(n)]
	switch {
	case !supported:
		return Manifest{}, errors.New("holds no Tuned or PerformanceProfile")
	case hasOther(n, strings.Fields("apiVersion kind metadata spec status")):
		return Manifest{}, errors.New("has a field that its kind does not know")
	}
	if err := cmp.Or(d.fits(n.Get("spec"), outline, "spec"), checkProfile(n)); err != nil {
		return Manifest{}, err
	}
	meta, err := encode(n, objectMeta)
	return Manifest{Kind: stringAt(n, "kind"), Hashed: meta + render(n.Get("spec"))}, err
}

// checkProfile follows validateCPUs and validateSelectors of a PerformanceProfile's ValidateBasicFields.
func checkProfile(n *tree.Node) error {
	if stringAt(n, "kind") != "PerformanceProfile" {
		return nil
	}
	cpus := func(set string) string { return stringAt(n, "spec.cpu."+set) }
	if cpus("reserved") == "" || cpus("isolated") == "" {
		return errors.New("lacks reserved or isolated CPUs")
	}
	sets := []string{"reserved", "isolated", "offlined", "shared"}
	for i, one := range sets {
		for _, other := range sets[i+1:] {
			if overlap(cpus(one), cpus(other)) {
				return fmt.Errorf("has CPUs that are both %s and %s", one, other)
			}
		}
	}
	if selector := manifest.At(n, "spec.nodeSelector"); selector == nil || len(selector.Items) > 1 {
		return errors.New("needs a nodeSelector of one label")
	}
	return nil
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
