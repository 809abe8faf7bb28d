// Package provider is a Cluster API infrastructure provider, and the instances that it boots.
package provider

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/ignition"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var errNoUserData = errors.New("the user-data Secret is missing")

// A Provider turns InfraMachines into instances. All need the user data to create
// one; they differ in when else they read it.
type Provider struct {
	cloud    *cloud.Cloud
	ignition *ignition.Server // nil in a plain cluster
	// CAPK reads it on every pass. So did CAPA before v2.2.0, once the machine had a
	// Node, and it could not delete the machine without it.
	kubeVirt, oldAWS bool
}

// New returns the provider that a cluster of this platform and release runs.
func New(s *cloud.Cloud, server *ignition.Server, platform api.Platform, release api.Release) *Provider {
	return &Provider{s, server, platform == api.KubeVirt, platform == api.AWS && release.Stream() < 16}
}

// NewPlain returns the provider of a plain Cluster API cluster. Bootstrap data is never missing there, and needs no server.
func NewPlain(s *cloud.Cloud) *Provider { return &Provider{cloud: s} }

var (
	watches = []kube.Watch{objects.InfraMachines.WatchSelf(), api.UserDatas.Watch(nil)}
	// Only a provider that reads the Secret of a running machine can tell that it also watches Machines.
	machineWatches = append(watches[:2:2], api.Machines.WatchSelf())
)

// Controller returns the provider's machine controller.
func (p *Provider) Controller() kube.Controller {
	c := kube.Controller{Name: "provider", Watches: watches, Reconcile: p.reconcile, Workers: 10, Exact: true}
	if p.kubeVirt || p.oldAWS {
		c.Watches, c.Exact, c.Polls = machineWatches, false, true
	}
	return c
}

func (p *Provider) reconcile(ctx context.Context, key kube.Key) error {
	infra := objects.InfraMachines.Get(ctx, key)
	switch {
	case infra == nil:
		return nil
	case infra.Deleting:
		return p.delete(ctx, infra)
	case !infra.Marks.Claimed || infra.Status.Failed:
		return nil
	case infra.Status.Provisioned:
		return p.tend(ctx, infra)
	}
	instance := p.cloud.Instance(key)
	if instance == nil {
		credential, err := p.credential(ctx, infra)
		if err != nil {
			return err
		}
		if instance, err = p.launch(ctx, infra, credential); err != nil {
			return err
		}
	}
	if instance.Provision.Wait(ctx) {
		return nil
	}
	next := *infra
	next.Status = objects.InfraStatus{Provisioned: !instance.Provision.Failed, Failed: instance.Provision.Failed}
	return kube.IgnoreNotFound(objects.InfraMachines.PatchStatus(ctx, infra, &next))
}

// credential returns what a new instance is to present to the ignition server.
func (p *Provider) credential(ctx context.Context, infra *objects.InfraMachine) (api.Credential, error) {
	if p.ignition == nil {
		return 0, nil
	}
	userData, err := p.userData(ctx, infra, facts.ToCreate)
	if err != nil {
		return 0, err
	}
	return userData.Spec.Token, nil
}

func (p *Provider) userData(ctx context.Context, infra *objects.InfraMachine, need facts.Need) (*api.UserData, error) {
	h := infra.Spec.Template.UserData
	if userData := api.UserDatas.Get(ctx, api.UserDataKey(infra.Scope, h)); userData != nil {
		return userData, nil
	}
	p.cloud.Facts.DeniedUserData(infra.Key, h, need)
	return nil, errNoUserData
}

func (p *Provider) tend(ctx context.Context, infra *objects.InfraMachine) error {
	reads := p.kubeVirt
	if p.oldAWS {
		m := api.Machines.Get(ctx, infra.Key)
		reads = m != nil && m.Status.HasNode
	}
	if !reads {
		return nil
	}
	_, err := p.userData(ctx, infra, facts.ToManage)
	return err
}

func (p *Provider) delete(ctx context.Context, infra *objects.InfraMachine) error {
	if i := p.cloud.Instance(infra.Key); p.oldAWS && i != nil && i.Alive() {
		if _, err := p.userData(ctx, infra, facts.ToDelete); err != nil {
			return err
		}
	}
	instance := p.cloud.Instance(infra.Key)
	if !p.cloud.Shutdown(ctx, infra.Key) {
		return nil
	}
	if m := api.Machines.Get(p.cloud.Outside, infra.Key); instance != nil && m != nil && !m.Deleting {
		p.cloud.SetDown(instance, cloud.Unreachable, true) // nothing is about to delete its Node
	}
	return objects.SetFinalizers(ctx, objects.InfraMachines, infra, kube.Finalizers{})
}

// launch creates the instance, which then boots whatever becomes of the provider.
func (p *Provider) launch(ctx context.Context, infra *objects.InfraMachine, credential api.Credential) (*cloud.Instance, error) {
	s, template := p.cloud, infra.Spec.Template
	s.Facts.Served(infra.Key)
	values := template.InfraInputs
	if p.ignition == nil {
		values = objects.PlainInputs(&template)
	} else if len(s.Machines) > 0 { // only faults ask what an instance is built from
		values = p.ignition.Preview(infra.Scope, template.UserData).Merge(values)
	}
	i, err := s.Launch(infra.Key, values)
	if err == nil && !i.Provision.Failed {
		s.After(i.Provision.End-kube.Now(ctx), i, "its instance started", func() { p.boot(i, template.UserData, credential) })
	}
	return i, err
}

// boot fetches the payload halfway through, and then registers the Node.
func (p *Provider) boot(i *cloud.Instance, h api.Hash, credential api.Credential) {
	s := p.cloud
	total := s.Begin(i, spec.Boot).End - s.Kernel.Now()
	if p.ignition == nil {
		s.After(total, i, "finished booting", func() { Join(s, i.Key, h, kube.Map{}, s.Kernel.Now()) })
		return
	}
	first := min(total/2, s.Group(i.Scope).Timing.Boot.High()) // a boot that hangs does so after its fetch
	join := func(config kube.Map) {
		s.Facts.Working(i.Key, sim.Add(s.Kernel.Now(), total-first)) // it may have waited for the payload
		s.After(total-first, i, "finished booting", func() { Join(s, i.Key, h, config, s.Kernel.Now()) })
	}
	s.After(first, i, "asked the ignition server for its payload", func() {
		p.ignition.Fetch(ignition.Request{Instance: i, Hash: h, Credential: credential, Served: join})
	})
}

// Join registers the Node of an instance that runs this config.
func Join(s *cloud.Cloud, key kube.Key, h api.Hash, config kube.Map, now time.Duration) {
	s.Facts.Runs(key, config)
	objects.Add(s.Outside, api.Nodes, &api.Node{
		Meta: kube.Meta{Key: key}, Marks: api.NodeMarks{Desired: h, Current: h}, Status: api.NodeStatus{Ready: true, Since: now},
	})
}
