package document

import (
	"fmt"
	"math"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rollsim/rollsim/model/api"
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

	var kinds []spec.FaultKind
	for _, doc := range spec.FaultKinds() {
		kinds = append(kinds, doc.Kind)
	}
	enum("fault kind", kinds...)
	enum("change kind", ChangeKinds()...)
	enum("hash", Hashes()...)
	enum("assumption", spec.GuestCopyDrivesRollout, spec.CachedReadsFail)
	enum("scope", spec.OperatorScope, spec.ClusterScope, spec.PoolScope, spec.WindowsScope)
	enum("strategy", api.Replace, api.InPlace, api.OnDelete)
	enum("controller", spec.Controllers()...)
	enum("process", spec.Processes()...)
	enum("verb", spec.Verbs()...)
	enum("resource", spec.Resources()...)
	enum("error", spec.Unavailable, spec.Timeout, spec.Throttled, spec.Conflict)
	enum("API", spec.Management, spec.Guest)
	enum("phase", spec.Provision, spec.Boot, spec.Drain, spec.Terminate, spec.Update, spec.Configure)
	enum("effect", spec.Retry, spec.Fail, spec.Hang, spec.Slow)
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

func enum[S ~string](what string, names ...S) {
	register(func(n *tree.Node, _ tag) (S, error) {
		if n.Kind != tree.String {
			return "", wrongType(n, "one of "+text.Join(names))
		}
		name, err := text.Choose(what, n.Text, names)
		return name, n.Wrap(err)
	}, func(s S) *tree.Node { return newString(string(s)) })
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
	case strings.ContainsRune(s, 0):
		return "", n.Errorf("%s has a NUL character", text.Quote(s))
	case options.has("name"), options.has("object"):
		return s, n.Wrap(CheckName(s, options.has("object")))
	case options.has("glob"), options.has("pools"):
		glob, err := cleanGlob(s, options.has("pools"))
		return glob, n.Wrap(err)
	}
	return s, nil
}

// CheckName says why s cannot be a name. An object's is one that selectors match.
func CheckName(s string, object bool) error {
	switch {
	case s == "":
		return fmt.Errorf("a name cannot be empty")
	case len(s) > MaxName:
		return fmt.Errorf("%s is longer than the limit of %d bytes", text.Quote(s), MaxName)
	case strings.ContainsFunc(s, unicode.IsControl):
		return fmt.Errorf("%s has a control character", text.Quote(s))
	case object && strings.ContainsAny(s, `/*?[\`):
		return fmt.Errorf(`%s has one of / * ? [ \, which selectors use`, text.Quote(s))
	}
	return nil
}

func cleanGlob(glob string, pools bool) (string, error) {
	if pools && glob == "*" {
		return "*/*", nil
	}
	parts := strings.Split(glob, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
		if _, err := path.Match(parts[i], ""); err != nil || parts[i] == "" || len(parts[i]) > MaxName {
			return "", fmt.Errorf("%s is not a glob such as \"prod-*\"", text.Quote(glob))
		}
	}
	switch {
	case pools && len(parts) != 2:
		return "", fmt.Errorf("%s matches nothing: pools are selected as CLUSTER/POOL, as in %s", text.Quote(glob), text.Quote("*/"+parts[len(parts)-1]))
	case !pools && len(parts) != 1:
		return "", fmt.Errorf("%s matches nothing: no cluster's name has a \"/\"; use the key \"pools\"", text.Quote(glob))
	}
	return strings.Join(parts, "/"), nil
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
	written := strings.TrimSpace(n.Text)
	switch {
	case value < 0:
		return n.Errorf("%s is negative", written)
	case value > MaxCount:
		return n.Errorf("%s is more than the limit of %d", written, MaxCount)
	case value != math.Trunc(value):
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
	if !ok || value < 0 || value > 1 {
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

func readAmount(n *tree.Node, _ tag) (api.Amount, error) {
	value, percent, ok := number(n, "%")
	if !ok || value != math.Trunc(value) {
		return api.Amount{}, wrongType(n, `a whole number, or a percentage such as "25%"`)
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

// ParseRelease is [api.ParseRelease] for the releases that HyperShift can run.
func ParseRelease(s string) (api.Release, error) {
	release, err := api.ParseRelease(s)
	if err == nil && release.Major < 4 {
		err = fmt.Errorf("%q is not an OpenShift release of 4.0 or later", s)
	}
	return release, err
}

// Platforms lists HyperShift's platforms.
func Platforms() []api.Platform {
	return []api.Platform{api.AWS, "azure", api.KubeVirt, "agent", "openstack", "gcp", "ibmcloud", "powervs", "none"}
}

// readPlatform takes any name, except what looks like a slip for a known one.
func readPlatform(n *tree.Node, _ tag) (api.Platform, error) {
	s, err := readString(n, tag{"name"})
	if err != nil {
		return "", err
	}
	platform, err := text.Choose("platform", s, Platforms())
	if err != nil && len(text.Nearest(s, Platforms())) < len("azure") {
		return api.Platform(strings.ToLower(s)), nil
	}
	return platform, n.Wrap(err)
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
