package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

var (
	durationTerm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-zµμ]*)\s*`)
	units        = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond,
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
		"y": year, "year": year, "years": year,
	}
)

// ParseDuration reads what [time.ParseDuration] does, and also "1d", "1h 30m"
// and "5 minutes". The result is from zero to [spec.MaxDuration].
func ParseDuration(s string) (time.Duration, error) {
	rest := strings.Join(strings.Fields(strings.ToLower(s)), " ")
	if rest == "0" {
		return 0, nil
	}
	if strings.HasPrefix(rest, "-") {
		return 0, fmt.Errorf("%s is negative", Quote(s))
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		m := durationTerm.FindStringSubmatch(rest)
		if m != nil && m[0] == rest && m[2] == "" && first {
			return 0, fmt.Errorf("%s needs a unit, as in \"%[1]ss\", \"%[1]sm\" or \"%[1]sh\"", m[1])
		}
		if m == nil || units[m[2]] == 0 {
			return 0, fmt.Errorf("%s is not a duration such as \"90s\", \"1h 30m\" or \"2d\"", Quote(s))
		}
		term, ok := scale(m[1], units[m[2]])
		total += term
		if !ok || total > spec.MaxDuration {
			return 0, fmt.Errorf("%s is more than the limit of ten years", Quote(s))
		}
		rest = rest[len(m[0]):]
	}
	return total, nil
}

// scale multiplies a decimal number by a unit, in integers.
func scale(number string, unit time.Duration) (time.Duration, bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	n, err := strconv.ParseInt("0"+whole, 10, 64)
	if err != nil || n > int64(spec.MaxDuration/unit) {
		return 0, false
	}
	total := n * int64(unit)
	for _, digit := range fraction {
		unit /= 10
		total += int64(digit-'0') * int64(unit)
	}
	return time.Duration(total), true
}

// FormatDuration writes d without its zero parts, as in "1h30m".
func FormatDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
