// Package human words numbers, times and lists, and fits text to a terminal's columns.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const minute, hour, day = 60, 3600, 86400 // in seconds

// Seconds words a length of time in its two largest units: "850ms", "4m10s", "11h5m", "3d2h".
// It takes a float because node-seconds of a large fleet overflow a [time.Duration].
func Seconds(s float64) string {
	pair := func(large, small float64, largeUnit, smallUnit string) string {
		total := math.Round(s/small) * small
		text := Count(int64(total/large)) + largeUnit
		if rest := math.Mod(total, large); rest > 0 {
			text += Count(int64(rest/small)) + smallUnit
		}
		return text
	}
	switch {
	case s < 0:
		return "-" + Seconds(-s)
	case s == 0:
		return "0"
	case s < 0.0005:
		return "<1ms"
	case s < 0.9995:
		return fmt.Sprintf("%.0fms", s*1000)
	case s < 9.95:
		return trimZeros(fmt.Sprintf("%.1f", s)) + "s"
	case s < minute-0.5:
		return fmt.Sprintf("%.0fs", s)
	case s < hour-0.5:
		return pair(minute, 1, "m", "s")
	case s < 2*day-minute/2:
		return pair(hour, minute, "h", "m")
	case s < 100*day:
		return pair(day, hour, "d", "h")
	}
	return pair(day, day, "d", "")
}

// Elapsed is [Seconds], but keeps the minutes even of days: "8d15h46m". It is for times that
// differ by little, such as a pool's start and end, or the finishes of a sweep's points.
func Elapsed(s float64) string {
	rounded := math.Round(s/minute) * minute
	if rounded < 2*day {
		return Seconds(s)
	}
	days := Count(int64(rounded/day)) + "d"
	if rest := math.Mod(rounded, day); rest > 0 {
		return days + Seconds(rest)
	}
	return days
}

// Duration is [Seconds] for a duration.
func Duration(d time.Duration) string { return Seconds(d.Seconds()) }

// Clock words a virtual time to the second: "1h02m03s".
func Clock(t time.Duration) string {
	return fmt.Sprintf("%dh%02dm%02ds", t/time.Hour, t/time.Minute%60, t/time.Second%60)
}

// Instant words a virtual time to the millisecond, where races are decided: "1h02m03.040s".
func Instant(t time.Duration) string {
	return fmt.Sprintf("%s.%03ds", strings.TrimSuffix(Clock(t), "s"), t/time.Millisecond%1000)
}

// Count words an integer with thousands separators.
func Count[T int | int32 | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	first := strings.LastIndexByte(digits, '-') + 1
	for i := len(digits) - 3; i > first; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Number words a figure to three digits, or two below one. Only zero reads "0".
func Number(x float64) string {
	switch size := math.Abs(x); {
	case x == 0:
		return "0"
	case size >= 1e9:
		return trimZeros(fmt.Sprintf("%.1f", x/1e9)) + "G"
	case size >= 1e6:
		return trimZeros(fmt.Sprintf("%.2f", x/1e6)) + "M"
	case size >= 99.95:
		return Count(int64(math.Round(x)))
	case size >= 10:
		return trimZeros(fmt.Sprintf("%.1f", x))
	default:
		return trimZeros(strconv.FormatFloat(x, 'f', max(2, 1-int(math.Floor(math.Log10(size)))), 64))
	}
}

// Percent words a share. Only none reads "0%", and only all "100%".
func Percent(share float64) string {
	switch p := share * 100; {
	case p > 99.9 && p < 100:
		return ">99.9%"
	case p < 1:
		return Number(p) + "%"
	case p < 10 || p > 99:
		return trimZeros(fmt.Sprintf("%.1f", p)) + "%"
	default:
		return fmt.Sprintf("%.0f%%", p)
	}
}

func trimZeros(decimal string) string {
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}

// Plural counts a noun that takes an "s": "1 seed", "20 seeds".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// List joins items with commas and "and", naming at most limit and counting the rest.
func List(items []string, limit int) string {
	switch n := len(items); {
	case n > limit:
		return fmt.Sprintf("%s and %s more", strings.Join(items[:limit], ", "), Count(n-limit))
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Prose joins the lines of a description into one.
func Prose(s string) string { return strings.Join(strings.Fields(s), " ") }
