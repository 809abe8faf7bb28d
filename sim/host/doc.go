// Package host runs real controller-runtime code in virtual time.
package host
