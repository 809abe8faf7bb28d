package world

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
)

func TestAWindowsTallyAgreesWithAScan(t *testing.T) {
	r := sim.Seed(1).Stream()
	rarely := func() bool { return r.IntN(10) == 0 }
	tally := &windowsTally{serving: map[configured]int{}}
	var nodes [3]*api.WindowsNode
	var machine *api.WindowsMachine
	done := 0
	for range 5000 {
		n := &api.WindowsNode{}
		n.Status.Ready, n.Spec.Unschedulable = !rarely(), rarely()
		n.Marks.RebootRequired, n.Marks.BYOH = rarely(), r.IntN(2) == 0
		n.Marks.Version, n.Marks.KeyHash = map[bool]string{true: "old", false: "new"}[rarely()], api.Hash(1+r.IntN(10)/8)
		if rarely() {
			n = nil
		}
		i := r.IntN(len(nodes))
		tally.addNode(nodes[i], -1)
		tally.addNode(n, 1)
		nodes[i] = n

		tally.addMachine(machine, -1)
		machine = &api.WindowsMachine{}
		machine.Deleting = rarely()
		tally.addMachine(machine, 1)

		want := !machine.Deleting && !slices.ContainsFunc(nodes[:], func(n *api.WindowsNode) bool {
			return n == nil || !n.Status.Ready || n.Spec.Unschedulable || n.Marks.RebootRequired ||
				n.Marks.Version != "new" || !n.Marks.BYOH && n.Marks.KeyHash != 1
		})
		require.Equal(t, want, tally.done(int32(len(nodes)), "new", 1))
		if want {
			done++
		}
	}
	require.Greater(t, done, 100)
}
