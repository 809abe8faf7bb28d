package spec

import (
	"errors"
	"fmt"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
)

// The limits of a single value. They keep sums and products of values from overflowing.
const (
	MaxCount    = 1_000_000                     // any whole number
	MaxDuration = (10*365 + 3) * 24 * time.Hour // ten years, with their leap days
	maxFactor   = 10_000
)

var errNegative = errors.New("is negative")

// CheckValue says why a [Key] with these options cannot have a number, duration,
// string, amount or release. The error reads on from the value, as in "is
// negative", so that the caller can show the value as its user wrote it.
func CheckValue(v reflect.Value, options ...string) error {
	has := func(option string) bool { return slices.Contains(options, option) }
	switch v.Type() {
	case reflect.TypeFor[time.Duration]():
		return checkDuration(time.Duration(v.Int()), has("forever"), has("derived"))
	case reflect.TypeFor[api.Amount]():
		amount, _ := reflect.TypeAssert[api.Amount](v)
		if has("part") && amount.Percent && amount.N > 100 {
			return errors.New("is more than 100%")
		}
		return checkCount(int64(amount.N), MaxCount)
	case reflect.TypeFor[api.Release]():
		release, _ := reflect.TypeAssert[api.Release](v)
		if !canBeWritten(release) || release.Major < 4 && !release.Kubernetes() {
			return errors.New("is not an OpenShift release of 4.0 or later, nor a Kubernetes version")
		}
	case reflect.TypeFor[api.Platform]():
		if v.String() != strings.ToLower(v.String()) {
			return errors.New("is not in lower case")
		}
		return checkName(v.String(), false)
	}
	// The comparisons of fractions are written so that NaN fails them.
	switch {
	case v.CanInt() && has("derived"):
		return checkCount(v.Int(), math.MaxInt32)
	case v.CanInt():
		return checkCount(v.Int(), MaxCount)
	case v.CanFloat() && has("factor"):
		if !(v.Float() > 0 && v.Float() <= maxFactor) {
			return fmt.Errorf("must be more than 0 and at most %d", maxFactor)
		}
	case v.CanFloat():
		if !(v.Float() >= 0 && v.Float() <= 1) {
			return errors.New("is not from 0 to 1")
		}
	case v.Kind() == reflect.String:
		return checkString(v, has)
	}
	return nil
}

// canBeWritten reports whether parsing could give a release. Most are plain numbers, which need no parsing to tell.
func canBeWritten(r api.Release) bool {
	if r.Pre == "" && max(r.Major, r.Minor, r.Patch) < 1000 {
		return true
	}
	parsed, _ := api.ParseRelease(r.String())
	return parsed == r
}

func checkCount(n, most int64) error {
	switch {
	case n < 0:
		return errNegative
	case n > most:
		return fmt.Errorf("is more than the limit of %d", most)
	}
	return nil
}

func checkDuration(d time.Duration, forever, derived bool) error {
	switch {
	case d < 0:
		return errNegative
	case d <= MaxDuration, forever && d == sim.Never:
		return nil
	case derived && d <= 2*MaxDuration+time.Hour: // the default duration after the latest and longest fault
		return nil
	}
	return errors.New("is more than the limit of ten years")
}

func checkString(v reflect.Value, has func(option string) bool) error {
	s := v.String()
	noun, choices := Choices(v.Type())
	switch {
	case choices != nil && !slices.Contains(choices, s):
		return fmt.Errorf("is no known %s; choose from %s", noun, strings.Join(choices, ", "))
	case strings.ContainsRune(s, 0):
		return errors.New("has a NUL character")
	case has("name"), has("object"):
		return checkName(s, has("object"))
	case has("glob"), has("pools"):
		return checkGlob(s, has("pools"))
	}
	return nil
}

func checkName(s string, object bool) error {
	switch {
	case s == "":
		return errors.New("cannot be empty")
	case strings.ContainsFunc(s, unicode.IsControl):
		return errors.New("has a control character")
	case object && strings.ContainsAny(s, `/*?[\`):
		return errors.New(`has one of / * ? [ \, which selectors use`)
	}
	return nil
}

func checkGlob(glob string, pools bool) error {
	parts := strings.Split(glob, "/")
	for _, part := range parts {
		if _, err := path.Match(part, ""); err != nil || part == "" {
			return errors.New(`is not a glob such as "prod-*"`)
		}
	}
	switch {
	case pools && len(parts) != 2 && glob != "*":
		return fmt.Errorf("matches nothing: pools are selected as CLUSTER/POOL, as in %.80q", "*/"+parts[len(parts)-1])
	case !pools && len(parts) != 1:
		return errors.New(`matches nothing: no cluster's name has a "/"; use the key "pools"`)
	}
	return nil
}
