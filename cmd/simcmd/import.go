package simcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

const wantDump = `a dump: a file of "oc get -o yaml", a folder of them, or - for standard input`

func newImportCommand(registry policies.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import DUMP...",
		Short: "Print a scenario made from a dump of real clusters",
		Long: `Read the objects of HyperShift, Cluster API and Windows machine sets as oc or
kubectl prints them, in YAML or JSON, and print a scenario to edit and run.

A dump is a file, a folder, or - for standard input. The scenario's comments list
what was ignored or assumed. Of configs and Secrets, only digests are kept.`,
		Example: `  oc get hostedclusters,nodepools,configmaps -A -o yaml | sim import - > fleet.toml
  sim import now.yaml --after edited.yaml --redact
  sim import now.yaml --guest 'prod-*=apps.yaml'`,
		Args: needs(1, 0, wantDump),
	}
	flags := addImportFlags(cmd, registry)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fleet, err := flags.read(cmd, args)
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(fleet.Source)
		return err
	}
	return cmd
}

// importFlags holds the flags that "sim import" and "sim plan" share.
type importFlags struct {
	scenarios.ImportOptions
	now string
}

func addImportFlags(cmd *cobra.Command, registry policies.Registry) *importFlags {
	f, flags := &importFlags{ImportOptions: scenarios.ImportOptions{Registry: registry}}, cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.After, "after", nil, "turn the differences from this `DUMP` into changes (repeatable)")
	flags.StringArrayVar(&f.Apply, "apply", nil, "merge the manifests of a `FILE` or folder over the dump, as oc apply would (repeatable)")
	flags.StringVar(&f.Change, "change", "", "add the changes, inputs, variants and expectations of a `FILE` in scenario syntax")
	flags.StringArrayVar(&f.Guests, "guest", nil, "read workloads and disruption budgets, as `CLUSTER=DUMP`; CLUSTER may be a glob (repeatable)")
	flags.StringVar(&f.now, "now", "", "plan for this `TIME`, in RFC 3339 (default: the dump's newest timestamp)")
	flags.StringArrayVar(&f.Releases, "release", nil, "give the version of a release image, as `IMAGE=VERSION` (repeatable)")
	flags.BoolVar(&f.Redact, "redact", false, "replace the dump's names and digests by serial numbers")
	completeFlag(cmd, "now")
	completeFlag(cmd, "release")
	return f
}

// read imports dumps, and prints the warnings.
func (f *importFlags) read(cmd *cobra.Command, dumps []string) (*scenarios.Fleet, error) {
	// As from a shell variable that is not set: a plan without its change would pass any gate.
	if f.Change == "" && cmd.Flags().Changed("change") || slices.Contains(slices.Concat(dumps, f.After, f.Apply), "") {
		return nil, errors.New("the path of a dump, of --apply or of --change is empty")
	}
	if cmd.Flags().Changed("now") {
		// RFC 3339 allows a lower-case "t" and "z", and a space for the "T", as "date --rfc-3339" prints it.
		now, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(f.now)), " ", "T", 1))
		if err != nil {
			return nil, fmt.Errorf("--now: want a date, a time and a zone, as in 2026-03-01T22:00:00Z; got %q", f.now)
		}
		f.Now = now
	}
	f.Stdin = cmd.InOrStdin()
	fleet, err := scenarios.Import(dumps, f.ImportOptions)
	if err != nil {
		return nil, err
	}
	warn(cmd, fleet.Warnings...)
	return fleet, nil
}
