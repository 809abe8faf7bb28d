package outline

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Policies words what a variant chooses over the upstream preset, with the parameters.
func Policies(v *result.VariantResult) string {
	var layers []string
	for _, layer := range v.Layers {
		var choices []string
		if layer.Preset != "" {
			choices = append(choices, "preset "+string(layer.Preset))
		}
		for _, choice := range layer.Policies {
			choices = append(choices, string(choice.Point)+" = "+choice.Name+parameters(&choice))
		}
		if len(choices) > 0 {
			layers = append(layers, shippedBy(&layer)+strings.Join(choices, ", "))
		}
	}
	switch {
	case len(layers) > 0:
		return strings.Join(layers, "; ")
	case len(v.Policies) == 0:
		return "policies given in Go"
	}
	return "preset " + string(policies.Upstream)
}

func shippedBy(layer *result.PolicyLayer) string {
	switch {
	case layer.Operator != "":
		return "operator " + layer.Operator + ": "
	case layer.WMCO != "":
		return "WMCO " + layer.WMCO + ": "
	case layer.Release != "":
		return "release " + layer.Release + ": "
	}
	return ""
}

// parameters words those that a choice has, as in " (patience = 5m0s)".
func parameters(choice *result.PolicyChoice) string {
	var settings []string
	add := func(given bool, name, value string) {
		if given {
			settings = append(settings, name+" = "+value)
		}
	}
	add(len(choice.Ignore) > 0, "ignore", "["+strings.Join(choice.Ignore, ", ")+"]")
	add(len(choice.Add) > 0, "add", "["+strings.Join(choice.Add, ", ")+"]")
	if grace := choice.TokenGrace; grace != nil {
		add(true, "token_grace", human.Seconds(*grace))
	}
	add(choice.Janitor != "", "janitor", choice.Janitor)
	add(choice.MaxParallel != 0, "max_parallel", strconv.Itoa(choice.MaxParallel))
	add(choice.Reads != "", "reads", choice.Reads)
	for _, name := range slices.Sorted(maps.Keys(choice.Parameters)) {
		add(true, name, choice.Parameters[name])
	}
	if len(settings) == 0 {
		return ""
	}
	return " (" + strings.Join(settings, ", ") + ")"
}
