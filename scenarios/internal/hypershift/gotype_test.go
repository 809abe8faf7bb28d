package hypershift

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestManifestsMustDecode(t *testing.T) {
	const (
		mirrors = "{apiVersion: config.openshift.io/v1, kind: ImageDigestMirrorSet, spec: {imageDigestMirrors: "
		runtime = "{apiVersion: machineconfiguration.openshift.io/v1, kind: ContainerRuntimeConfig, spec: {"
		tuned   = "{apiVersion: tuned.openshift.io/v1, kind: Tuned, spec: {"
		profile = "{apiVersion: performance.openshift.io/v2, kind: PerformanceProfile, spec: {"
		cpus    = "cpu: {reserved: 0-1, isolated: 2-7"
	)
	check := func(text, want string, err error) {
		if want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want, text)
		}
	}
	for text, want := range map[string]string{
		mirrors + "[{source: a, mirrors: [b], novelty: 1}]":    "",
		mirrors + "[{source: a, mirrors: b}]":                  "spec.imageDigestMirrors[].mirrors",
		mirrors + "{source: a}":                                "spec.imageDigestMirrors",
		runtime + "machineConfigPoolSelector: worker":          "spec.machineConfigPoolSelector",
		runtime + "containerRuntimeConfig: {overlaySize: 8GB}": "no quantity",
		runtime + "containerRuntimeConfig: {logSizeMax: -1}":   "",
	} {
		_, err := ReadConfig(text + "}}")
		check(text, want, err)
	}
	for text, want := range map[string]string{
		tuned + "recommend: [{priority: 20, match: [{label: a, match: [{label: b}]}]}]": "",
		tuned + "recommend: [{priority: '20'}]":                                         "spec.recommend[].priority",
		tuned + "profile: [{nam: a}]":                                                   "does not know",
		profile + cpus + "}, nodeSelector: {a/b: ''}":                                   "",
		profile + cpus + "}":                                                            "nodeSelector",
		profile + cpus + ", offlined: '7'}":                                             "both isolated and offlined",
		profile + "cpu: {isolated: 2-7}":                                                "lacks reserved",
	} {
		_, err := ReadTuning(text + "}}")
		check(text, want, err)
	}
}
