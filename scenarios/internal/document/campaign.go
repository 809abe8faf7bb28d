package document

import (
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// maxLabels is the most that one table may have.
const maxLabels = 1_000

func readLabels(n *tree.Node, _ tag) (labels spec.Labels, err error) {
	items, err := entries(n, `{ ring = "canary" }`)
	if len(items) > maxLabels {
		return labels, n.Errorf("more than the limit of %d labels", maxLabels)
	}
	for _, item := range items {
		if err := CheckName(item.Name, false); err != nil {
			return labels, item.Wrap(err)
		}
		value, err := readLabel(item)
		if err != nil {
			return labels, err
		}
		labels = labels.With(item.Name, value)
	}
	return labels, err
}

func readLabel(n *tree.Node) (string, error) {
	switch n.Kind {
	case tree.Bool:
		return n.Text, nil
	case tree.Table:
		return "", n.Errorf(`want a string; a key with dots needs quotes, as in { "example.com/ring" = "canary" }`)
	}
	return readString(n, nil)
}

func writeLabels(labels spec.Labels) *tree.Node {
	n := newTable()
	for key, value := range labels.All() {
		n.Put(key, newString(value))
	}
	return n
}

// timeLayouts are the forms of a date in TOML. One without a zone is in UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

func readTime(n *tree.Node, _ tag) (time.Time, error) {
	written := strings.ToUpper(strings.Replace(strings.TrimSpace(n.Text), " ", "T", 1))
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, written); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, wrongType(n, "a date and time such as 2027-01-04T00:00:00Z")
}

func writeTime(t time.Time) *tree.Node {
	return &tree.Node{Kind: tree.Time, Text: t.UTC().Format(time.RFC3339Nano)}
}
