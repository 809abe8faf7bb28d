package explain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// A history builds a trace, a second to each step.
type history []kube.Step

func (h *history) add(step kube.Step) kube.StepID {
	if len(*h) == 0 {
		*h = history{{}}
	}
	step.At = time.Duration(len(*h)) * time.Second
	*h = append(*h, step)
	return kube.StepID(len(*h) - 1)
}

func (h *history) then(kind kube.StepKind, cause kube.StepID) kube.StepID {
	return h.add(kube.Step{Kind: kind, Cause: cause})
}

func ids(links []Link) []kube.StepID {
	var all []kube.StepID
	for _, link := range links {
		all = append(all, link.Step)
	}
	return all
}

func TestALongChainKeepsItsEnds(t *testing.T) {
	var h history
	change := h.then(kube.StepChange, 0)
	last := h.then(kube.StepWrite, change)
	for range 100 {
		last = h.then(kube.StepWrite, h.then(kube.StepReconcile, h.then(kube.StepEvent, last)))
	}
	chain := Chain(hold(h), last, Evidence{})
	assert.LessOrEqual(t, len(chain), 9)
	assert.Equal(t, change, chain[0].Step)
	assert.Equal(t, []kube.StepID{last - 2, last - 1, last}, ids(chain[len(chain)-3:]))
	accounted := len(chain)
	for _, link := range chain {
		accounted += len(link.Skipped)
	}
	assert.Equal(t, len(h)-1, accounted)
}

func TestRetriesFoldAndKeepTheirFault(t *testing.T) {
	var h history
	fault, change := h.then(kube.StepFault, 0), h.then(kube.StepChange, 0)
	first := h.then(kube.StepReconcile, change)
	last := first
	for range 20 {
		h.add(kube.Step{Kind: kube.StepFailure, Cause: last, Fault: fault})
		last = h.then(kube.StepReconcile, last)
	}
	write := h.then(kube.StepWrite, last)
	assert.Equal(t, []Link{{Step: fault}, {Step: change}, {Step: first}, {Step: first + 1}, {Step: last, Repeats: 19}, {Step: write}}, Chain(hold(h), write, Evidence{}))
}

func TestAChainCrossesAResyncByWhatWasRead(t *testing.T) {
	var h history
	change := h.then(kube.StepChange, 0)
	written := h.then(kube.StepWrite, change)
	resync := h.then(kube.StepResync, 0)
	reconcile := h.add(kube.Step{Kind: kube.StepReconcile, Cause: resync, Reads: []kube.Read{{Write: written}}})
	assert.Equal(t, []kube.StepID{change, written, resync, reconcile}, ids(Chain(hold(h), reconcile, Evidence{})))
	assert.Empty(t, Chain(hold(h), 0, Evidence{}))
}

func TestAChainHoldsTheFaultBehindAStaleRead(t *testing.T) {
	var h history
	lag := h.then(kube.StepFault, 0)
	missed, change := h.then(kube.StepWrite, 0), h.then(kube.StepChange, 0)
	reconcile := h.add(kube.Step{Kind: kube.StepReconcile, Cause: change, Process: "hcco", Reads: []kube.Read{{Missed: missed}}})
	h.add(kube.Step{Kind: kube.StepEvent, Cause: missed, Process: "hcco", Fault: lag})
	assert.Equal(t, []kube.StepID{lag, change, reconcile}, ids(Chain(hold(h), reconcile, Evidence{})))
}

func TestEvidenceAddsACauseAndDropsABystander(t *testing.T) {
	var h history
	fault, change := h.then(kube.StepFault, 0), h.then(kube.StepChange, 0)
	reconcile := h.then(kube.StepReconcile, change)
	failure := h.add(kube.Step{Kind: kube.StepFailure, Cause: reconcile, Fault: fault})
	write, later := h.then(kube.StepWrite, reconcile), h.then(kube.StepChange, 0)
	assert.Equal(t, []kube.StepID{fault, change, reconcile, failure, write}, ids(Chain(hold(h), write, Evidence{})))
	evidence := Evidence{Needed: []kube.StepID{change, later}, Incidental: []kube.StepID{fault}}
	assert.Equal(t, []kube.StepID{change, reconcile, write, later}, ids(Chain(hold(h), write, evidence)))
}

func TestLikeFindings(t *testing.T) {
	missing := func(reason record.Reason, signature uint64, message string) record.Finding {
		return record.Finding{Metric: record.MissingSecrets, Reason: reason, Signature: signature, Message: message}
	}
	blocked := record.Finding{Metric: record.Blocked, Reason: record.Paused}
	one, reworded := missing(record.TokenGone, 1, "It is gone."), missing(record.TokenGone, 1, "Other words.")
	otherReason, otherCase := missing(record.UserDataGone, 1, "It is gone."), missing(record.TokenGone, 2, "It is gone.")
	groups := Group([]record.Finding{blocked, one, otherReason, otherCase, reworded})
	require.Equal(t, [][]record.Finding{{one, reworded}, {otherReason}, {otherCase}, {blocked}}, groups)
	assert.Equal(t, []int{1, 0, 0, 0}, Left(groups, []record.Finding{reworded}))
	assert.Equal(t, []int{1, 1, 1, 0}, Left(groups, []record.Finding{missing(record.UserDataStale, 1, "")}), "a harm in a new form has not gone")
}

func TestRecursGoesByWhenAFindingBegan(t *testing.T) {
	at := func(pool string, since time.Duration) record.Finding { return record.Finding{Pool: pool, Since: since} }
	group := []record.Finding{at("a", time.Hour), at("a", 3*time.Hour), at("b", time.Hour)}
	assert.False(t, Recurs(group[0], group, []record.Finding{at("a", 3*time.Hour+time.Minute), at("b", time.Hour)}))
	assert.True(t, Recurs(group[0], group, []record.Finding{at("a", time.Hour+time.Minute)}))
	assert.True(t, Recurs(group[0], group, []record.Finding{at("a", 2*time.Hour)}), "a doubt is no confirmation")
}

func TestAnOmissionEndsWithTheControllerThatShouldHaveActed(t *testing.T) {
	var h history
	change := h.then(kube.StepChange, 0)
	event := h.then(kube.StepEvent, change)
	h.add(kube.Step{Kind: kube.StepReconcile, Cause: event, Controller: "nodepool", Scope: "c/other"})
	idle := h.add(kube.Step{Kind: kube.StepReconcile, Cause: event, Controller: "nodepool", Scope: "c/p"})
	finding := record.Finding{Metric: record.MissedRollouts, Pool: "c/p", At: time.Hour, Cause: change}
	assert.Equal(t, idle, Last(hold(h), finding))
	finding.Metric = record.MissingSecrets
	assert.Equal(t, change, Last(hold(h), finding))
}

func TestFind(t *testing.T) {
	outcome := &record.Outcome{
		Pools: []record.Pool{{Name: "a/workers"}, {Name: "b/workers"}, {Name: "b/gpu"}},
		Trace: &record.Trace{Spans: []record.Span{{Pool: "a/workers", Object: "token"}, {Pool: "b/gpu", Object: "token"}, {Pool: "b/gpu", Object: "gpu-x1"}}},
	}
	for name, want := range map[string]string{"a/workers": "a/workers", "gpu": "b/gpu", "gpu-x1": "b/gpu/gpu-x1", "b/gpu/token": "b/gpu/token"} {
		got, err := Find(outcome, hold(nil), name)
		require.NoError(t, err)
		assert.Equal(t, want, got.String())
	}
	for name, want := range map[string]string{"workers": `"a/workers", "b/workers"`, "token": "names 2 objects", "x1": `it has "b/gpu/gpu-x1"`} {
		_, err := Find(outcome, hold(nil), name)
		assert.ErrorContains(t, err, want)
	}
}
