package dump

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Pool is a NodePool.
type Pool struct {
	Object
	// Problem, if not nil, is why the pool cannot be simulated.
	Problem  error
	Cluster  ID
	Platform api.Platform
	Image    string
	Stored   hypershift.Object
	Labels   Labels
	Node     Node
	// Settings holds its size, strategy and drain timeout.
	Settings       spec.Pool
	HealthCheck    HealthCheck
	Pause          Pause
	Inputs         document.Values // but for those of its ConfigMaps and machine template
	Config, Tuning []string        // the names of ConfigMaps
	Other          map[string]string
	// Marks holds the annotations by which the operator records a rollout.
	Marks  map[string]string
	Status PoolStatus
}

func (d *Dump) addPool(o Object, n *tree.Node) {
	labels, node := LabelsOf(n), poolNode(n)
	stored, s := hypershift.ReadPool(n, d.lastPool), n.Get("spec")
	d.lastPool = stored
	clusterName := manifest.TextOf(manifest.Take(s, "clusterName"))
	p := &Pool{
		Object: o, Stored: stored, Cluster: ID{o.Namespace, d.redactor.Alias("HostedCluster", clusterName)}, Platform: d.platform(o, s),
		Image: manifest.TextOf(manifest.Take(s, "release.image")), Settings: spec.DefaultPool(o.Name), Labels: labels, Node: node,
	}
	conditions := d.conditions(n, "status.conditions")
	p.Status = poolStatus(n, conditions)
	p.Pause = d.pause(o, s, conditions, !p.Status.Stale)
	d.timeouts(p, n)
	d.poolInputs(p, n)
	p.Problem = cmp.Or(d.size(p, s, n), d.strategy(p, manifest.Take(s, "management")))
	if document.CheckName(clusterName, true) != nil || document.CheckName(o.Namespace+"."+p.Cluster.Name, true) != nil {
		p.Cluster.Name, p.Problem = "?", errors.New("spec.clusterName is missing or not valid")
	}
	p.Marks, p.Other = takeMarks(n), remainder(s)
	otherAnnotations(n, p.Other)
	if p.Problem != nil {
		d.note(Warning, o, "left out: %v", p.Problem)
	}
	d.Pools[o.ID] = p
}

// count reads a whole number, which is zero if it is absent.
func count(n *tree.Node, what string) (int32, error) {
	if n == nil {
		return 0, nil
	}
	value, err := strconv.ParseFloat(manifest.TextOf(n), 64)
	if err != nil || value < 0 || value != math.Trunc(value) || value > math.MaxInt32 {
		return 0, fmt.Errorf("%s is %s, which is no count", what, text.Quote(n.Text))
	}
	return int32(value), nil
}

func (d *Dump) size(p *Pool, s, n *tree.Node) error {
	replicas, scaling := manifest.Take(s, "replicas"), manifest.Take(s, "autoScaling")
	if scaling == nil {
		if replicas == nil {
			d.note(Assumed, p.Object, "with neither replicas nor autoScaling, a pool has no nodes")
		}
		var err error
		p.Settings.Replicas, err = count(replicas, "replicas")
		return err
	}
	low, badLow := count(scaling.Get("min"), "autoScaling.min")
	high, badHigh := count(scaling.Get("max"), "autoScaling.max")
	now, badNow := count(manifest.At(n, "status.replicas"), "status.replicas")
	switch err := cmp.Or(badLow, badHigh, badNow); {
	case err != nil:
		return err
	case replicas != nil:
		return errors.New("it has both replicas and autoScaling")
	case high == 0 || high < low:
		return fmt.Errorf("autoScaling from %d to %d is no range", low, high)
	case manifest.At(n, "status.replicas") == nil:
		d.note(Assumed, p.Object, "an autoscaled pool with no status is at its minimum")
	}
	p.Settings.Autoscale = api.Autoscale{Min: low, Max: max(low, min(high, spec.MaxCount))}
	p.Settings.Replicas = p.Settings.Autoscale.Clamp(now)
	return nil
}

// amount reads a number or a percentage into a, which it leaves alone if there is none.
func amount(a *api.Amount, parent *tree.Node, key string) error {
	n := parent.Get(key)
	if n == nil {
		return nil
	}
	digits, percent := strings.CutSuffix(manifest.TextOf(n), "%")
	value, err := count(&tree.Node{Text: digits}, key)
	if err != nil {
		return fmt.Errorf("%s is %s, which is no count or percentage", key, text.Quote(n.Text))
	}
	*a = api.Amount{N: min(value, spec.MaxCount), Percent: percent}
	return nil
}

// strategy reads upgradeType first, since in-place pools get the default replace block too.
func (d *Dump) strategy(p *Pool, management *tree.Node) (err error) {
	s := &p.Settings
	switch repair := manifest.Text(management, "autoRepair"); text.Fold(repair) {
	case "true", "yes", "on":
		s.AutoRepair = true
	case "", "false", "no", "off":
	default:
		return fmt.Errorf("autoRepair is %s, which is no boolean", text.Quote(repair))
	}
	upgradeType, replace := manifest.Text(management, "upgradeType"), management.Get("replace")
	strategy, rolling := manifest.Text(replace, "strategy"), replace.Get("rollingUpdate")
	switch {
	case text.Fold(upgradeType) == "inplace":
		s.Upgrade = api.InPlace
		err = amount(&s.MaxUnavailable, management.Get("inPlace"), "maxUnavailable")
	case text.Fold(upgradeType) != "replace":
		return fmt.Errorf("management.upgradeType is %s, and not Replace or InPlace", text.Quote(upgradeType))
	case text.Fold(strategy) == "ondelete":
		s.Upgrade = api.OnDelete
	case strategy != "" && text.Fold(strategy) != "rollingupdate":
		return fmt.Errorf("the strategy is %s, and not RollingUpdate or OnDelete", text.Quote(strategy))
	default:
		err = cmp.Or(amount(&s.MaxSurge, rolling, "maxSurge"), amount(&s.MaxUnavailable, rolling, "maxUnavailable"))
	}
	if s.MaxUnavailable.Percent && s.MaxUnavailable.N > 100 {
		d.note(Warning, p.Object, "maxUnavailable is %s; the scenario has 100%%", s.MaxUnavailable)
		s.MaxUnavailable.N = 100
	}
	return err
}

func (d *Dump) timeouts(p *Pool, n *tree.Node) {
	if timeout, ok := d.timeout(p.Object, "nodeDrainTimeout", manifest.Take(n, "spec.nodeDrainTimeout")); ok {
		p.Settings.DrainTimeout = timeout
	}
	p.HealthCheck = d.healthCheck(p.Object, n)
	if manifest.Take(n, "spec.nodeVolumeDetachTimeout") != nil {
		d.note(Ignored, p.Object, "nodeVolumeDetachTimeout, as volumes are not simulated")
	}
}

func (d *Dump) poolInputs(p *Pool, n *tree.Node) {
	s := n.Get("spec")
	if text.Fold(manifest.Text(s, "platform.aws.imageType")) == "windows" {
		d.note(Assumed, p.Object, "a NodePool with a Windows image rolls like any other, in the same times")
	}
	p.Config, p.Tuning = d.references(manifest.Take(s, "config")), d.references(manifest.Take(s, "tuningConfig"))
	p.Inputs = document.Values{
		{Name: "os_stream", Value: d.digest(manifest.Take(s, "osImageStream"))},
		{Name: "node_labels", Value: d.digest(manifest.Take(s, "nodeLabels"))},
		{Name: "taints", Value: d.digest(manifest.Take(s, "taints"))},
		{Name: api.InputHAProxyAnnotation, Value: d.DigestText(manifest.TextOf(annotation(n, "haproxy-image")))},
	}
	s.Remove("arch")
	for _, path := range hypershift.PlatformFields {
		manifest.Take(s, path)
	}
}

// TemplateInputs takes a machine template apart into inputs.
func (d *Dump) TemplateInputs(t hypershift.Template) document.Values {
	take := func(paths ...string) (values []*tree.Node) {
		for _, path := range paths {
			values = append(values, manifest.Take(t.Spec, path))
		}
		return values
	}
	return document.Values{
		{Name: api.InputInstanceType, Value: instanceType(t.Spec.Get("platform"))},
		{Name: "subnet", Value: d.digest(take("platform.aws.subnet", "platform.azure.subnetID", "platform.gcp.subnet")...)},
		{Name: "boot_image", Value: d.digest(take("platform.aws.ami", "platform.azure.image", "platform.gcp.image",
			"platform.kubevirt.rootVolume.diskImage", "platform.openstack.imageName", "platform.powervs.image")...)},
		{Name: "resource_tags", Value: d.digest(take("platform.aws.resourceTags")...)},
		{Name: "platform_config", Value: d.digest(take("platform", "arch")...)},
	}
}

func (d *Dump) references(list *tree.Node) (names []string) {
	if list != nil {
		for _, item := range list.Items {
			names = append(names, d.redactor.Alias("ConfigMap", cmp.Or(manifest.Text(item, "name"), manifest.TextOf(item))))
		}
	}
	return names
}

var plainType = lazy.Regexp(`^[\w.-]{0,64}$`)

// instanceType is the one input that is kept as it is, for the count of spare machines.
func instanceType(settings *tree.Node) string {
	take := func(path string) string { return manifest.TextOf(manifest.Take(settings, path)) }
	name := cmp.Or(take("aws.instanceType"), take("azure.vmSize"), take("gcp.machineType"), take("openstack.flavor"))
	if settings.Get("kubevirt") != nil {
		name = take("kubevirt.compute.cores") + "cpu-" + cmp.Or(take("kubevirt.compute.memory"), "8Gi")
	}
	if !plainType().MatchString(name) || strings.EqualFold(name, "true") || strings.EqualFold(name, "false") {
		return manifest.DigestText(name)
	}
	return name
}
