// Command sim simulates node rollouts in HyperShift, Cluster API and the Windows
// Machine Config Operator. Run it with no arguments for help.
package main

import (
	"github.com/rollsim/rollsim/cmd/simcmd"
	"github.com/rollsim/rollsim/policies"
)

func main() { simcmd.Main(policies.Builtin()) }
