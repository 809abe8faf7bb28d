package simcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

func newListCommand(registry policies.Registry) *cobra.Command {
	names := []string{"policies", "inputs", "faults", "metrics", "pool-keys", "changes", "engines"}
	topics := append([]string{"scenarios"}, names...)
	cmd := &cobra.Command{
		Use:       "list [" + strings.Join(topics, "|") + "]",
		Short:     "List the built-in scenarios, or the names that a scenario can use",
		Args:      needs(0, 1, "at most one of "+strings.Join(topics, ", ")),
		ValidArgs: topics,
	}
	format := addPlainFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch topic := strings.ToLower(strings.Join(args, "")); topic {
		case "", "scenarios", "scenario":
			rows, err := scenarioRows(registry)
			if err != nil {
				return err
			}
			return list(cmd, *format, rows, `Run one with "sim run NAME". Also: sim list `+strings.Join(names, "|"), "SCENARIO", "DESCRIPTION")
		case "policies", "policy":
			parameters := parameterTable(registry, terminalWidth(cmd.OutOrStdout()))
			return list(cmd, *format, policyRows(registry), parameters, "POINT", "POLICY", "PRESETS", "SUMMARY")
		case "inputs", "input":
			return list(cmd, *format, inputRows(), "", "INPUT", "SCOPE", "MUST ROLL", "HASHES", "SUMMARY")
		case "faults", "fault":
			return list(cmd, *format, faultRows(), "Each also takes name, at, for, variants, clusters, pools and where.", "KIND", "EFFECT")
		case "metrics", "metric":
			return list(cmd, *format, metricRows(registry), "", "METRIC", "VIOLATION", "SUMMARY")
		case "pool-keys", "pool-key":
			return list(cmd, *format, keyRows("pool."), poolKeysFooter, "KEY", "SUMMARY")
		case "changes", "change":
			return list(cmd, *format, keyRows("change.NAME."), changesFooter, "KEY", "SUMMARY")
		case "engines", "engine":
			rows := engineRows(registry)
			return list(cmd, *format, rows, enginesFooter(rows), "ENGINE", "MAX MACHINES", "SUMMARY")
		default:
			return fmt.Errorf("cannot list %q; choose from %s", topic, strings.Join(topics, ", "))
		}
	}
	return cmd
}

func list[Row interface{ cells() []string }](cmd *cobra.Command, format plainFormat, rows []Row, footer string, header ...string) error {
	table := [][]string{header}
	for _, row := range rows {
		table = append(table, row.cells())
	}
	text := columns(table, terminalWidth(cmd.OutOrStdout()))
	if footer != "" {
		text += "\n" + footer + "\n"
	}
	return printPlain(cmd, format, text, rows)
}

type scenarioRow struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Variants    []string `json:"variants"`
}

func (r scenarioRow) cells() []string { return []string{r.Name, r.Description} }

func scenarioRows(registry policies.Registry) ([]scenarioRow, error) {
	var rows []scenarioRow
	for _, name := range scenarios.Builtin() {
		s, err := scenarios.LoadBuiltin(name, scenarios.LoadOptions{Registry: registry, Engine: engine.Model})
		if err != nil {
			return nil, err
		}
		rows = append(rows, scenarioRow{name, s.Description, validated(s).Variants})
	}
	return rows, nil
}

type policyRow struct {
	Point   policies.Point `json:"point"`
	Name    string         `json:"name"`
	Presets []string       `json:"presets"`
	Params  []string       `json:"parameters"`
	Summary string         `json:"summary"`
	// Details describes each of Params.
	Details []policies.ParameterInfo `json:"parameter_details"`
}

func (r policyRow) cells() []string {
	return []string{string(r.Point), r.Name, cmp.Or(strings.Join(r.Presets, ","), "-"), r.Summary}
}

func policyRows(registry policies.Registry) []policyRow {
	var rows []policyRow
	for _, point := range policies.Points() {
		for _, p := range registry.Policies(point) {
			row := policyRow{
				Point: point, Name: p.Name, Summary: p.Summary,
				Presets: []string{}, Params: []string{}, Details: []policies.ParameterInfo{},
			}
			for _, parameter := range slices.Concat(point.Parameters(), p.Parameters) {
				info := parameter.Describe()
				row.Params = append(row.Params, info.Name)
				row.Details = append(row.Details, info)
			}
			for _, preset := range []policies.Preset{policies.Upstream, policies.Recommended} {
				if slices.Contains(preset.Names(point), p.Name) {
					row.Presets = append(row.Presets, string(preset))
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// parameterTable lists the parameters that policies have of their own. It is empty if none has.
func parameterTable(registry policies.Registry, width int) string {
	table := [][]string{{"POINT", "POLICY", "PARAMETER", "TYPE", "DEFAULT", "SUMMARY"}}
	for _, point := range policies.Points() {
		for _, p := range registry.Policies(point) {
			for _, parameter := range p.Parameters {
				info := parameter.Describe()
				accepts := cmp.Or(strings.Join(info.Choices, "|"), info.Type)
				table = append(table, []string{string(point), p.Name, info.Name, accepts, cmp.Or(info.Default, "-"), info.Summary})
			}
		}
	}
	if len(table) == 1 {
		return ""
	}
	return strings.TrimSuffix(columns(table, width), "\n")
}

type inputRow struct {
	Name     string          `json:"name"`
	Scope    spec.Scope      `json:"scope"`
	MustRoll json.RawMessage `json:"must_roll"` // true, false or "either", as in a scenario
	Hashes   []string        `json:"hashes"`
	Summary  string          `json:"summary"`
}

func (r inputRow) cells() []string {
	return []string{r.Name, string(r.Scope), strings.Trim(string(r.MustRoll), `"`), cmp.Or(strings.Join(r.Hashes, ","), "-"), r.Summary}
}

func inputRows() []inputRow {
	var rows []inputRow
	for _, input := range spec.BuiltinInputs() {
		row := inputRow{input.Name, input.Scope, json.RawMessage(input.MustRoll.String()), []string{}, input.Summary}
		if input.MustRoll == spec.Either {
			row.MustRoll = slices.Concat([]byte(`"`), row.MustRoll, []byte(`"`))
		}
		for i, name := range []string{"full", "short", "rollout", "template"} {
			if input.Feeds&(api.FullHash<<i) != 0 {
				row.Hashes = append(row.Hashes, name)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

type faultRow struct {
	Name    spec.FaultKind `json:"name"`
	Keys    []string       `json:"keys"`
	Summary string         `json:"summary"`
}

func (r faultRow) cells() []string {
	return []string{string(r.Name), r.Summary + ". Keys: " + strings.Join(r.Keys, ", ")}
}

func faultRows() []faultRow {
	var rows []faultRow
	for _, kind := range spec.FaultKinds() {
		rows = append(rows, faultRow{kind.Kind, kind.Keys, kind.Summary})
	}
	return rows
}

type metricRow struct {
	Name      string `json:"name"`
	Violation bool   `json:"violation"`
	Invariant bool   `json:"invariant,omitempty"`
	Summary   string `json:"summary"`
}

func (r metricRow) cells() []string {
	if r.Violation {
		return []string{r.Name, "yes", r.Summary}
	}
	return []string{r.Name, "-", r.Summary}
}

// metricRows lists the keys of an expect table: the metrics, and then the invariants.
func metricRows(registry policies.Registry) []metricRow {
	var rows []metricRow
	for _, m := range record.Metrics() {
		rows = append(rows, metricRow{Name: m.String(), Violation: m.IsViolation(), Summary: m.Summary()})
	}
	for _, own := range registry.Invariants() {
		rows = append(rows, metricRow{Name: own.Name, Violation: true, Summary: own.Summary, Invariant: true})
	}
	return rows
}
