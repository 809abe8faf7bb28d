package record

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// MarshalText returns the metric's name. It fails for a number that is no metric, which could not be read back.
func (m Metric) MarshalText() ([]byte, error) {
	if m >= metricCount {
		return nil, fmt.Errorf("%d is no metric", uint8(m))
	}
	return []byte(m.String()), nil
}

// UnmarshalText reads a metric's name.
func (m *Metric) UnmarshalText(name []byte) error {
	metric, ok := ParseMetric(string(name))
	if !ok {
		return fmt.Errorf("unknown metric %q", name)
	}
	*m = metric
	return nil
}

// MarshalJSON writes an object that has each metric under its name, and in the unit of its name.
func (v Values) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 1024), '{')
	for m := range metricCount {
		out = append(append(append(out, '"'), m.String()...), `":`...)
		if m.IsSeconds() {
			out = strconv.AppendFloat(out, v.Float(m), 'f', -1, 64)
		} else {
			out = strconv.AppendInt(out, v[m], 10)
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '}'
	return out, nil
}

// UnmarshalJSON reads what MarshalJSON writes. A metric that is absent is zero.
func (v *Values) UnmarshalJSON(data []byte) error {
	var named map[Metric]float64
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	for m := range metricCount {
		value := named[m]
		if m.IsSeconds() {
			value *= 1000
		}
		v[m] = int64(math.Round(value))
	}
	return nil
}
