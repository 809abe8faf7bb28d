package oracle

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/nodepool"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// The file holds two kinds of row.
var nodePoolSecrets = recording{"nodepool-secrets.jsonl", func(line []byte) error {
	if strings.Contains(string(line), `"sequence"`) {
		return replaying("", playSequence).check(line)
	}
	return replaying("", dispose).check(line)
}}

func TestOracleNodePoolSecrets(t *testing.T) { nodePoolSecrets.replay(t) }

// A disposal is one call on a pair of Secrets.
type disposal struct {
	Code      string `json:"code"`
	Actor     string `json:"actor"`
	Platform  string `json:"platform"`
	Version   string `json:"version"`
	History   string `json:"history_version,omitzero"`
	Situation string `json:"situation"`
	Token     string `json:"token"`
	UserData  string `json:"user_data"`
	Failed    bool   `json:"failed"`
}

func pause(f *fixture) { f.editPool(func(p *api.NodePool) { p.Spec.Paused = true }) }

var situations = map[string]edit{
	"current":           nothing,
	"old":               sets("config"),
	"old_pool_paused":   both(sets("config"), pause),
	"old_config_broken": both(sets("config"), sets(api.InputConfigMissing)),
	"pool_gone": func(f *fixture) {
		f.editPool(func(p *api.NodePool) { p.Finalizers = kube.Finalizers{} })
		must(api.NodePools.Delete(f.ctx, f.pool))
	},
	"cluster_gone": func(f *fixture) { must(api.HostedClusters.Delete(f.ctx, f.cluster)) },
	"cluster_deleting": func(f *fixture) {
		f.editCluster(func(c *api.HostedCluster) { c.Finalizers = objects.Finalizer })
		must(api.HostedClusters.Delete(f.ctx, f.cluster))
	},
}

func dispose(row disposal) disposal {
	p := settle(newFixture(row.Code, row.Platform, row.Version, api.Replace))
	if row.History != "" {
		p.editCluster(func(c *api.HostedCluster) { c.Status.Newest = release(row.History) })
	}
	tokenKey, userDataKey := p.named()
	pick("situation", row.Situation, situations)(p.fixture)
	if oneOf("actor", row.Actor, "janitor", "cleanup_outdated") == "janitor" {
		row.Failed = p.sweep() != nil
	} else {
		row.Failed = p.running.Reconcile(p.ctx, p.pool) != nil
	}
	row.Token, row.UserData = "keep", "keep"
	if token := api.Tokens.Get(p.ctx, tokenKey); token == nil {
		row.Token = "delete"
	} else if token.Marks.Expiring {
		row.Token = "expire"
	}
	if api.UserDatas.Get(p.ctx, userDataKey) == nil {
		row.UserData = "delete"
	}
	return row
}

// A sequence is what some steps make of a settled pool. Letters stand for full
// hashes in the order in which they first appeared, and * for an expiring token.
type sequence struct {
	Code           string `json:"code"`
	Actor          string `json:"actor"`
	Platform       string `json:"platform"`
	Upgrade        string `json:"upgrade"`
	Steps          string `json:"steps"`
	TemplateWrites int    `json:"template_writes"`
	PointsAt       string `json:"points_at"`
	Recorded       string `json:"recorded"`
	UserDataLeft   string `json:"user_data_left"`
	TokensLeft     string `json:"tokens_left"`
	TokenMatches   bool   `json:"token_matches"`
	TrueConditions string `json:"true_conditions"`
}

var steps = map[string]func(*settledPool){
	"reconcile":        (*settledPool).reconcile,
	"complete":         (*settledPool).complete,
	"janitor":          func(p *settledPool) { must(p.sweep()) },
	"config_0":         func(p *settledPool) { p.set("config", "0") },
	"config_1":         func(p *settledPool) { p.set("config", "1") },
	"config_2":         func(p *settledPool) { p.set("config", "2") },
	"version":          func(p *settledPool) { p.editPool(func(p *api.NodePool) { p.Spec.Release.Patch = 1 }) },
	"version_back":     func(p *settledPool) { p.editPool(func(p *api.NodePool) { p.Spec.Release.Patch = 0 }) },
	"haproxy":          func(p *settledPool) { p.set(api.InputReleaseHAProxy, "1") },
	"image_config":     func(p *settledPool) { p.set("image_config", "1") },
	"template":         func(p *settledPool) { p.set(api.InputInstanceType, "1") },
	"pause":            func(p *settledPool) { pause(p.fixture) },
	"scale_up":         func(p *settledPool) { p.editPool(func(p *api.NodePool) { p.Spec.Replicas++ }) },
	"drop_baseline":    func(p *settledPool) { p.editPool(func(p *api.NodePool) { p.Marks.Baseline = 0 }) },
	"delete_user_data": func(p *settledPool) { _, key := p.named(); must(api.UserDatas.Delete(p.ctx, key)) },
	"rotate": func(p *settledPool) {
		key, _ := p.named()
		objects.Edit(p.ctx, api.Tokens, key, func(t *api.Token) { t.Spec.OldToken, t.Spec.Token = t.Spec.Token, t.Spec.Token+1 })
	},
}

func playSequence(row sequence) sequence {
	oneOf("actor", row.Actor, "sequence")
	strategy := pick("upgrade", row.Upgrade, map[string]api.Strategy{"replace": api.Replace, "inplace": api.InPlace})
	p := settle(newFixture(row.Code, row.Platform, "4.20.0", strategy))
	row.TemplateWrites = 0
	api.MachineDeployments.Observe(p.server, func(e kube.Event[api.MachineDeployment]) {
		row.TemplateWrites += count(e.Old.Spec.Template != e.New.Spec.Template)
	})
	api.MachineSets.Observe(p.server, func(e kube.Event[api.MachineSet]) {
		row.TemplateWrites += count(e.Old.Spec.Template != e.New.Spec.Template)
	})
	hashes := []api.Hash{p.deployed()}
	for _, step := range strings.Fields(row.Steps) {
		pick("step", step, steps)(p)
		config, err := p.render()
		must(err)
		if h := config.Hash(api.FullHash, policy.Formula{}); !slices.Contains(hashes, h) {
			hashes = append(hashes, h)
		}
	}
	p.describe(&row, func(h api.Hash) string { return string(rune('A' + slices.Index(hashes, h))) })
	return row
}

// A settledPool has a running operator, which has finished its first rollout.
type settledPool struct {
	*fixture
	running *nodepool.Operator
}

func settle(f *fixture) *settledPool {
	p := &settledPool{f, f.start()}
	p.reconcile()
	key, _ := p.named()
	objects.Edit(p.ctx, api.Tokens, key, func(t *api.Token) { t.Marks.Reached = true })
	p.complete()
	p.reconcile()
	return p
}

func (p *settledPool) reconcile() {
	for range 2 {
		must(p.running.Reconcile(p.ctx, p.pool))
	}
}

// complete stands in for Cluster API, or for the in-place upgrader.
func (p *settledPool) complete() {
	objects.Edit(p.ctx, api.MachineSets, p.pool, func(s *api.MachineSet) { s.Marks.Current = s.Marks.Target })
	objects.Edit(p.ctx, api.MachineDeployments, p.pool, func(d *api.MachineDeployment) {
		n := d.Spec.Replicas
		d.Status = api.MachineDeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: n, Legacy: api.LegacyCounters{Updated: n, Available: n},
			Native: api.NativeCounters{Present: true, UpToDate: n, Ready: n, Available: n},
		}
	})
}

func (p *settledPool) secrets() ([]*api.Token, []*api.UserData) {
	tokens, err := api.Tokens.List(p.ctx, p.pool.Scope)
	userData, err2 := api.UserDatas.List(p.ctx, p.pool.Scope)
	must(cmp.Or(err, err2))
	return tokens, userData
}

// sweep shows the janitor every Secret.
func (p *settledPool) sweep() (err error) {
	tokens, userData := p.secrets()
	for _, secret := range tokens {
		err = errors.Join(err, p.running.Sweep(p.ctx, secret.Key))
	}
	for _, secret := range userData {
		err = errors.Join(err, p.running.Sweep(p.ctx, secret.Key))
	}
	return err
}

func (p *settledPool) deployed() api.Hash {
	if d := api.MachineDeployments.Get(p.ctx, p.pool); d != nil {
		return d.Spec.Template.UserData
	}
	return api.MachineSets.Get(p.ctx, p.pool).Spec.Template.UserData
}

// named returns the keys of the Secrets that the workload names.
func (p *settledPool) named() (token, userData kube.Key) {
	return api.TokenKey(p.pool.Scope, p.deployed()), api.UserDataKey(p.pool.Scope, p.deployed())
}

func (p *settledPool) describe(row *sequence, letter func(api.Hash) string) {
	pool := api.NodePools.Get(p.ctx, p.pool)
	row.PointsAt, row.Recorded = letter(p.deployed()), letter(pool.Marks.Current)

	var tokensLeft, userDataLeft, conditions []string
	tokens, userDatas := p.secrets()
	for _, t := range tokens {
		tokensLeft = append(tokensLeft, letter(t.Marks.Hash)+strings.Repeat("*", count(t.Marks.Expiring)))
	}
	for _, u := range userDatas {
		userDataLeft = append(userDataLeft, letter(u.Marks.Hash))
	}
	slices.Sort(tokensLeft)
	slices.Sort(userDataLeft)
	row.TokensLeft, row.UserDataLeft = strings.Join(tokensLeft, " "), strings.Join(userDataLeft, " ")

	tokenKey, userDataKey := p.named()
	token, userData := api.Tokens.Get(p.ctx, tokenKey), api.UserDatas.Get(p.ctx, userDataKey)
	row.TokenMatches = token != nil && userData != nil && token.Spec.Token == userData.Spec.Token

	s, names := pool.Status, []string{"config", "version", "template", "pending", "reached"}
	for i, holds := range []bool{s.UpdatingConfig, s.UpdatingVersion, s.UpdatingTemplate, s.UpdatePending, s.ReachedIgnition} {
		if holds {
			conditions = append(conditions, names[i])
		}
	}
	row.TrueConditions = strings.Join(conditions, " ")
}
