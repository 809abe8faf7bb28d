package simcmd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

// fleetFile is what --out calls the imported scenario, and so what replay commands name.
const fleetFile = "fleet.toml"

func newPlanCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan DUMP... [--after DUMP] [--apply FILE] [--change FILE]",
		Short: "Forecast which pools of a real fleet a change will roll",
		Long: `Import a dump, run it, and say for each pool whether it rolls, why, for how long,
and with how many spare machines. Nothing is sent to any cluster.

Give the change as a second dump, as manifests to apply, or as a file in scenario
syntax. Where an answer turns on something that the dumps do not show, the plan
says so. It does not check manifests against their schema. The exit status is 1
if an expectation fails. --out also saves the scenario as ` + fleetFile + `.`,
		Example: `  sim plan now.yaml --after edited.yaml
  oc apply -k prod --dry-run=server -o yaml | sim plan now.yaml --apply -
  sim plan now.yaml --change upgrade.toml --fail-on-unknown --format markdown`,
		Args: needs(1, 0, wantDump),
	}
	imports := addImportFlags(cmd, registry)
	strict := cmd.Flags().Bool("fail-on-unknown", false, "exit with status 1 if any answer is unknown, or an edit is refused")
	flags := addRunFlags(cmd, registry)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fleet, err := imports.read(cmd, args)
		if err != nil {
			return err
		}
		s, err := fleet.Scenario(filepath.Join(flags.out, fleetFile), flags.options(cmd))
		if err != nil {
			return err
		}
		warn(cmd, s.Warnings...)
		var failures []string
		flags.amend = func(result *scenarios.Result) {
			result.Plan = fleet.Plan(s, result)
			if *strict {
				failures = objections(result.Plan)
				flags.gates = []reports.Gate{{Name: "every pool's answer is known", Failures: failures}}
			}
		}
		if err := flags.runAndReport(cmd, []*scenarios.Scenario{s}); err != nil || failures == nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "--fail-on-unknown:", strings.Join(failures, "; "))
		return errFailed
	}
	return cmd
}

// objections says why --fail-on-unknown fails a plan. A refused edit counts, since the plan is then not of what was asked.
func objections(plan *scenarios.Plan) (all []string) {
	some := func(rolls scenarios.Rolls) bool {
		return slices.ContainsFunc(plan.Variants, func(v scenarios.VariantPlan) bool {
			return slices.ContainsFunc(v.Pools, func(p scenarios.PoolPlan) bool { return p.Rolls == rolls })
		})
	}
	if some(scenarios.RollsUnknown) {
		all = append(all, "the answer for some pools is unknown")
	}
	if len(plan.Unknown) > 0 {
		all = append(all, "it is unknown whether nodes outside the listed pools will roll")
	}
	if some(scenarios.RollsRefused) {
		all = append(all, "the API server would refuse an edit")
	}
	return all
}
