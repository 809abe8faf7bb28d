package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

var noRelease api.Release

// learnVersions gathers what any status says of an image, since a digest shows no version.
func (b *builder) learnVersions() {
	b.versions = map[string]api.Release{}
	learn := func(image string, release api.Release) {
		if key := imageKey(image); key != "" && b.versions[key] == noRelease {
			b.versions[key] = release
		}
	}
	for _, d := range []*dump.Dump{b.before, b.after} {
		for _, id := range sortedIDs(d.Clusters) {
			versions := d.Clusters[id].Versions
			for _, image := range slices.Sorted(maps.Keys(versions)) {
				learn(image, versions[image])
			}
		}
	}
	for _, id := range sortedIDs(b.before.Pools) {
		learn(b.before.Pools[id].Image, b.before.Pools[id].Status.Target)
	}
	for _, id := range sortedIDs(b.after.Pools) {
		// A second dump is often the first, edited: its status then tells of the old image.
		if old, p := b.before.Pools[id], b.after.Pools[id]; old == nil || p.Status.Target != old.Status.Target && p.Status.Target != old.Status.Running {
			learn(p.Image, p.Status.Target)
		}
	}
}

// imageKey is an image's digest if it has one, which holds across mirrors.
func imageKey(image string) string { return image[strings.LastIndexByte(image, '@')+1:] }

// tagVersion matches only the tags that OpenShift gives its releases. One with no
// patch floats, and any other suffix may or may not be a part of the version.
var tagVersion = lazy.Regexp(`(?i):(v?\d+\.\d+\.\d+(?:-(?:[efr]c\.\d+|(?:0\.|okd)[0-9a-z.-]+?))??)` +
	`(?:-(?:multi|x86_64|amd64|aarch64|arm64|ppc64le|s390x))*(?:@|$)`)

// stated returns the version that the user gave for an image, or zero.
func (b *builder) stated(image string) api.Release {
	for _, part := range slices.Sorted(maps.Keys(b.given)) {
		if strings.HasSuffix(image, part) || strings.HasPrefix(imageKey(image), part) {
			return b.given[part]
		}
	}
	return noRelease
}

// tagged returns the version in an image's tag, or zero.
func (b *builder) tagged(image string) api.Release {
	release, known := b.tags[image]
	if known {
		return release
	}
	if m := tagVersion().FindStringSubmatch(image); m != nil {
		release, _ = document.ParseRelease(m[1]) // zero if it is none
	}
	b.tags[image] = release
	return release
}

// version returns the version of a release image, or zero if nothing tells.
func (b *builder) version(image string) api.Release {
	return cmp.Or(b.stated(image), b.tagged(image), b.versions[imageKey(image)])
}

// target returns the version that a pool of the first dump aims for, or zero.
func (b *builder) target(name string, p *dump.Pool) api.Release {
	stated, tag, status := b.stated(p.Image), b.tagged(p.Image), p.Status.Target
	if stated == noRelease && tag != noRelease && status != noRelease && tag != status {
		b.doubt(name, Doubt{
			Inputs: []string{api.InputRelease},
			Why:    fmt.Sprintf("the release image's tag says %s and the pool's status says %s; the figures are for the tag", tag, status),
			Supply: "give an edited dump as --after; or, if the tag is wrong, give --release IMAGE=VERSION",
		})
	}
	return cmp.Or(stated, tag, status, b.versions[imageKey(p.Image)])
}

// tagOf returns an image's tag, which is empty unless it shows a version.
func tagOf(image string) string { return strings.TrimSuffix(tagVersion().FindString(image), "@") }

// nextPatch is the guess at a release that differs from r in an unknown way.
func nextPatch(r api.Release) api.Release {
	return api.Release{Major: r.Major, Minor: r.Minor, Patch: (r.Patch + 1) % 10000}
}

var imageDigest = lazy.Regexp(`@(sha256:[0-9a-f]{12})`)

func unknownVersion(image, why string) Doubt {
	name := "IMAGE"
	if m := imageDigest().FindStringSubmatch(image); m != nil {
		name = m[1]
	}
	return Doubt{Inputs: []string{api.InputRelease}, Why: why, Supply: fmt.Sprintf("give --release %s=VERSION", name)}
}

// releases returns what a pool runs, what it aims for, and what it aims for in the second dump.
func (b *builder) releases(name string, before, after *dump.Pool, cluster api.Release) (running, target, final api.Release) {
	sameImage := imageKey(after.Image) == imageKey(before.Image)
	if sameImage && !before.Status.Shown {
		before = after
	}
	running, target = before.Status.Running, b.target(name, before)
	guessed := target == noRelease
	switch {
	case !guessed:
		running = cmp.Or(running, target)
	case running == noRelease:
		running, target = cluster, cluster
		b.note(dump.Assumed, before.Object, "a pool whose image shows no version runs its cluster's")
		d := unknownVersion(before.Image, "the pool's release image shows no version")
		d.When, d.settledBy = []string{api.InputRelease}, api.InputRelease
		b.doubt(name, d)
	case before.Status.UpdatingVersion:
		target = nextPatch(running)
		b.note(dump.Assumed, before.Object, "an upgrade to an image that shows no version goes to the next patch")
	default:
		target, guessed = running, false
	}
	final = target
	if sameImage {
		if was, is := before.Status.Target, after.Status.Target; was != noRelease && is != noRelease && is != was {
			final = is // its tag has floated
		}
	} else {
		if final = b.version(after.Image); final == noRelease {
			final = nextPatch(target)
			b.doubt(name, unknownVersion(after.Image, "the new release image shows no version; the figures are for the next patch"))
		} else if guessed {
			b.doubt(name, unknownVersion(before.Image, "the old release image shows no version, which may be that of the new one"))
		} else if final == target && b.tagged(before.Image) == b.tagged(after.Image) && tagOf(before.Image) != tagOf(after.Image) {
			b.doubt(name, Doubt{
				Why:    "the new release image is another build of the same version, whose HAProxy and boot images may differ",
				Supply: `compare them with "oc adm release info"; then take the edit out of the second dump, and if they differ, set ` + api.InputReleaseHAProxy + " in --change",
			})
		}
	}
	return running, target, final
}

var skippedValidation = Doubt{
	IfReleaseRefused: true, Decisive: true,
	Why:    "the HostedCluster has skip-release-image-validation, so the operator will accept a release that the model refuses",
	Supply: "plan with a release that the control plane allows; the pool will roll as it would for that one",
}

// controlPlaneRelease returns what a cluster runs when it is first seen, or zero.
func (b *builder) controlPlaneRelease(id dump.ID) api.Release {
	c := cmp.Or(b.before.Clusters[id], b.after.Clusters[id])
	if c == nil {
		return noRelease
	}
	return cmp.Or(c.Completed, b.version(c.Image))
}

func (b *builder) tooOld(cluster dump.ID) bool {
	return hypershift.BeforeOldest(b.controlPlaneRelease(cluster))
}

// unsupported says why the model cannot start with a pool's release. Such a pool is left out, so that it does not cost the others.
func (b *builder) unsupported(name string, p pair[dump.Pool]) error {
	first := p.either()
	running, limit := cmp.Or(first.Status.Running, b.version(first.Image)), b.controlPlaneRelease(first.Cluster)
	var problem error
	switch {
	case b.tooOld(first.Cluster):
		problem = fmt.Errorf("its control plane runs %s, and releases before 4.14 are not modelled", limit)
	case p.before == nil:
	case hypershift.BeforeOldest(running):
		problem = fmt.Errorf("it runs %s, and releases before 4.14 are not modelled", running)
	case running != noRelease && limit != noRelease && running.Stream() > limit.Stream():
		problem = fmt.Errorf("it runs %s, ahead of its control plane, which is not modelled", running)
	}
	if problem == nil {
		return nil
	}
	b.note(dump.Warning, first.Object, "left out: %v", problem)
	if c := b.after.Clusters[first.Cluster]; p.after != nil && c != nil && !c.SkipsValidation && hypershift.BeforeOldest(b.version(p.after.Image)) {
		account := b.Account(name)
		account.Halted, account.Condition = hypershift.TooOld.Why, hypershift.TooOld.Condition
	}
	return problem
}

// checkSkew follows upstream's ValidateVersionSkew, which sets a condition and holds nothing back.
func (b *builder) checkSkew(name string, o dump.Object, pool, controlPlane api.Release) {
	const mostMinors = 3
	var skew string
	switch behind := controlPlane.Stream() - pool.Stream(); {
	case behind > mostMinors:
		skew = "more than three minor versions behind"
	case behind == 0 && pool.Compare(controlPlane) > 0: // a later minor version is refused outright
		skew = "ahead of"
	default:
		return
	}
	remark := fmt.Sprintf("%s is %s the control plane's %s; the pool will show SupportedVersionSkew=False, which blocks nothing", pool, skew, controlPlane)
	b.note(dump.Warning, o, "%s", remark)
	b.Account(name).Notes = append(b.Account(name).Notes, remark)
}
