package clusterapi

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollsim/rollsim/model/api"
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
	return checkEdit(&c.Edit)
}

func checkPool(p *spec.Pool) *spec.Error {
	return checkEdit(&spec.PoolEdit{
		Upgrade: &p.Upgrade, MaxSurge: &p.MaxSurge, MaxUnavailable: &p.MaxUnavailable,
		DrainTimeout: &p.DrainTimeout, StartupTimeout: &p.StartupTimeout, UnreadyTimeout: &p.UnreadyTimeout,
	})
}

// checkEdit knows only the edit. If that is wrong beside what a pool has already, the webhook refuses it in the run.
func checkEdit(e *spec.PoolEdit) *spec.Error {
	isZero := func(a *api.Amount) bool { return a != nil && *a == api.Amount{} }
	if isZero(e.MaxSurge) && isZero(e.MaxUnavailable) && ptr.Deref(e.Upgrade, api.Replace) != api.OnDelete {
		return &spec.Error{Key: "max_surge", Cause: "Cluster API refuses a max_surge and a max_unavailable that are both 0"}
	}
	return checkTimeouts(e)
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
		case d == e.UnreadyTimeout && *d == time.Nanosecond: // how a world says 0, since zero means the default
		case *d%time.Second != 0:
			return &spec.Error{Key: timeout.key, Cause: fmt.Sprintf("Cluster API takes whole seconds, and not %s", *d)}
		case *d < timeout.least:
			return &spec.Error{Key: timeout.key, Cause: fmt.Sprintf("Cluster API takes 0 or at least %s, and not %s", timeout.least, *d)}
		}
	}
	return nil
}
