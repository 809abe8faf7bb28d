package record

// Invariant returns the name of the invariant that was broken, or "" if the finding is of a built-in rule.
func (f *Finding) Invariant() string {
	if f.Metric != InvariantViolations {
		return ""
	}
	return string(f.Reason)
}

// Rule names what the finding is counted under: its invariant, or else its metric.
func (f *Finding) Rule() string {
	if name := f.Invariant(); name != "" {
		return name
	}
	return f.Metric.String()
}
