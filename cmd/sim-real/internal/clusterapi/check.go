package clusterapi

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/spec"
)

// shortestStartupTimeout is the least that the MachineHealthCheck's webhook accepts, but for zero.
const shortestStartupTimeout = 30 * time.Second

// check refuses the values that the model takes and Cluster API does not.
func check(w *spec.World) *spec.Error {
	for i, cluster := range w.Clusters {
		for _, pool := range cluster.Pools {
			if err := checkPool(&pool); err != nil {
				err.Section, err.Index, err.Pool = spec.InClusters, i, pool.Name
				return err
			}
		}
	}
	for i := range w.Changes {
		if err := checkChange(&w.Changes[i]); err != nil {
			err.Section, err.Index = spec.InChanges, i
			return err
		}
	}
	return nil
}

func checkChange(c *spec.Change) *spec.Error {
	if c.Create != nil {
		if err := checkPool(c.Create); err != nil {
			err.Key = "create." + err.Key
			return err
		}
	}
	return checkTimeouts(&c.Edit)
}

func checkPool(p *spec.Pool) *spec.Error {
	return checkTimeouts(&spec.PoolEdit{DrainTimeout: &p.DrainTimeout, StartupTimeout: &p.StartupTimeout, UnreadyTimeout: &p.UnreadyTimeout})
}

func checkTimeouts(e *spec.PoolEdit) *spec.Error {
	for _, timeout := range []struct {
		key   string
		value *time.Duration
		least time.Duration
	}{
		{"drain_timeout", e.DrainTimeout, 0},
		{"startup_timeout", e.StartupTimeout, shortestStartupTimeout},
		{"unready_timeout", e.UnreadyTimeout, 0},
	} {
		switch d := timeout.value; {
		case d == nil || *d == 0:
		case *d%time.Second != 0:
			return &spec.Error{Key: timeout.key, Cause: fmt.Sprintf("Cluster API takes whole seconds, and not %s", *d)}
		case *d < timeout.least:
			return &spec.Error{Key: timeout.key, Cause: fmt.Sprintf("Cluster API takes 0 or at least %s, and not %s", timeout.least, *d)}
		}
	}
	return nil
}
