package policies

import "github.com/rollsim/rollsim/model/policy"

// Builtin returns the policies that come with rollsim.
func Builtin() Registry {
	var r Registry
	for i, names := range [][]string{
		{"full-hash", "split-hash-draft", "split-hash", "split-hash-reviewed", "split-hash-tracked", "versioned-hash"},
		{"delete-eagerly", "keep-by-platform", "keep-while-referenced", "reference-counted"},
		{"legacy-counters", "conversion-annotation", "template-crosscheck", "template-crosscheck-reviewed", "native-counters", "observed-machines"},
		{"classic", "guarded"},
		{"delete-when-absent", "keep-mirrored", "keep-while-pool-exists", "keep-while-pool-has-source", "declared-intent"},
		{"count-updating", "count-unavailable"},
		{"per-machineset", "cluster-label", "cluster-label-rollback", "ledger"},
	} {
		for _, name := range names {
			r = r.With(Policy{Point: Points()[i], Name: name, Install: func(*policy.Set, Params) {}})
		}
	}
	return r
}
