package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A history is a small pool and what happens to it. It follows from its number alone.
type history struct {
	number  int
	phases  [4]time.Duration // provision, boot, drain and terminate
	pool    string
	changes []timed
	faults  []timed
}

// timed is a change or a fault: its time, and its other keys.
type timed struct {
	at   time.Duration
	keys string
}

type dice struct{ *rand.Rand }

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) seconds(least, most int) time.Duration {
	return time.Duration(least+d.IntN(most-least+1)) * time.Second
}

// generate gives every third history faults. Each duration is fixed, so that both engines meet the same machines.
func generate(number int) history {
	d := dice{rand.New(rand.NewPCG(uint64(number), 0))}
	replicas := 1 + d.IntN(3)
	h := history{
		number: number,
		phases: [4]time.Duration{d.seconds(10, 40), d.seconds(30, 90), d.seconds(0, 50), d.seconds(10, 50)},
		pool: fmt.Sprintf(`replicas = %d, inputs = { instance_type = "a" }, %s%s`, replicas,
			d.oneOf(`max_surge = 1, max_unavailable = 0`, `max_surge = 0, max_unavailable = 1`, `max_surge = 1, max_unavailable = 1`,
				`max_surge = 2, max_unavailable = 0`, `max_surge = "50%", max_unavailable = "50%"`, `max_surge = "100%", max_unavailable = 0`,
				`max_surge = 0, max_unavailable = "100%"`, `upgrade = "on-delete"`),
			d.oneOf(``, ``, `, drain_timeout = "15s"`, `, auto_repair = true, startup_timeout = "4m", unready_timeout = "1m"`)),
	}
	h.addChanges(d, replicas)
	if number%3 == 0 {
		h.addFaults(d)
	}
	return h
}

func (h *history) addChanges(d dice, replicas int) {
	at, paused := 5*time.Minute, false
	h.changes = []timed{{at, `set = { instance_type = "b" }`}}
	for i := range d.IntN(4) {
		at += d.seconds(15, 240)
		var keys string
		switch kind := d.IntN(8); {
		case paused && kind < 5:
			keys, paused = `paused = false`, false
		case kind < 2:
			replicas = (replicas + 1 + d.IntN(3)) % 4
			keys = fmt.Sprintf(`replicas = %d`, replicas)
		case kind < 4:
			keys, paused = `paused = true`, true
		case kind == 4:
			keys = `set = { instance_type = "a" }`
		case kind == 5:
			keys = fmt.Sprintf(`set = { config = "c%d" }`, i)
		case kind == 6:
			keys = `delete_machines = 1`
		default:
			keys = d.oneOf(`restart = true`, `max_surge = 2`, `max_unavailable = 1`)
		}
		h.changes = append(h.changes, timed{at, keys})
	}
	if paused && d.IntN(4) > 0 {
		h.changes = append(h.changes, timed{at + d.seconds(15, 240), `paused = false`})
	}
}

// addFaults names calls by verb and resource, since one engine's nth call is not the other's.
func (h *history) addFaults(d dice) {
	for range 1 + d.IntN(2) {
		at := h.changes[d.IntN(len(h.changes))].at
		if d.IntN(2) == 0 {
			at += d.seconds(5, 150)
		}
		var keys string
		switch d.IntN(9) {
		case 0, 1:
			keys = fmt.Sprintf(`kind = "cache-lag", process = "capi", resource = %q, lag = %q`,
				d.oneOf("machine", "machineset", "machinedeployment", "node"), d.oneOf("2s", "7s", "12s", "20s"))
		case 2:
			keys = fmt.Sprintf(`kind = "api-error", process = "capi", verb = "create", resource = %q, count = 1, applied = %s`,
				d.oneOf("machine", "machine", "machineset"), d.oneOf("true", "true", "false"))
		case 3:
			keys = fmt.Sprintf(`kind = "api-error", process = "capi", verb = %q, resource = %q, rate = 0.5, applied = %s`,
				d.oneOf("patch", "delete"), d.oneOf("machine", "machineset", "node"), d.oneOf("true", "false"))
		case 4:
			keys = fmt.Sprintf(`kind = "api-outage", api = %q`, d.oneOf("management", "guest"))
		case 5:
			keys = fmt.Sprintf(`kind = "restart", process = "capi", down = "%s"`, d.seconds(5, 90))
		case 6:
			keys = `kind = "node-down", count = 1, reachable = ` + d.oneOf("true", "false")
		default:
			keys = fmt.Sprintf(`kind = "machine", count = 1, phase = %q, effect = %s`,
				d.oneOf("provision", "boot", "drain", "terminate"), d.oneOf(`"hang"`, `"slow", by = "5m"`))
		}
		if !strings.Contains(keys, "restart") {
			keys += fmt.Sprintf(`, for = "%s"`, d.seconds(60, 300))
		}
		h.faults = append(h.faults, timed{at, keys})
	}
}

// shifted returns the history with each moment after the first up to so much earlier or later, and each phase up to a second.
func (h history) shifted(seed uint64, most time.Duration) history {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	moved := map[time.Duration]time.Duration{h.changes[0].at: h.changes[0].at}
	shift := func(all []timed) (shifted []timed) {
		for _, one := range all {
			if _, known := moved[one.at]; !known {
				moved[one.at] = one.at + time.Duration(d.Int64N(int64(2*most)+1)) - most
			}
			shifted = append(shifted, timed{moved[one.at].Round(time.Millisecond), one.keys})
		}
		return shifted
	}
	for i, phase := range h.phases {
		if phase > 0 {
			h.phases[i] += d.seconds(-1, 1)
		}
	}
	h.changes, h.faults = shift(h.changes), shift(h.faults)
	return h
}

func (h history) source() string {
	tables := func(all []timed) (text string) {
		for _, one := range all {
			text += fmt.Sprintf("\n  { at = %q, %s },", one.at, one.keys)
		}
		return text
	}
	return fmt.Sprintf(`name = "history-%d"
patience = "10m"
settle = "20m"
timing = { provision = %q, boot = %q, drain = %q, terminate = %q }
cluster = [{ name = "c", manager = "cluster-api", pool = [{ name = "p", %s }] }]
change = [%s]
fault = [%s]
`, h.number, h.phases[0], h.phases[1], h.phases[2], h.phases[3], h.pool, tables(h.changes), tables(h.faults))
}
