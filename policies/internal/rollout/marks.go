package rollout

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// startsReplacement reports whether writing this template sets off a rolling replacement of the pool's Machines.
func startsReplacement(pool *policy.Pool, template api.MachineTemplate) bool {
	spec := &pool.NodePool.Spec
	template.RolloutAfter = spec.RolloutAfter // as the NodePool controller is about to
	return spec.Strategy == api.Replace && !spec.Paused && !template.Matches(&pool.Deployed)
}

// withdrawDeleteMarks takes the delete-machine annotation off the Machines that have outlived it.
//
// The autoscaler leaves one behind whenever the MachineDeployment shrinks another set than the marked
// Machine's. A planner that later shrinks that set, to be rid of an unavailable Machine, loses the marked and
// healthy one instead. Before a replacement the marks can safely go, since every Machine is about to.
func withdrawDeleteMarks(ctx context.Context, pool *kube.Scope) error {
	machines, err := api.Machines.List(ctx, pool)
	if err != nil {
		return err
	}
	for _, marked := range machines {
		if !marked.Spec.DeleteFirst || marked.Deleting {
			continue
		}
		unmarked := *marked
		unmarked.Spec.DeleteFirst = false
		if err := kube.IgnoreNotFound(api.Machines.Patch(ctx, marked, &unmarked)); err != nil {
			return err
		}
	}
	return nil
}
