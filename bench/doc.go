// Package bench holds the speed benchmarks and the regression baseline. It has no code of its own.
package bench
