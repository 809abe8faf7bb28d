// Command mysim is sim with one more policy, which has a parameter, and one more invariant.
// docs/extending.md walks through it.
package main

import (
	"github.com/rollsim/rollsim/cmd/simcmd"
	"github.com/rollsim/rollsim/policies"
)

var registry = policies.Builtin().With(gentle).WithInvariants(oneDrain)

func main() { simcmd.Main(registry) }
