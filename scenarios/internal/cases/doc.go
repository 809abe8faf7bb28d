// Package cases has only tests. Each runs a small scenario from its text to its
// result, and checks every metric, fault and change against the documentation.
package cases
