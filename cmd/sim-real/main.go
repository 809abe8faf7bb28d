// Command sim-real is sim with one more engine, "cluster-api", which runs plain
// Cluster API clusters on Cluster API's own controllers.
package main

import (
	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/cmd/simcmd"
	"github.com/rollsim/rollsim/policies"
)

func main() {
	clusterapi.ServeIfWorker()
	simcmd.Main(policies.Builtin().WithEngines(clusterapi.Engine()))
}
