package guest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// A builder makes the workloads of one cluster.
type builder struct {
	*forecast.Forecast
	redactor  *dump.Redactor
	cluster   string
	pools     []pool
	workloads []document.Workload
	taken     map[string]bool // their names
}

// Workloads returns those of a cluster that has these pools and runs the objects of these dumps.
// It adds to the forecast what it has guessed or left out. The redactor may be nil.
func Workloads(f *forecast.Forecast, redactor *dump.Redactor, cluster string, pools []string, dumps []*Dump) ([]document.Workload, error) {
	b := &builder{Forecast: f, redactor: redactor, cluster: cluster, taken: map[string]bool{}}
	for _, name := range pools {
		b.pools = append(b.pools, pool{name, f.Nodes[cluster+"/"+name]})
	}
	var all Dump
	for _, d := range dumps {
		all.apps, all.budgets, all.unused = append(all.apps, d.apps...), append(all.budgets, d.budgets...), all.unused+d.unused
	}
	apps, appTwice := distinct(all.apps)
	budgets, budgetTwice := distinct(all.budgets)
	if err := cmp.Or(appTwice, budgetTwice); err != nil {
		return nil, err
	}
	if all.unused > 0 {
		b.note(dump.Ignored, nil, "objects of --guest other than Deployments, StatefulSets and PodDisruptionBudgets")
	}
	b.addAll(apps, budgets)
	if len(b.workloads) > 0 {
		b.note(dump.Assumed, nil, "every pod is Ready at the start, and any node of its pools has room for it")
		b.note(dump.Assumed, nil, "a new pod is Ready %s, which is a guess, after the initial delay of its probes; a workload's startup sets it",
			document.DefaultStartup)
	}
	return b.workloads, nil
}

func (o *object) meta() *object { return o }

// distinct sorts objects, so that the order of the files changes nothing, and drops exact copies.
func distinct[T interface{ meta() *object }](all []T) ([]T, error) {
	compare := func(a, b T) int {
		return cmp.Or(a.meta().Compare(b.meta().ID), cmp.Compare(a.meta().Kind, b.meta().Kind))
	}
	slices.SortStableFunc(all, compare)
	for i := 1; i < len(all); i++ {
		if o := all[i].meta(); compare(all[i-1], all[i]) == 0 && all[i-1].meta().digest != o.digest {
			return nil, o.Place.Errorf("%s is there twice with different contents; give each cluster its own --guest", o.Object)
		}
	}
	return slices.CompactFunc(all, func(a, b T) bool { return compare(a, b) == 0 }), nil
}

func (b *builder) addAll(apps []*app, budgets []*budget) {
	inNamespace := map[string][]*budget{}
	for _, pdb := range budgets {
		inNamespace[pdb.Namespace] = append(inNamespace[pdb.Namespace], pdb)
	}
	selected := map[*budget][]*app{}
	governed := map[*budget][]*app{} // those that no other budget selects
	for _, a := range apps {
		own := slices.DeleteFunc(slices.Clone(inNamespace[a.Namespace]), func(pdb *budget) bool { return !pdb.selector.matches(a.labels) })
		for _, pdb := range own {
			selected[pdb] = append(selected[pdb], a)
		}
		switch {
		case !b.runs(a):
		case len(own) == 0:
			b.add(&a.object, b.workload(a))
		case len(own) == 1:
			governed[own[0]] = append(governed[own[0]], a)
		default:
			b.addOverlapped(a, own)
		}
	}
	for _, pdb := range budgets {
		switch {
		case governed[pdb] != nil:
			b.addGoverned(pdb, governed[pdb], selected[pdb])
		case selected[pdb] == nil:
			b.addUnmatched(pdb)
		}
	}
}

// runs reports whether an app has pods on the cluster's pools, and notes what is guessed of them.
func (b *builder) runs(a *app) bool {
	pools, guessed := a.placement.among(b.pools)
	switch {
	case a.replicas == 0:
		b.note(dump.Ignored, &a.object, "workloads with no replicas")
		return false
	case len(pools) == 0:
		b.note(dump.Assumed, &a.object, "pods whose node selector or tolerations fit no pool run on other nodes, and hold up no drain")
		return false
	case guessed:
		b.note(dump.Assumed, &a.object, "a node selector on a label that no pool gives its nodes holds on every pool")
	}
	if a.otherRules {
		b.note(dump.Assumed, &a.object, "pod affinity and spread constraints, other than one pod to a node, keep no pod waiting")
	}
	if a.minReady {
		b.note(dump.Assumed, &a.object, "minReadySeconds slows no drain, since a budget counts a pod as soon as it is Ready")
	}
	return true
}

// workload joins the pods of some apps, since a workload has a budget to itself.
func (b *builder) workload(apps ...*app) (w document.Workload) {
	startup := document.DefaultStartup
	var pools []string
	for _, a := range apps {
		own, _ := a.placement.among(b.pools)
		pools = append(pools, own...)
		w.Replicas = min(w.Replicas+a.replicas, spec.MaxCount)
		startup = max(startup, document.DefaultStartup+a.probeDelay)
	}
	if pools = slices.Compact(slices.Sorted(slices.Values(pools))); len(pools) < len(b.pools) {
		w.Pools = pools
	}
	if startup != document.DefaultStartup {
		w.Startup = &document.Span{Low: startup, High: startup}
	}
	w.OnePerNode = len(apps) == 1 && apps[0].onePerNode
	return w
}

// add names a workload after an object, and records the budgets that govern it.
func (b *builder) add(o *object, w document.Workload, budgets ...*budget) {
	shown := b.show(o)
	name := shown.Namespace + "." + shown.Name
	name = name[:min(len(name), document.MaxName-len("-100000"))]
	w.Name = name
	for n := 2; b.taken[w.Name]; n++ { // objects of different kinds may share a name
		w.Name = fmt.Sprintf("%s-%d", name, n)
	}
	b.taken[w.Name] = true
	w.Comment = shown.String() + "."
	if len(budgets) > 0 {
		b.Budgets[b.cluster+"/"+w.Name] = b.list(budgets)
		if o.Kind != kindBudget {
			w.Comment = fmt.Sprintf("%s, under %s.", shown, b.list(budgets))
		}
	}
	b.workloads = append(b.workloads, w)
}

const holdsDrains = "a drain of their nodes ends only by its timeout"

// addOverlapped follows the eviction API, which fails for a pod that has more than one budget.
func (b *builder) addOverlapped(a *app, budgets []*budget) {
	w := b.workload(a)
	w.MaxUnavailable = &api.Amount{}
	b.note(dump.Warning, &a.object, "%s can never allow an eviction of its pods, since more than one budget selects them; %s",
		b.list(budgets), holdsDrains)
	b.add(&a.object, w, budgets...)
}

// addGoverned adds the apps that only this budget selects. The pods of the other selected ones count as Ready throughout.
func (b *builder) addGoverned(pdb *budget, apps, selected []*app) {
	var pods int32
	for _, a := range selected {
		pods = min(pods+a.replicas, spec.MaxCount)
	}
	named := &apps[0].object
	if len(apps) > 1 {
		named = &pdb.object
		b.note(dump.Assumed, named, "the workloads that share a budget are one workload, with all their pods and pools, "+
			"the slowest startup and no anti-affinity")
	}
	b.addBudgeted(named, b.workload(apps...), pdb, pods)
}

// addBudgeted gives a workload a budget that selects so many pods in all.
func (b *builder) addBudgeted(named *object, w document.Workload, pdb *budget, pods int32) {
	whole := pdb.over(pods)
	w.MaxUnavailable, w.MinAvailable = whole.MaxUnavailable, whole.MinAvailable
	if pods != w.Replicas {
		w.MaxUnavailable, w.MinAvailable = &api.Amount{N: max(0, pods-whole.NeedsReady())}, nil
	}
	if pdb.alwaysAllow {
		w.UnhealthyPodEviction = spec.AlwaysAllow
	}
	if whole.NeverAllowsEviction() {
		why := fmt.Sprintf("it needs %s Ready of %s", text.Number(int(whole.NeedsReady())), text.Count(int(pods), "pod"))
		if pdb.maxUnavailable == nil && pdb.minAvailable == nil {
			why = "it has neither minAvailable nor maxUnavailable for its pods"
		}
		b.note(dump.Warning, &pdb.object, "can never allow an eviction: %s, so %s", why, holdsDrains)
	}
	b.add(named, w, pdb)
}

// over returns the budget as it works on so many pods. With neither key, the disruption controller
// expects no pods, and so allows no disruption.
func (pdb *budget) over(pods int32) spec.Workload {
	w := spec.Workload{Replicas: pods, MaxUnavailable: pdb.maxUnavailable, MinAvailable: pdb.minAvailable}
	if !w.HasBudget() {
		w.MaxUnavailable = &api.Amount{}
	}
	return w
}

// addUnmatched deals with a budget that selects no app. It may yet select the pods of some other controller.
func (b *builder) addUnmatched(pdb *budget) {
	const unmatched = "selects no Deployment or StatefulSet of its dump"
	switch largest := pdb.over(spec.MaxCount); {
	case pdb.expectedPods > 0 && len(b.pools) > 0:
		b.note(dump.Assumed, &pdb.object, "a budget that %s has the pods that its status counts, on any pool", unmatched)
		b.addBudgeted(&pdb.object, document.Workload{Workload: spec.Workload{Replicas: pdb.expectedPods}}, pdb, pdb.expectedPods)
	case pdb.selector != nil && largest.NeverAllowsEviction():
		b.note(dump.Warning, &pdb.object, "can never allow an eviction, but %s, so it is not used", unmatched)
		b.note(dump.Assumed, &pdb.object, "a budget that can never allow an eviction, and %s, has no pods", unmatched)
	default:
		b.note(dump.Assumed, &pdb.object, "a budget that %s has no pods", unmatched)
	}
}

// show returns an object's name as the user may see it.
func (b *builder) show(o *object) dump.Object {
	shown := o.Object
	shown.Namespace, shown.Name = b.redactor.Alias("namespace", o.Namespace), b.redactor.Alias(o.Kind, o.Name)
	return shown
}

func (b *builder) list(budgets []*budget) string {
	var names []string
	for _, pdb := range budgets {
		names = append(names, b.show(&pdb.object).ID.String())
	}
	return kindBudget + " " + strings.Join(names, " and ")
}

// note takes a nil object for a remark on the whole dump.
func (b *builder) note(level dump.Level, o *object, format string, args ...any) {
	n := dump.Note{Level: level, Text: fmt.Sprintf(format, args...)}
	if o != nil {
		n.Object = b.show(o)
	}
	b.Notes = append(b.Notes, n)
}
