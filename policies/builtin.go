package policies

import (
	"cmp"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies/internal/completion"
	"github.com/rollsim/rollsim/policies/internal/inplace"
	"github.com/rollsim/rollsim/policies/internal/mirror"
	"github.com/rollsim/rollsim/policies/internal/planner"
	"github.com/rollsim/rollsim/policies/internal/rollout"
	"github.com/rollsim/rollsim/policies/internal/secrets"
	"github.com/rollsim/rollsim/policies/internal/windows"
)

// The decision points.
const (
	Rollout    Point = "rollout"
	Secrets    Point = "secrets"
	Completion Point = "completion"
	Planner    Point = "planner"
	Mirror     Point = "mirror"
	InPlace    Point = "in_place"
	Windows    Point = "windows"
)

// declarations gives [Points] its order, which callers index by: a new point goes last.
var declarations = []declaration{
	rolloutPoint, secretsPoint, completionPoint, plannerPoint, mirrorPoint, inPlacePoint, windowsPoint,
}

// Builtin returns the policies that come with rollsim.
func Builtin() Registry {
	var r Registry
	for _, d := range declarations {
		for _, p := range d.policies {
			p.Point = d.point
			r.policies = append(r.policies, p)
		}
	}
	return r
}

var rolloutPoint = declaration{
	point:       Rollout,
	processes:   []spec.Process{spec.Operator},
	upstream:    "full-hash",
	recommended: "versioned-hash",
	parameters: []Parameter{
		inField(func(p *Params, inputs []string) { p.Ignore = inputs }, Param[[]string]{
			Name: "ignore", Summary: "Inputs to leave out of the hashes",
		}),
		inField(func(p *Params, inputs []string) { p.Add = inputs }, Param[[]string]{
			Name: "add", Summary: "Inputs to take into the hashes",
		}),
	},
	policies: []Policy{
		rolloutPolicy("full-hash", "Any change to the rendered config rolls (HyperShift 3ee9615567, 2026-08-22)",
			func(f policy.Formula) policy.Rollout { return rollout.FullHash{Formula: f} }),
		rolloutPolicy("split-hash-draft",
			"A second hash decides, but Secrets follow the first (PR 8698 as first reviewed)",
			func(f policy.Formula) policy.Rollout { return rollout.Draft{SplitHash: rollout.NewSplitHash(f)} }),
		rolloutPolicy("split-hash",
			"A second hash decides, and Secrets are written only for a rollout (PR 8698 at b137169b4a)",
			func(f policy.Formula) policy.Rollout { return rollout.NewSplitHash(f) }),
		rolloutPolicy("split-hash-reviewed", "The same without the legacy HAProxy ConfigMap, seeded from applied state",
			func(f policy.Formula) policy.Rollout { return rollout.NewSplitHashReviewed(f) }),
		rolloutPolicy("split-hash-tracked",
			"The later design, which tracks the deployed hash and the rollout in progress",
			func(f policy.Formula) policy.Rollout { return rollout.NewTracked(f) }),
		rolloutPolicy("versioned-hash", "Rolls when a user's input differs from the record kept with the target",
			func(f policy.Formula) policy.Rollout { return rollout.Versioned{Formula: f} }),
	},
}

func rolloutPolicy(name, summary string, build func(policy.Formula) policy.Rollout) Policy {
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, p Params) {
		s.Rollout = func() policy.Rollout { return build(policy.Formula{Ignore: p.Ignore, Add: p.Add}) }
	}}
}

var secretsPoint = declaration{
	point:       Secrets,
	processes:   []spec.Process{spec.Operator},
	upstream:    "keep-by-platform",
	recommended: "reference-counted",
	parameters: []Parameter{
		inField(func(p *Params, grace time.Duration) { p.TokenGrace = &grace }, Param[time.Duration]{
			Name: "token_grace", Default: secrets.DefaultGrace,
			Summary: "How long an old token stays valid; reference-counted defaults to no time",
		}),
		inField(func(p *Params, janitor string) { p.Janitor = janitor }, Param[string]{
			Name: "janitor", Choices: []string{"off", "unguarded"},
			Summary: "An earlier janitor in place of the policy's own",
		}),
	},
	policies: []Policy{
		secretsPolicy("delete-eagerly", "Old Secrets go when a rollout starts, except on AWS (before PR 8581)",
			secrets.DefaultGrace,
			func(grace time.Duration, _ Params) policy.Secrets { return secrets.ByPlatform{Grace: grace} }),
		secretsPolicy("keep-by-platform", "KubeVirt keeps them too, for good (PR 8581; 3ee9615567, 2026-08-22)",
			secrets.DefaultGrace,
			func(grace time.Duration, _ Params) policy.Secrets {
				return secrets.ByPlatform{Grace: grace, KubeVirt: true}
			}),
		secretsPolicy("keep-while-referenced", "User data stays while a Machine names it (the review of PR 8581)",
			secrets.DefaultGrace,
			func(grace time.Duration, _ Params) policy.Secrets { return secrets.WhileReferenced{Grace: grace} }),
		secretsPolicy("reference-counted", "Both stay while anything names them, and go as soon as nothing does",
			0,
			func(grace time.Duration, p Params) policy.Secrets {
				return secrets.ReferenceCounted{Grace: grace, Contested: p.Janitor == "unguarded"}
			}),
	},
}

func secretsPolicy(
	name, summary string, defaultGrace time.Duration, build func(grace time.Duration, p Params) policy.Secrets,
) Policy {
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, p Params) {
		grace := *cmp.Or(p.TokenGrace, &defaultGrace)
		s.Secrets = func() policy.Secrets {
			if p.Janitor == "" {
				return build(grace, p)
			}
			return secrets.WithJanitor{Secrets: build(grace, p), Off: p.Janitor == "off", Grace: grace}
		}
	}}
}

var completionPoint = declaration{
	point:       Completion,
	processes:   []spec.Process{spec.Operator},
	upstream:    "native-counters",
	recommended: "observed-machines",
	policies: []Policy{
		completionPolicy("legacy-counters", "The v1beta1 counters", completion.Counters(completion.Legacy)),
		completionPolicy("conversion-annotation", "Those, and the conversion-data annotation (before PR 8821)",
			completion.Counters(completion.Conversion)),
		completionPolicy("template-crosscheck",
			"Both families of counters, and a MachineSet with the template (PR 8827)", completion.Crosscheck{}),
		completionPolicy("template-crosscheck-reviewed", "The same, returning a failed List and wanting that set full",
			completion.Crosscheck{Reviewed: true}),
		completionPolicy("native-counters", "Both families of counters (PR 8821; 3ee9615567, 2026-08-22)",
			completion.Counters(completion.Native)),
		completionPolicy("observed-machines", "The Machines themselves", completion.Observed{}),
	},
}

func completionPolicy(name, summary string, stateless policy.Completion) Policy {
	build := func() policy.Completion { return stateless }
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, _ Params) { s.Completion = build }}
}

var plannerPoint = declaration{
	point:       Planner,
	processes:   []spec.Process{spec.CAPI},
	upstream:    "guarded",
	recommended: "guarded",
	policies: []Policy{
		plannerPolicy("legacy", "Takes a draining node for available (Cluster API up to 1.10)", planner.Legacy{}),
		plannerPolicy("classic", "A Kubernetes Deployment's algorithm (Cluster API 1.11)", planner.Classic{}),
		plannerPolicy("guarded", "Allows for scale-downs still under way (Cluster API 1.13)", planner.Guarded{}),
	},
}

func plannerPolicy(name, summary string, stateless policy.Planner) Policy {
	build := func() policy.Planner { return stateless }
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, _ Params) { s.Planner = build }}
}

var mirrorPoint = declaration{
	point:         Mirror,
	processes:     []spec.Process{spec.Operator, spec.HCCO},
	upstream:      "delete-when-absent",
	upstreamSince: laterPolicy{stream: 23, name: "keep-while-pool-has-source"},
	recommended:   "declared-intent",
	policies: []Policy{
		mirrorPolicy("delete-when-absent", "A copy goes when its source is absent (below 4.23)",
			func() policy.Mirror { return mirror.DeleteWhenAbsent{} }),
		mirrorPolicy("keep-mirrored", "A copy never goes (PR 8672)",
			func() policy.Mirror { return mirror.KeepMirrored{} }),
		mirrorPolicy("keep-while-pool-exists", "A copy goes with its pool (the review of PR 8672)",
			func() policy.Mirror { return mirror.WhilePoolExists{} }),
		mirrorPolicy("keep-while-pool-has-source",
			"A copy goes when its pool has no source at all (PR 8890; from 4.23)",
			func() policy.Mirror { return mirror.WhilePoolHasSource{} }),
		mirrorPolicy("declared-intent", "A copy goes when the operator says that it is unwanted",
			func() policy.Mirror { return &mirror.DeclaredIntent{} }),
	},
}

func mirrorPolicy(name, summary string, build func() policy.Mirror) Policy {
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, _ Params) { s.Mirror = build }}
}

var inPlacePoint = declaration{
	point:       InPlace,
	processes:   []spec.Process{spec.HCCO},
	upstream:    "count-updating",
	recommended: "count-unavailable",
	policies: []Policy{
		inPlacePolicy("count-updating", "Counts only the nodes being updated (HyperShift 3ee9615567, 2026-08-22)",
			inplace.CountUpdating{}),
		inPlacePolicy("count-unavailable", "Counts every replica that is not serving", inplace.CountUnavailable{}),
	},
}

func inPlacePolicy(name, summary string, stateless policy.InPlace) Policy {
	build := func() policy.InPlace { return stateless }
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, _ Params) { s.InPlace = build }}
}

const defaultMaxParallel = 1

var windowsPoint = declaration{
	point:       Windows,
	processes:   []spec.Process{spec.WMCO},
	upstream:    "per-machineset",
	recommended: "ledger",
	parameters: []Parameter{
		inField(func(p *Params, limit int) { p.MaxParallel = limit }, Param[int]{
			Name: "max_parallel", Default: defaultMaxParallel, Check: positive,
			Summary: "Windows nodes that may be down at once",
		}),
		inField(func(p *Params, reads string) { p.Reads = reads }, Param[string]{
			Name: "reads", Default: "live", Choices: []string{"live", "cached"},
			Summary: "Whether the policy asks the API server or its cache",
		}),
	},
	// The observers hold every policy to the limit, even one that ignores it.
	install: func(s *policy.Set, p Params) { s.MaxParallel = cmp.Or(p.MaxParallel, defaultMaxParallel) },
	policies: []Policy{
		windowsPolicy("per-machineset", "One deletion in each MachineSet, beside one upgrade (WMCO 0be4b9ccb9, 2026-08-22)",
			func(o windows.Options) policy.Windows { return &windows.PerMachineSet{Options: o} }),
		windowsPolicy("cluster-label", "Deletions take the upgrade label too (WMCO PR 4155 as first reviewed)",
			func(o windows.Options) policy.Windows {
				return &windows.ClusterLabel{PerMachineSet: windows.PerMachineSet{Options: o}}
			}),
		windowsPolicy("cluster-label-rollback", "The same, returning the label after a failure (PR 4155 at e34fe90e8c)",
			func(o windows.Options) policy.Windows {
				return &windows.ClusterLabel{PerMachineSet: windows.PerMachineSet{Options: o}, Rollback: true}
			}),
		windowsPolicy("ledger", "One budget for every disruption in the cluster",
			func(o windows.Options) policy.Windows { return windows.Ledger{Options: o} }),
	},
}

func windowsPolicy(name, summary string, build func(windows.Options) policy.Windows) Policy {
	return Policy{Name: name, Summary: summary, Install: func(s *policy.Set, p Params) {
		options := windows.Options{MaxParallel: cmp.Or(p.MaxParallel, defaultMaxParallel), Cached: p.Reads == "cached"}
		s.Windows = func() policy.Windows { return build(options) }
	}}
}

func positive(n int) error {
	if n <= 0 {
		return errors.New("must be more than zero")
	}
	return nil
}
