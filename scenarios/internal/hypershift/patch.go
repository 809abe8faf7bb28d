package hypershift

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Patch is one operation of a kubevirt-vm-jsonpatch annotation.
type Patch struct{ Op, Path, From, Value string }

const patchAnnotation = "kubevirt-vm-jsonpatch"

var errNoPatch = errors.New("the annotation " + patchAnnotation + " is no JSON patch")

// Patches follows applyJsonPatches: the cluster's operations come before the pool's.
// It leaves out a value that the next operation overwrites.
func Patches(pool, cluster Object) (all []Patch, err error) {
	if pool.platform() != "kubevirt" {
		return nil, nil
	}
	for _, o := range []Object{cluster, pool} {
		written := o.annotation(patchAnnotation)
		if written == nil {
			continue
		}
		var operations []json.RawMessage
		if json.Unmarshal([]byte(written.Text), &operations) != nil {
			return nil, errNoPatch
		}
		for _, operation := range operations {
			if operation[0] != '{' {
				return nil, errNoPatch
			}
			err = errors.Join(err, manifest.Read("", operation, func(n *tree.Node) {
				p := Patch{manifest.Text(n, "op"), manifest.Text(n, "path"), manifest.Text(n, "from"), render(n.Get("value"))}
				if last := len(all) - 1; last >= 0 && all[last].Op == p.Op && all[last].Path == p.Path && p.sets() {
					all = all[:last]
				}
				all = append(all, p)
			}))
		}
	}
	if err != nil {
		return nil, errNoPatch
	}
	return all, nil
}

// sets reports whether the operation gives a field a value, and does not insert into a list.
func (p Patch) sets() bool {
	last := p.Path[strings.LastIndexByte(p.Path, '/')+1:]
	return p.Op == "replace" || p.Op == "add" && strings.Trim(last, "-0123456789") != ""
}

// patchTargets gives the parts of the virtual machine to which fields of the pool go.
var patchTargets = map[string][]string{
	"compute.cores":      {"/spec/template/spec/domain/cpu/cores", "/spec/template/spec/domain/resources"},
	"compute.memory":     {"/spec/template/spec/domain/memory/guest", "/spec/template/spec/domain/resources"},
	"compute.qosClass":   {"/spec/template/spec/domain/cpu", "/spec/template/spec/domain/memory", "/spec/template/spec/domain/resources"},
	"hostDevices":        {"/spec/template/spec/domain/devices/hostDevices"},
	"additionalNetworks": {"/spec/template/spec/networks"},
	"nodeSelector":       {"/spec/template/spec/nodeSelector"},
	"rootVolume":         {"/spec/dataVolumeTemplates"},
}

// PatchesCover reports whether some patch works on a part of the virtual machine that an edit of the pool changes too.
func PatchesCover(patches []Patch, old, updated Object) bool {
	for field, targets := range patchTargets {
		for _, target := range targets {
			overlaps := func(p Patch) bool {
				return strings.HasPrefix(p.Path+"/", target+"/") || strings.HasPrefix(target, p.Path+"/")
			}
			path := "platform.kubevirt." + field
			if slices.ContainsFunc(patches, overlaps) && render(old.at(path)) != render(updated.at(path)) {
				return true
			}
		}
	}
	return false
}
