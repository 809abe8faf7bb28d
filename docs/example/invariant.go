package main

import (
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/model/invariant"
)

var oneDrain = invariant.Invariant{
	Name:    "one_drain",
	Summary: "Never two nodes of one cluster draining at once",
	New:     func() invariant.Check { return checkOneDrain },
}

func checkOneDrain(event invariant.Event) error {
	var draining []string
	for pool := range event.Cluster {
		for machine := range pool.Machines {
			if machine.Draining {
				draining = append(draining, machine.Name)
			}
		}
	}
	if len(draining) > 1 {
		return fmt.Errorf("%d nodes are draining at once: %s", len(draining), strings.Join(draining, ", "))
	}
	return nil
}
