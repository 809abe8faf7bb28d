package dump

import (
	"strings"
	"time"

	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const annotationPrefix = hypershift.AnnotationPrefix

// annotation takes one of HyperShift's annotations, so that those left are the ones that nobody understood.
func annotation(n *tree.Node, name string) *tree.Node {
	all := manifest.At(n, "metadata.annotations")
	value := all.Get(annotationPrefix + name)
	all.Remove(annotationPrefix + name)
	return value
}

var (
	// inertAnnotation matches those that reach only the control plane, and the operator's own notes.
	inertAnnotation = lazy.Regexp(`^(nodePool[A-Z].*|restart-date|force-upgrade-to|destroy-grace-period|cleanup-cloud-resources|` +
		`disable-profiling|kube-apiserver-.*|.*-priority-class|.*-catalog-image|konnectivity-.*-image|.*cluster-size.*|cluster-scheduled)$`)
	// templateAnnotation matches those whose effect, if any, is a part of the rules for machine templates.
	templateAnnotation = lazy.Regexp(`^(ec2-instance-metadata-http-tokens|aws-machine-public-ips|enable-spot|kubevirt-vm-jsonpatch|` +
		hypershift.TopologySpread + `)$`)
	// The operator writes these on a pool when it has rolled, or is about to.
	marks = []string{"nodePoolCurrentConfigVersion", "nodePoolPlatformMachineTemplate", canonicalImages}
)

const canonicalImages = "canonical-data-plane-images"

// CanonicalImages reports whether registry overrides pass the pool by.
func (p *Pool) CanonicalImages() bool { return p.Marks[canonicalImages] == "true" }

// otherAnnotations adds those that are left to other. Several reach the machine
// template, and each release of HyperShift brings more, so none is taken to be harmless.
func otherAnnotations(n *tree.Node, other map[string]string) {
	for _, item := range manifest.Items(n, "metadata.annotations") {
		switch name, ours := strings.CutPrefix(item.Name, annotationPrefix); {
		case !ours || inertAnnotation().MatchString(name) || templateAnnotation().MatchString(name):
		default:
			other["the annotation "+item.Name] = manifest.DigestText("is", item.Text) // for some, being there is enough
		}
	}
}

func takeMarks(n *tree.Node) map[string]string {
	values := map[string]string{}
	for _, name := range marks {
		values[name] = manifest.TextOf(annotation(n, name))
	}
	return values
}

// timeout reads a duration, and reports whether there was a good one.
func (d *Dump) timeout(o Object, what string, value *tree.Node) (time.Duration, bool) {
	if value == nil {
		return 0, false
	}
	timeout, err := text.ParseDuration(value.Text)
	if _, undecodable := time.ParseDuration(value.Text); err != nil && undecodable == nil { // one that HyperShift cannot decode halts the pool
		d.note(Warning, o, "%s: %v; the scenario leaves it out", what, err)
	}
	return timeout, err == nil
}
