// Package shrink reduces a failing input to a small one that still fails.
package shrink

import "slices"

// List returns a sublist of items that fails, and from which no single item can
// be dropped. items itself must fail. It is the last list for which fails was true.
func List[T any](items []T, fails func([]T) bool) []T {
	for size := len(items); size > 0 && len(items) > 0; {
		before := len(items)
		// Later items go first, since dropping them does not disturb the earlier ones.
		for end := len(items); end > 0; end -= size {
			if rest := slices.Concat(items[:max(end-size, 0)], items[end:]); fails(rest) {
				items = rest
			}
		}
		if size > 1 || len(items) == before {
			size /= 2
		}
	}
	return items
}
