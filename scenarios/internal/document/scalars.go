package document

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
	"github.com/rollsim/rollsim/sim"
)

// A codec reads and writes a type that another package defines.
type codec struct {
	decode func(*tree.Node, reflect.Value, tag) error
	encode func(reflect.Value) *tree.Node
}

var codecs = map[reflect.Type]codec{}

func init() {
	register(readString, newString)
	register(readBool, writeBool)
	register(readCount[int], writeCount[int])
	register(readCount[int32], writeCount[int32])
	register(readShare, writeNumber)
	register(readDuration, writeDuration)
	register(readAmount, writeAmount)
	register(readRelease, func(r api.Release) *tree.Node { return newString(r.String()) })
	register(readPlatform, func(p api.Platform) *tree.Node { return newString(string(p)) })
	register(readMustRoll, writeMustRoll)
	register(readWhere, writeWhere)
	register(readLabels, writeLabels)
	register(readTime, writeTime)
	register(readValues, writeValues)
	register(readSought, func(m record.Metric) *tree.Node { return newString(m.String()) })

	enum("change kind", ChangeKinds()...)
	enum("hash", Hashes()...)
	enum("preset", policies.Upstream, policies.Recommended)
}

func register[T any](read func(*tree.Node, tag) (T, error), write func(T) *tree.Node) {
	codecs[reflect.TypeFor[T]()] = codec{
		decode: func(n *tree.Node, v reflect.Value, options tag) error {
			value, err := read(n, options)
			v.Set(reflect.ValueOf(value))
			if err == nil && options.has("positive") && v.IsZero() {
				return n.Errorf("must be more than zero")
			}
			return err
		},
		encode: func(v reflect.Value) *tree.Node { return write(v.Interface().(T)) },
	}
}

// enum registers a list of values that only files have. The model's are in [spec.Choices].
func enum[S ~string](noun string, names ...S) {
	read := func(n *tree.Node, _ tag) (S, error) { return readChoiceOf(n, noun, names) }
	register(read, func(s S) *tree.Node { return newString(string(s)) })
}

func readChoiceOf[S ~string](n *tree.Node, noun string, names []S) (S, error) {
	if n.Kind != tree.String {
		return "", wrongType(n, "one of "+text.Join(names))
	}
	name, err := text.Choose(noun, n.Text, names)
	return name, n.Wrap(err)
}

// check applies the model's rule for a value. Its error reads on from the value; see [spec.CheckValue].
func check[T any](value T, options ...string) error {
	return spec.CheckValue(reflect.ValueOf(value), options...)
}

func readString(n *tree.Node, options tag) (string, error) {
	switch n.Kind {
	case tree.String, tree.Integer:
	case tree.Float, tree.Time:
		return "", n.Errorf("without quotes, %s is %s; write %q", n.Text, n.Kind, n.Text)
	default:
		return "", wrongType(n, "a string")
	}
	s := strings.TrimSpace(n.Text)
	switch {
	case options.has("name"), options.has("object"):
		return s, n.Wrap(CheckName(s, options.has("object")))
	case options.has("glob"), options.has("pools"):
		glob, err := cleanGlob(s, options.has("pools"))
		return glob, n.Wrap(err)
	}
	return s, n.Wrap(about(s, check(s)))
}

// about puts a string in front of what is wrong with it, which may be nil.
func about(s string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s %w", text.Quote(s), cause)
}

// CheckName says why s cannot be a name. An object's is one that selectors match.
func CheckName(s string, object bool) error {
	option := "name"
	if object {
		option = "object"
	}
	err := check(s, option)
	switch {
	case s == "":
		return fmt.Errorf("a name %w", err)
	case len(s) > MaxName:
		err = fmt.Errorf("is longer than the limit of %d bytes", MaxName)
	}
	return about(s, err)
}

func cleanGlob(written string, pools bool) (string, error) {
	option := "glob"
	if pools {
		option = "pools"
	}
	if pools && written == "*" {
		return "*/*", nil
	}
	parts := strings.Split(written, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
		if len(parts[i]) > MaxName {
			parts[i] = "" // no name is that long, so it is refused as an empty part is
		}
	}
	glob := strings.Join(parts, "/")
	return glob, about(written, check(glob, option))
}

func readBool(n *tree.Node, _ tag) (bool, error) {
	if s := strings.ToLower(strings.TrimSpace(n.Text)); s == "true" || s == "false" {
		return s == "true", nil
	}
	return false, wrongType(n, "true or false")
}

func writeBool(b bool) *tree.Node { return &tree.Node{Kind: tree.Bool, Text: strconv.FormatBool(b)} }

// number reads a finite number, in quotes or not, which may end in suffix.
func number(n *tree.Node, suffix string) (value float64, suffixed, ok bool) {
	s := strings.ToLower(strings.TrimSpace(n.Text))
	if suffix != "" {
		s, suffixed = strings.CutSuffix(s, suffix)
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if value == 0 {
		value = 0 // and not -0
	}
	return value, suffixed, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func writeNumber(f float64) *tree.Node {
	format := byte('f')
	if f > 1e15 { // TOML would read it as an integer, which could overflow
		format = 'e'
	}
	return &tree.Node{Kind: tree.Float, Text: strconv.FormatFloat(f, format, -1, 64)}
}

func readCount[T int | int32](n *tree.Node, _ tag) (T, error) {
	value, _, ok := number(n, "")
	if !ok {
		return 0, wrongType(n, "a whole number")
	}
	return T(value), checkCount(n, value)
}

func checkCount(n *tree.Node, value float64) error {
	// Rounding away from zero, and stopping just past each limit, keeps a bad value bad as an integer.
	whole := math.Copysign(math.Ceil(math.Abs(value)), value)
	if err := check(int(max(-1, min(whole, spec.MaxCount+1)))); err != nil {
		return n.Errorf("%s %w", strings.TrimSpace(n.Text), err)
	}
	if value != whole {
		return wrongType(n, "a whole number")
	}
	return nil
}

func writeCount[T int | int32](count T) *tree.Node {
	return &tree.Node{Kind: tree.Integer, Text: strconv.Itoa(int(count))}
}

func readShare(n *tree.Node, _ tag) (float64, error) {
	value, percent, ok := number(n, "%")
	if percent {
		value /= 100
	}
	if !ok || check(value) != nil {
		return 0, wrongType(n, `a number from 0 to 1, or a percentage such as "20%"`)
	}
	return value, nil
}

func readDuration(n *tree.Node, options tag) (time.Duration, error) {
	if n.Kind != tree.String && n.Kind != tree.Integer && n.Kind != tree.Float {
		return 0, wrongType(n, `a duration such as "90s" or "1h 30m"`)
	}
	if options.has("forever") && text.Fold(n.Text) == "forever" {
		return sim.Never, nil
	}
	d, err := text.ParseDuration(n.Text)
	if options.has("instant") {
		d = max(d, time.Nanosecond)
	}
	return d, n.Wrap(err)
}

func writeDuration(d time.Duration) *tree.Node {
	if d == sim.Never {
		return newString("forever")
	}
	return newString(text.FormatDuration(d))
}

func readAmount(n *tree.Node, options tag) (api.Amount, error) {
	value, percent, ok := number(n, "%")
	if !ok || value != math.Trunc(value) {
		return api.Amount{}, wrongType(n, `a whole number, or a percentage such as "25%"`)
	}
	if value == 0 && options.has("instant") {
		percent = true
	}
	return api.Amount{N: int32(value), Percent: percent}, checkCount(n, value)
}

func writeAmount(a api.Amount) *tree.Node {
	if a.Percent {
		return newString(a.String())
	}
	return writeCount(a.N)
}

func readRelease(n *tree.Node, _ tag) (api.Release, error) {
	s, err := readString(n, nil)
	if err != nil {
		return api.Release{}, err
	}
	release, err := ParseRelease(s)
	return release, n.Wrap(err)
}

// ParseRelease is [api.ParseRelease] for the releases that some cluster can run.
func ParseRelease(s string) (api.Release, error) {
	release, err := api.ParseRelease(s)
	if err != nil {
		return release, err
	}
	return release, about(s, check(release))
}

func readMustRoll(n *tree.Node, _ tag) (spec.MustRoll, error) {
	answers := []spec.MustRoll{spec.MustNot, spec.Must, spec.Either}
	if i := slices.IndexFunc(answers, func(m spec.MustRoll) bool { return m.String() == text.Fold(n.Text) }); i >= 0 {
		return answers[i], nil
	}
	return 0, wrongType(n, `true, false or "either"`)
}

func writeMustRoll(m spec.MustRoll) *tree.Node {
	if m == spec.Either {
		return newString(m.String())
	}
	return writeBool(m == spec.Must)
}

// readSought reads a metric that a search can look for.
func readSought(n *tree.Node, _ tag) (record.Metric, error) {
	var all, harms []string
	for _, m := range record.Metrics() {
		all = append(all, m.String())
		if m.HasFindings() && !m.IsViolation() {
			harms = append(harms, m.String())
		}
	}
	if n.Kind != tree.String {
		return 0, wrongType(n, "one of "+text.Join(harms))
	}
	name, err := text.Choose("metric", n.Text, all)
	if err != nil {
		return 0, n.Wrap(err)
	}
	metric, _ := record.ParseMetric(name)
	if !metric.HasFindings() {
		return 0, n.Errorf("%s is a measure with no findings, so a search cannot look for it; "+
			"violations always count, and seek can add %s", name, text.Join(harms))
	}
	return metric, nil
}
